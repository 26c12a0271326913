"""Haskell's `Show` for messages. text_format differs in floats and maps, and between releases."""

import math
from array import array
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError, Message
from google.protobuf.text_encoding import CEscape

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import Field, enum_name, has_presence, is_map, is_repeated
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._runtime.wire import END_GROUP, START_GROUP

# How deep unknown bytes are tried as messages: each level parses them again.
_MAX_UNKNOWN_DEPTH = 100


@public("tfconfig_msgs")
def show(message: Message) -> str:
    """One line, as Haskell's `show` gives it: `{step_id: 1 handle: "h"}`."""
    return "{" + " ".join(_fields(message)) + "}"


def plain_value(field: Field, value: Any) -> Any:
    """A value as people write it: an enum's name, and 0.1 for the `float` nearest to 0.1."""
    if field.enum_type:
        return enum_name(field, value) or value
    if field.type == field.TYPE_FLOAT:
        for digits in range(1, 10):
            rounded = float(f"{value:.{digits}g}")
            if array("f", [rounded])[0] == value:
                return rounded
    return value


def _fields(message: Message, depth: int = 0) -> Iterator[str]:
    field: Field
    for field, value in message.ListFields():
        if is_map(field):
            key_field, value_field = field.message_type.fields
            for key in sorted(value):
                parts = (key_field, key), (value_field, value[key])
                shown = (_field(f, part) for f, part in parts if part or f.message_type)
                yield _braced(field.name, shown)
        elif is_repeated(field):
            yield from (_field(field, element) for element in value)
        elif has_presence(field) or value != 0:  # Haskell drops -0.0.
            yield _field(field, value)
    for number, wire_type, data in unknown_fields(message):
        if isinstance(data, bytes):
            yield _unknown_bytes(number, data, depth)
        elif wire_type == START_GROUP:
            yield f"{number}: start_group"
        elif wire_type == END_GROUP:
            yield f"{number}: end_group"
        else:
            yield f"{number}: {data}"


def _field(field: Field, value: Any) -> str:
    if field.message_type:
        return _braced(field.name, _fields(value))
    if field.enum_type:
        text = enum_name(field, value) or str(value)
    elif isinstance(value, str | bytes):
        text = _quoted(value.encode() if isinstance(value, str) else value)
    elif isinstance(value, float):
        text = _float(plain_value(field, value))
    else:
        text = str(value).lower()
    return f"{field.name}: {text}"


def _unknown_bytes(number: int, data: bytes, depth: int) -> str:
    try:
        if depth < _MAX_UNKNOWN_DEPTH:
            return _braced(str(number), _fields(parsed(Empty, data), depth + 1))
    except DecodeError:
        pass
    return f"{number}: {_quoted(data)}"


def _braced(name: str, parts: Iterable[str]) -> str:
    return " ".join([name, "{", *parts, "}"])


def _quoted(data: bytes) -> str:
    return f'"{CEscape(data, as_utf8=False)}"'


def _float(value: float) -> str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if value == 0 or 0.1 <= abs(value) < 1e7:
        return repr(value)
    mantissa, exponent = f"{Decimal(repr(value)).normalize():e}".split("e")
    if "." not in mantissa:
        mantissa += ".0"
    return f"{mantissa}e{int(exponent)}"
