"""What a file holds: records or one message, and of which type."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from google.protobuf.message import Message

from tfconfig_msgs._io import Contents, File, opened, starts_as_records
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import (
    GRAPHS,
    Format,
    OneMessage,
    decode,
    format_of,
    is_of_another_type,
    makes_sense,
    message_class,
    parse_binary,
    read_as,
    type_by_name,
)
from tfconfig_msgs.records._internal import HEADER_SIZE, Batch, verified

_RECORD_TYPE_BY_NAME = {r".*\.tfevents\..*": "Event", "tf_serving_warmup_requests": "PredictionLog"}
_RECORD_TYPES = "Example", "SequenceExample", "ExampleListWithContext", "PredictionLog", "Event"
_SAMPLE_RECORDS, _SAMPLE_BYTES = 100, 16 << 20  # The type of a record file is chosen on so much.


@dataclass(frozen=True)
class RecordFile:
    """The type is None if the file is empty, and `bytes` if none fits. A batch is one record."""

    message_type: type[Message] | type[bytes] | None
    records: Iterator[Batch]


def contents_of(
    contents: Contents, name: str, message_type: type[Message] | None, format: Format | None = None
) -> OneMessage | RecordFile:
    """Without `message_type`, a well-known name gives the type, and else the first that fits."""
    if starts_as_records(contents.peek(HEADER_SIZE)):
        records = (one for batch in verified(contents, False) for one in batch.parts(1))
        message_type = message_type or type_by_name(name, _RECORD_TYPE_BY_NAME)
        return RecordFile(message_type, records) if message_type else _typed(records)
    data = contents.message_bytes()
    if not data and not (format or format_of(name) or type_by_name(name)):
        return RecordFile(message_type or type_by_name(name, _RECORD_TYPE_BY_NAME), iter([]))
    return read_as(data, name, message_type, format)


def what_it_is(file: File, name: str, expected: Collection[str]) -> tuple[str, bool] | None:
    """The name of the type that it cleanly is, and whether as records.

    None for an expected type, and where several fit.
    """
    with suppress(ValueError, OSError), opened(file) as contents:
        found = contents_of(contents, name, None)
        if isinstance(found, RecordFile):
            kind = found.message_type.__name__ if found.message_type else None
            return (kind, True) if kind and kind not in expected else None
        kind = type(found.message).__name__
        if found.is_clean and not found.also_fits and kind not in expected:
            return kind, False
    return None


def type_to_compare(data: bytes, name: str, format: Format | None) -> type[Message] | None:
    """The type that `inspect` would choose. None for what may be a config, or fits no type."""
    try:
        found = read_as(data, name, None, format)
    except DecodeError:
        return None
    if type(found.message).__name__ in GRAPHS:
        return type(found.message)
    if "ConfigProto" in (type(found.message).__name__, *found.also_fits):
        return None
    with suppress(DecodeError):
        config = decode(data, message_class("ConfigProto"), format, format_of(name))
        if config.has_unknown_fields and not is_of_another_type(config.message):
            return None  # That of a newer TensorFlow.
    return type(found.message)


def _typed(records: Iterator[Batch]) -> RecordFile:
    sample: list[Batch] = []
    rest: Iterator[Batch] = records
    try:
        for record in records:
            sample.append(record)
            if len(sample) == _SAMPLE_RECORDS or record.offset > _SAMPLE_BYTES:
                break
    except DecodeError as error:
        if not sample:
            raise
        rest = _raising(error)  # The records before the damage are shown first.
    for message_type in map(message_class, _RECORD_TYPES):
        with suppress(DecodeError):
            parsed = (parse_binary(record.payloads[0], message_type) for record in sample)
            if all(makes_sense(one) and not any(unknown_fields_in(one)) for one in parsed):
                return RecordFile(message_type, chain(sample, rest))
    return RecordFile(bytes, chain(sample, rest))


def _raising(error: Exception) -> Iterator[Batch]:
    yield from ()
    raise error
