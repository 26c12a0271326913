"""The fields of a message that its schema does not know."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import unknown_field_reader
from tfconfig_msgs._runtime.wire import END_GROUP, FIXED32, LENGTH_DELIMITED, START_GROUP

_field_set = unknown_field_reader()


class UnknownField(NamedTuple):
    """One field. A group comes as several: its start, its fields, and its end."""

    number: int
    wire_type: int
    value: int | bytes


def unknown_fields(message: Message) -> list[UnknownField]:
    """The message's own unknown fields, in wire order."""
    return list(_flattened(_field_set(message)))


def _flattened(fields: Any) -> Iterator[UnknownField]:
    for field in fields:
        number, wire_type, data = field.field_number, field.wire_type, field.data
        if wire_type == START_GROUP:
            yield UnknownField(number, START_GROUP, 0)
            yield from _flattened(data)
            yield UnknownField(number, END_GROUP, 0)
        elif wire_type == LENGTH_DELIMITED:
            yield UnknownField(number, wire_type, bytes(data))
        else:
            bits = 32 if wire_type == FIXED32 else 64
            # Unsigned, as the backends disagree on the sign.
            yield UnknownField(number, wire_type, data % 2**bits)
