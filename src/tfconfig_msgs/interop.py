"""Converts to and from TensorFlow's own classes, which live in another descriptor pool."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

__all__ = ["from_tensorflow", "to_tensorflow"]

_M = TypeVar("_M", bound=Message)


def to_tensorflow(message: Message) -> Any:
    """A copy of `message` in TensorFlow's own class. This imports TensorFlow."""
    if not _is_ours(type(message)):
        raise TypeError(f"expected a message of tfconfig_msgs, got {_described(message)}")
    name = message.DESCRIPTOR.full_name
    for module in _tensorflow_modules(message.DESCRIPTOR.file.name):
        import_module(module)
        try:
            descriptor = descriptor_pool.Default().FindMessageTypeByName(name)
        except KeyError:
            continue
        return GetMessageClass(descriptor).FromString(message.SerializePartialToString())
    raise TypeError(f"the installed TensorFlow has no {name}")


def from_tensorflow(message: Message, message_type: type[_M]) -> _M:
    """A copy, as `message_type`, of that message from TensorFlow or TensorBoard."""
    if not _is_ours(message_type):
        raise TypeError(f"expected a message class of tfconfig_msgs, got {message_type!r}")
    name = message_type.DESCRIPTOR.full_name
    accepted = name, name.replace("tensorflow.", "tensorboard.", 1)
    if not isinstance(message, Message) or message.DESCRIPTOR.full_name not in accepted:
        raise TypeError(f"expected a {name}, got {_described(message)}")
    return message_type.FromString(message.SerializePartialToString())


def _tensorflow_modules(proto_path: str) -> Iterator[str]:
    """The modules that may define that file's messages in the installed TensorFlow."""
    yield "tensorflow"  # It imports most of its schema.
    # The others are found by their file name, as releases move them: xplane_pb2.py has been under
    # core/profiler and under tsl/profiler.
    file_name = f"{PurePosixPath(proto_path).stem}_pb2.py"
    folder = Path(str(import_module("tensorflow").__file__)).parent
    for path in sorted(folder.rglob(file_name)):
        yield ".".join(["tensorflow", *path.relative_to(folder).with_suffix("").parts])


def _is_ours(cls: object) -> bool:
    is_message = isinstance(cls, type) and issubclass(cls, Message)
    return is_message and cls.__module__.startswith("tfconfig_msgs.")


def _described(value: object) -> str:
    if isinstance(value, Message):
        return f"a {value.DESCRIPTOR.full_name} of {type(value).__module__}"
    return type(value).__name__
