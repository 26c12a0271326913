"""The fields of a message that its schema does not know."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import Field, MessageType, copy_of, is_repeated
from tfconfig_msgs._runtime.versions import (
    class_of,
    discard_unknown_fields,
    parser_of,
    serialized,
    unknown_field_reader,
)
from tfconfig_msgs._runtime.wire import (
    END_GROUP,
    FIXED32,
    LENGTH_DELIMITED,
    START_GROUP,
    read_field,
)

_field_set = unknown_field_reader()
_PART = 8 << 20  # The bytes of a large message that are copied at a time.


class UnknownField(NamedTuple):
    """One field. A group comes as several: its start, its fields, and its end."""

    number: int
    wire_type: int
    value: int | bytes


def unknown_fields(message: Message) -> list[UnknownField]:
    """The message's own unknown fields, in wire order."""
    return list(_flattened(_field_set(message)))


def may_have_unknown_fields(message: Message, data: bytes | None) -> bool:
    """False if no unknown field is at any depth. With `data`, a large message is never copied."""
    if data is None or len(data) <= 4 * _PART:
        return _shrinks(copy_of(message))
    return any(_shrinks(part) for part in _parts(message.DESCRIPTOR, data, 0, len(data)))


def _shrinks(spare: Message) -> bool:
    size = len(serialized(spare))
    discard_unknown_fields(spare)
    return len(serialized(spare)) != size


def _parts(message_type: MessageType, data: bytes, position: int, end: int) -> Iterator[Message]:
    """Small messages that have all the unknown fields of a large one between them."""
    parse, first = parser_of(class_of(message_type)), position
    while position < end:
        before = position
        tag, start, position = read_field(data, position)
        if tag & 7 == START_GROUP:  # Only protobuf knows where a group ends.
            break
        field = message_type.fields_by_number.get(tag >> 3) if position - start > _PART else None
        if field and _can_be_long(field):
            yield parse(data[first:before])
            if field.message_type:
                yield from _parts(field.message_type, data, start, position)
            first = position
        elif position - first > _PART:
            yield parse(data[first:position])
            first = position
    yield parse(data[first:end])


def _can_be_long(field: Field) -> bool:
    """Whether a long value fits the field. In a single number's field it would be unknown."""
    is_text = field.type in (field.TYPE_BYTES, field.TYPE_STRING)
    return bool(field.message_type or is_text or (is_repeated(field) and not field.enum_type))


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
