"""From one open file to verified payloads, and from those to messages."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._io import Contents, masked_crcs
from tfconfig_msgs._runtime.versions import parser_of, unknown_field_reader
from tfconfig_msgs.codec._internal import MALFORMED, unknown_fields_note
from tfconfig_msgs.records._framing import Batch, RecordError, frames

_M = TypeVar("_M", bound=Message)
WRONG_CHECKSUM = "is damaged: its data's checksum is wrong"
_PARSED = 64  # At a time. The memory of so few messages stays in the cache, and is used again.
_SEARCHED = 16  # Records that are searched for unknown fields at any depth. Later ones, at the top.


def verified(contents: Contents, allow_cut: bool) -> Iterator[Batch]:
    try:
        for batch, checksums in frames(contents):
            if masked_crcs(batch.payloads) == checksums:
                yield batch
                continue
            for one, checksum in zip(batch.parts(1), checksums, strict=True):
                if masked_crcs(one.payloads) != [checksum]:
                    raise RecordError(one.first, one.offset, WRONG_CHECKSUM)
                yield one
    except RecordError as error:
        if not (allow_cut and error.is_cut):
            raise


def not_parsed(message_type: type) -> str:
    return f"is intact, but does not parse as {message_type.__name__}; is it of another type?"


def messages(
    batches: Iterable[Batch], message_type: type[_M], warn: Callable[[str], None]
) -> Iterator[list[_M]]:
    """Unknown fields are the only sign of another type. The first record with any is warned of."""
    parse, unknown_in, name = parser_of(message_type), unknown_field_reader(), message_type.__name__
    is_warned = False
    for batch in (part for whole in batches for part in whole.parts(_PARSED)):
        try:
            parsed = list(map(parse, batch.payloads))
        except MALFORMED:
            if len(batch.payloads) > 1:  # To give those before the one that fails.
                yield from messages(
                    batch.parts(1), message_type, (lambda _: None) if is_warned else warn
                )
            raise RecordError(batch.first, batch.offset, not_parsed(message_type)) from None
        if not is_warned and (batch.first < _SEARCHED or any(map(unknown_in, parsed))):
            for index, message in enumerate(parsed, batch.first):
                if (index < _SEARCHED or unknown_in(message)) and (
                    note := unknown_fields_note(message)
                ):
                    is_warned = True
                    warn(
                        f"record {index} has unknown fields: {note}; is it of another type than "
                        f"{name}, or from a newer TensorFlow?"
                    )
                    break
        yield parsed
