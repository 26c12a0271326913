"""The text of the error for a message of the wrong class."""

from collections.abc import Iterable

from google.protobuf.message import Message


def mismatch(expected: Iterable[type[Message]], found: object) -> str:
    """Says that `found` is none of the expected classes, and how to convert a foreign copy."""
    names = [cls.__qualname__ for cls in expected]
    text = f"expected {' or '.join(names)}, got "
    if isinstance(found, Message) and not type(found).__module__.startswith("tfconfig_msgs."):
        full_name = found.DESCRIPTOR.full_name
        if (name := full_name.partition(".")[2]) in names:
            advice = f"convert it with from_tensorflow(message, {name})"
            return f"{text}another library's {full_name}: {advice}"
    if isinstance(found, type):
        return f"{text}the class {found.__name__}"
    return text + type(found).__qualname__
