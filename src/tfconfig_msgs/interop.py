"""Converts to and from TensorFlow's own classes, which live in another descriptor pool."""

from importlib import import_module
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

__all__ = ["from_tensorflow", "to_tensorflow"]

_M = TypeVar("_M", bound=Message)
# With their imports these define the whole schema, wherever a release keeps each file.
_TENSORFLOW_MODULES = [
    "tensorflow.core.protobuf.config_pb2",
    "tensorflow.core.framework.log_memory_pb2",
]


def to_tensorflow(message: Message) -> Any:
    """A copy of `message` in TensorFlow's own class. This imports TensorFlow."""
    if not _is_ours(type(message)):
        raise TypeError(f"expected a message of tfconfig_msgs, got {_described(message)}")
    for module in _TENSORFLOW_MODULES:
        import_module(module)
    name = message.DESCRIPTOR.full_name
    try:
        descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
    except KeyError:
        raise TypeError(f"the installed TensorFlow has no {name}") from None
    return GetMessageClass(descriptor).FromString(message.SerializePartialToString())


def from_tensorflow(message: Message, message_type: type[_M]) -> _M:
    """A copy, as `message_type`, of that message from TensorFlow or TensorBoard."""
    if not _is_ours(message_type):
        raise TypeError(f"expected a message class of tfconfig_msgs, got {message_type!r}")
    name = message_type.DESCRIPTOR.full_name
    accepted = name, name.replace("tensorflow.", "tensorboard.", 1)
    if not isinstance(message, Message) or message.DESCRIPTOR.full_name not in accepted:
        raise TypeError(f"expected a {name}, got {_described(message)}")
    return message_type.FromString(message.SerializePartialToString())


def _is_ours(cls: object) -> bool:
    is_message = isinstance(cls, type) and issubclass(cls, Message)
    return is_message and cls.__module__.startswith("tfconfig_msgs.")


def _described(value: object) -> str:
    if isinstance(value, Message):
        return f"a {value.DESCRIPTOR.full_name} of {type(value).__module__}"
    return type(value).__name__
