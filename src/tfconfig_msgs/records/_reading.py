"""From one open file to verified payloads, and from those to messages."""

from collections.abc import Callable, Iterator
from typing import IO, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import parser_of, unknown_field_reader
from tfconfig_msgs.codec._internal import MALFORMED, unknown_fields_note
from tfconfig_msgs.records._checksum import masked_crc
from tfconfig_msgs.records._framing import RecordError, frames

_M = TypeVar("_M", bound=Message)
_SEARCHED = 16  # Records that are searched for unknown fields at any depth. Later ones, at the top.


def payloads(stream: IO[bytes], allow_cut: bool, head: bytes = b"") -> Iterator[tuple[int, bytes]]:
    """Each with its offset. `head` is the first header, if it has been read."""
    try:
        for index, (offset, data, checksum) in enumerate(frames(stream, head)):
            if masked_crc(data) != checksum:
                raise RecordError(index, offset, "is damaged: its data's checksum is wrong")
            yield offset, data
    except RecordError as error:
        if not (allow_cut and error.is_cut):
            raise


def messages(
    records: Iterator[tuple[int, bytes]], message_type: type[_M], warn: Callable[[str], None]
) -> Iterator[_M]:
    """Unknown fields are the only sign of another type. The first record with any is warned of."""
    parse, unknown_in, name = parser_of(message_type), unknown_field_reader(), message_type.__name__
    is_warned = False
    for index, (offset, data) in enumerate(records):
        try:
            message = parse(data)
        except MALFORMED:
            problem = f"is intact, but does not parse as {name}; is it of another type?"
            raise RecordError(index, offset, problem) from None
        is_suspect = not is_warned and (index < _SEARCHED or len(unknown_in(message)))
        if is_suspect and (unknown := unknown_fields_note(message)):
            is_warned = True
            warn(
                f"record {index} has unknown fields: {unknown}; is it of another type than "
                f"{name}, or from a newer TensorFlow?"
            )
        yield message
