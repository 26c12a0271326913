"""`TensorProto` to and from NumPy. It needs the [data] extra."""

from typing import TYPE_CHECKING

__all__ = ["from_numpy", "to_numpy"]

# Loaded on first use, so that listing the package's members works without NumPy.
if TYPE_CHECKING:
    from tfconfig_msgs.tensors._arrays import from_numpy, to_numpy
else:
    from tfconfig_msgs._runtime.lazy import lazy_names as _lazy_names
    from tfconfig_msgs._support.extras import require as _require

    _load, __dir__ = _lazy_names(__name__, dict.fromkeys(__all__, "._arrays"))

    def __getattr__(name):
        if name in __all__:
            _require("data", "numpy")
        return _load(name)
