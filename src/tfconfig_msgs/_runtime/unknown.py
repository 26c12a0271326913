"""The fields of a message that its schema does not know."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

LENGTH_DELIMITED, START_GROUP, END_GROUP, FIXED32 = 2, 3, 4, 5


class Unknown(NamedTuple):
    """A group is flat: its start, its fields, its end."""

    number: int
    wire_type: int
    value: int | bytes


def unknown_fields(message: Message) -> list[Unknown]:
    """The message's own unknown fields, in wire order."""
    return list(_flattened(UnknownFieldSet(message)))


def _flattened(fields: Any) -> Iterator[Unknown]:
    for field in fields:
        number, wire_type, data = field.field_number, field.wire_type, field.data
        if wire_type == START_GROUP:
            yield Unknown(number, START_GROUP, 0)
            yield from _flattened(data)
            yield Unknown(number, END_GROUP, 0)
        elif wire_type == LENGTH_DELIMITED:
            yield Unknown(number, wire_type, bytes(data))
        else:  # The backends disagree on the sign.
            yield Unknown(number, wire_type, data % (1 << (32 if wire_type == FIXED32 else 64)))
