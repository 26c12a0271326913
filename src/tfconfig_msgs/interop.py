"""Converts to and from TensorFlow's own classes, which live in another descriptor pool."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from tfconfig_msgs._runtime.foreign import adopted, converted, is_ours, type_name

__all__ = ["from_tensorflow", "to_tensorflow"]

_M = TypeVar("_M", bound=Message)


def to_tensorflow(message: Message) -> Any:
    """The message in TensorFlow's own class: a copy, unless it is already. Imports TensorFlow."""
    if not isinstance(message, Message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    name = type_name(message)
    for module in _tensorflow_modules(message.DESCRIPTOR.file.name):
        import_module(module)
        try:
            descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
        except KeyError:
            continue
        return adopted(message, GetMessageClass(descriptor))
    raise TypeError(f"the installed TensorFlow has no {name}")


def from_tensorflow(message: Message, message_type: type[_M]) -> _M:
    """A copy, as `message_type`, of that message from TensorFlow or TensorBoard."""
    if not is_ours(message_type):
        raise TypeError(f"expected a message class of tfconfig_msgs, got {message_type!r}")
    if not isinstance(message, Message) or type_name(message) != type_name(message_type):
        raise TypeError(f"expected a {type_name(message_type)}, got {_described(message)}")
    return converted(message, message_type)


def _tensorflow_modules(proto_path: str) -> Iterator[str]:
    """The modules that may define that file's messages in the installed TensorFlow."""
    yield "tensorflow"  # It imports most of its schema.
    # The others are found by their file name, as releases move them: xplane_pb2.py has been under
    # core/profiler and under tsl/profiler.
    file_name = f"{PurePosixPath(proto_path).stem}_pb2.py"
    folder = Path(str(import_module("tensorflow").__file__)).parent
    for path in sorted(folder.rglob(file_name)):
        yield ".".join(["tensorflow", *path.relative_to(folder).with_suffix("").parts])


def _described(value: object) -> str:
    if isinstance(value, Message):
        return f"a {value.DESCRIPTOR.full_name} of {type(value).__module__}"
    return type(value).__name__
