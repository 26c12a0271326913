"""`xla.XlaService`, as of TensorFlow 2.12: messages, gRPC bindings and a client.

`pb` needs only protobuf; the rest needs the [xla] extra.
"""

from typing import TYPE_CHECKING

__all__ = [
    "FULL_METHOD_NAMES",
    "Client",
    "XlaServiceServicer",
    "XlaServiceStub",
    "add_XlaServiceServicer_to_server",
    "from_literal",
    "pb",
    "to_literal",
]

if TYPE_CHECKING:
    from tfconfig_msgs.xla import pb
    from tfconfig_msgs.xla._client import Client
    from tfconfig_msgs.xla._literals import from_literal, to_literal
    from tfconfig_msgs.xla.pb.xla_service_pb2_grpc import (
        FULL_METHOD_NAMES,
        XlaServiceServicer,
        XlaServiceStub,
        add_XlaServiceServicer_to_server,
    )
else:
    from tfconfig_msgs._runtime.lazy import lazy_names as _lazy_names
    from tfconfig_msgs._support.extras import require as _require

    _MODULE_BY_NAME = {
        "Client": "._client",
        "from_literal": "._literals",
        "to_literal": "._literals",
        "FULL_METHOD_NAMES": ".pb.xla_service_pb2_grpc",
        "XlaServiceServicer": ".pb.xla_service_pb2_grpc",
        "XlaServiceStub": ".pb.xla_service_pb2_grpc",
        "add_XlaServiceServicer_to_server": ".pb.xla_service_pb2_grpc",
    }
    _load, __dir__ = _lazy_names(__name__, _MODULE_BY_NAME, ["pb"])

    def __getattr__(name):
        if name in _MODULE_BY_NAME:
            _require("xla", "grpc", "numpy", "ml_dtypes")
        return _load(name)
