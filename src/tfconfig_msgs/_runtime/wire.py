"""The wire format, for what protobuf cannot be left to do."""

from typing import Any

from google.protobuf.message import DecodeError

VARINT, FIXED64, LENGTH_DELIMITED, START_GROUP, END_GROUP, FIXED32 = range(6)
_GROUP: dict[int, Any] = {}  # The fields of a group, which no schema of ours has.


def varint(number: int) -> bytes:
    """Seven bits a byte, lowest first. The top bit says that more bytes follow."""
    if number < 0x80:
        return bytes([number])
    return bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def delimited(number: int, data: bytes | memoryview) -> bytes:
    """The field of that number, holding the bytes."""
    return b"".join([varint(number << 3 | LENGTH_DELIMITED), varint(len(data)), data])


def require_depth(data: bytes, message_type: Any, limit: int) -> None:
    """Refuses messages and groups nested more than `limit` deep, and bytes that hide how deep."""
    position = 0
    # For each open message or group: the fields that it knows, and where the message ends.
    levels = [(message_type.fields_by_number, len(data))]
    while levels:
        fields, end = levels[-1]
        if position >= end:
            levels.pop()
            continue
        tag, start, position = read_field(data, position)
        wire_type = tag & 7
        if wire_type == LENGTH_DELIMITED:
            field = fields.get(tag >> 3)
            if position > end:
                raise DecodeError("truncated message")
            # Each level takes a byte at least, so most messages are too short to matter.
            if field and field.message_type and len(levels) + position - start > limit:
                levels.append((field.message_type.fields_by_number, position))
                position = start
        elif wire_type == START_GROUP:
            levels.append((_GROUP, end))
        elif wire_type == END_GROUP and fields is _GROUP:
            levels.pop()
        elif wire_type not in (VARINT, FIXED32, FIXED64):
            raise DecodeError("unexpected tag")
        if len(levels) - 1 > limit:
            raise DecodeError("too many levels of nesting")


def read_field(data: bytes, position: int) -> tuple[int, int, int]:
    """The tag, and where the value starts and ends. A group's tags have no value."""
    tag, start = read_varint(data, position)
    wire_type = tag & 7
    if wire_type == VARINT:
        return tag, start, read_varint(data, start)[1]
    if wire_type == LENGTH_DELIMITED:
        size, start = read_varint(data, start)
        return tag, start, start + size
    return tag, start, start + {FIXED32: 4, FIXED64: 8}.get(wire_type, 0)


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """The number, and the position after it."""
    if position < len(data) and data[position] < 0x80:  # As most tags and sizes are.
        return data[position], position + 1
    number = 0
    for index, byte in enumerate(data[position : position + 10]):
        number |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return number, position + index + 1
    raise DecodeError("truncated or overlong number")
