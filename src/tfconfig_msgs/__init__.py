"""TensorFlow's messages as typed protobuf classes, without TensorFlow."""

from typing import TYPE_CHECKING

__version__ = "0.4.0"

# A `__getattr__` that type checkers could see would make them accept any misspelt import.
if TYPE_CHECKING:
    from tfconfig_msgs import checkpoints as checkpoints
    from tfconfig_msgs import events as events
    from tfconfig_msgs import features as features
    from tfconfig_msgs import fields as fields
    from tfconfig_msgs import memory as memory
    from tfconfig_msgs import models as models
    from tfconfig_msgs import pb as pb
    from tfconfig_msgs import records as records
    from tfconfig_msgs import steps as steps
    from tfconfig_msgs import tensors as tensors
    from tfconfig_msgs import tpu as tpu
    from tfconfig_msgs import xla as xla
    from tfconfig_msgs.checks import Finding as Finding
    from tfconfig_msgs.checks import check as check
    from tfconfig_msgs.checks import check_together as check_together
    from tfconfig_msgs.codec import DecodeError as DecodeError
    from tfconfig_msgs.codec import FormatWarning as FormatWarning
    from tfconfig_msgs.codec import dump as dump
    from tfconfig_msgs.codec import dumps as dumps
    from tfconfig_msgs.codec import edit as edit
    from tfconfig_msgs.codec import from_dict as from_dict
    from tfconfig_msgs.codec import load as load
    from tfconfig_msgs.codec import loads as loads
    from tfconfig_msgs.codec import to_dict as to_dict
    from tfconfig_msgs.compare import Change as Change
    from tfconfig_msgs.compare import diff as diff
    from tfconfig_msgs.compare import show as show
    from tfconfig_msgs.compare import sort_key as sort_key
    from tfconfig_msgs.interop import configure_eager as configure_eager
    from tfconfig_msgs.interop import from_tensorflow as from_tensorflow
    from tfconfig_msgs.interop import to_tensorflow as to_tensorflow
    from tfconfig_msgs.lens import Lens as Lens
    from tfconfig_msgs.lens import Traversal as Traversal
    from tfconfig_msgs.lens import Update as Update
    from tfconfig_msgs.lens import updated as updated
    from tfconfig_msgs.pb._top_level import *  # noqa: F403
else:
    from tfconfig_msgs._runtime.lazy import lazy_names as _lazy_names
    from tfconfig_msgs.pb._top_level import MODULE_BY_MESSAGE as _MODULE_BY_MESSAGE

    # Pickles of earlier releases name modules that have since moved.
    __path__.append(f"{__path__[0]}/_legacy")  # noqa: F405

    _MODULE_BY_NAME = {
        **_MODULE_BY_MESSAGE,
        **dict.fromkeys(["Lens", "Traversal"], ".lens"),
        **dict.fromkeys(["Update", "updated"], "._lenses.update"),
        **dict.fromkeys(["Change", "diff", "show", "sort_key"], ".compare"),
        **dict.fromkeys(["configure_eager", "from_tensorflow", "to_tensorflow"], ".interop"),
        **dict.fromkeys(["DecodeError", "FormatWarning"], ".codec"),
        **dict.fromkeys(["dump", "dumps", "load", "loads"], ".codec"),
        **dict.fromkeys(["edit", "from_dict", "to_dict"], ".codec"),
        **dict.fromkeys(["Finding", "check", "check_together"], ".checks"),
    }
    __all__ = sorted(_MODULE_BY_NAME)
    __getattr__, __dir__ = _lazy_names(
        __name__,
        _MODULE_BY_NAME,
        [
            "checkpoints",
            "events",
            "features",
            "fields",
            "memory",
            "models",
            "pb",
            "records",
            "steps",
            "tensors",
            "tpu",
            "xla",
        ],
    )
