"""TensorFlow's and TensorBoard's copies of our messages, which live in other descriptor pools."""

from typing import TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import parsed, serialized

_M = TypeVar("_M", bound=Message)


def adopted(value: object, *classes: type[_M]) -> _M:
    """The message itself if it is of one of the classes, else its copy in the matching class."""
    for cls in classes:
        if type(value) is cls:
            return value
    if isinstance(value, Message):
        for cls in classes:
            if type_name(value) == type_name(cls):
                return converted(value, cls)
    found = f"the class {value.__name__}" if isinstance(value, type) else type(value).__qualname__
    raise TypeError(f"expected {' or '.join(cls.__qualname__ for cls in classes)}, got {found}")


def require_type(value: object, cls: type[_M]) -> _M:
    """As `adopted`, for reading alone: TensorFlow's or TensorBoard's message is not copied."""
    if type(value) is cls or (isinstance(value, Message) and type_name(value) == type_name(cls)):
        return value  # type: ignore[return-value]
    return adopted(value, cls)


def converted(message: Message, cls: type[_M]) -> _M:
    return parsed(cls, serialized(message))


def type_name(message: Message | type[Message]) -> str:
    """The full name in TensorFlow, which TensorBoard's copies have under another package."""
    name: str = message.DESCRIPTOR.full_name
    if name.startswith("tensorboard."):
        return name.replace("tensorboard.", "tensorflow.", 1)
    return name


def is_ours(cls: object) -> bool:
    is_message = isinstance(cls, type) and issubclass(cls, Message)
    return is_message and str(cls.__module__).startswith("tfconfig_msgs.")
