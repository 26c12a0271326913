"""What the command needs of this package, and users are not promised."""

from contextlib import AbstractContextManager

from tfconfig_msgs._support.extras import require
from tfconfig_msgs.xla._server.limits import Limits

__all__ = ["Limits", "serving"]


def serving(port: int, limits: Limits) -> AbstractContextManager[str]:
    """The server, for the length of a block. Only this call needs the [xla-server] extra."""
    require("xla-server", "grpc", "numpy", "ml_dtypes", "jax")
    from tfconfig_msgs.xla._server import serving

    return serving.serving(port, limits)
