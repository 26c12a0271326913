"""The one spelling of a path into a message: `a.b[0].c`, `device_count["GPU"]`."""

import json
from collections.abc import Iterator

from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import element_field, is_map, is_repeated
from tfconfig_msgs._runtime.unknown import may_have_unknown_fields, unknown_fields


def child(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def item(path: str, key: str | int) -> str:
    return f"{path}[{json.dumps(key, ensure_ascii=False)}]"


def unknown(path: str, number: int) -> str:
    return child(path, f"<unknown field {number}>")


def walk(message: Message, path: str = "") -> Iterator[tuple[str, Message]]:
    """The message and every message that is present inside it, with their paths."""
    yield path, message
    for field, value in message.ListFields():
        if field.message_type is None or element_field(field).message_type is None:
            continue
        here = child(path, field.name)
        if not is_repeated(field):
            yield from walk(value, here)
            continue
        for key in sorted(value) if is_map(field) else range(len(value)):
            yield from walk(value[key], item(here, key))


def unknown_fields_in(message: Message, data: bytes | None = None) -> Iterator[str]:
    """The path of each unknown field, at any depth. `data` is what the message was parsed from."""
    if may_have_unknown_fields(message, data):  # Walking a large trace takes seconds.
        for path, inner in walk(message):
            numbers = dict.fromkeys(field.number for field in unknown_fields(inner))
            yield from (unknown(path, number) for number in numbers)
