"""What a file holds: records or one message, and of which type."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from google.protobuf.message import Message

from tfconfig_msgs._io import Contents, File, opened, starts_as_records
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs._support.wording import with_article
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import (
    Format,
    decode,
    fits,
    format_of,
    makes_sense,
    message_class,
    named_by_text,
    parse_binary,
    types_of_text,
)
from tfconfig_msgs.records._internal import HEADER_SIZE, Batch, verified

_TYPE_BY_NAME = {
    r"saved_model\.pb(txt)?": "SavedModel",
    r"fingerprint\.pb": "FingerprintDef",
    r"graph\.pbtxt": "GraphDef",
    r"checkpoint": "CheckpointState",
    r"models\.config": "ModelServerConfig",
}
_RECORD_TYPE_BY_NAME = {r".*\.tfevents\..*": "Event", "tf_serving_warmup_requests": "PredictionLog"}
_RECORD_TYPES = "Example", "SequenceExample", "ExampleListWithContext", "PredictionLog", "Event"
_NO_MESSAGE_BY_NAME = {
    r".*\.index|.*\.data-[0-9]+-of-[0-9]+": "a part of a checkpoint's weights",
    r"saved_model\.cpb": "a SavedModel in chunks",
    r".*\.tflite": "a TensorFlow Lite model",
    r".*\.(keras|h5)": "a Keras model",
}
_IN_A_MODEL_FOLDER = "saved_model.pb", "saved_model.pbtxt", "checkpoint"
_SAMPLE_RECORDS, _SAMPLE_BYTES = 100, 16 << 20  # The type of a record file is chosen on so much.
_LARGEST_COMPARED = 1 << 20  # A larger message is not tried as the later candidates too.


@dataclass(frozen=True)
class OneMessage:
    message: Message
    notes: list[str]
    is_clean: bool  # It sets a field, and none is unknown.
    also_fits: list[str]  # The later candidates that it could be.


@dataclass(frozen=True)
class RecordFile:
    """The type is None if the file is empty, and `bytes` if none fits. A batch is one record."""

    message_type: type[Message] | type[bytes] | None
    records: Iterator[Batch]


def file_in(folder: Path) -> Path:
    """The file that stands for a model's folder. Of Serving's numbered versions, the highest."""
    versions = [one for one in folder.iterdir() if one.name.isascii() and one.name.isdigit()]
    for parent in folder, *sorted(versions, key=lambda version: -int(version.name)):
        for name in _IN_A_MODEL_FOLDER:
            if (parent / name).is_file():
                return parent / name
    raise ValueError(f"{folder} holds no saved_model.pb and no checkpoint; name one of its files")


def contents_of(
    contents: Contents, name: str, message_type: type[Message] | None, format: Format | None = None
) -> OneMessage | RecordFile:
    """Without `message_type`, a well-known name gives the type, and else the first that fits."""
    if starts_as_records(contents.peek(HEADER_SIZE)):
        records = (one for batch in verified(contents, False) for one in batch.parts(1))
        message_type = message_type or _named(name, _RECORD_TYPE_BY_NAME)
        return RecordFile(message_type, records) if message_type else _typed(records)
    data, named = contents.message_bytes(), _named(name, _TYPE_BY_NAME)
    if not data and not (format or format_of(name) or named):
        return RecordFile(message_type or _named(name, _RECORD_TYPE_BY_NAME), iter([]))
    if message_type:
        return _as_type(data, name, message_type, format)
    if not data:
        raise DecodeError("the file is empty")
    return _as_named(data, name, named, format) if named else _first_fit(data, name, format)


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


def _as_type(data: bytes, name: str, kind: type[Message], format: Format | None) -> OneMessage:
    decoded = decode(data, kind, format, format_of(name))
    is_clean = bool(decoded.message.ListFields()) and not decoded.has_unknown_fields
    notes = decoded.all_notes() if data else ["the file is empty"]
    return OneMessage(decoded.message, notes, is_clean, [])


def _as_named(data: bytes, name: str, named: type[Message], format: Format | None) -> OneMessage:
    """People give a file the name that a loader asks for, whatever the file holds."""
    found, error = None, None
    try:
        found = _as_type(data, name, named, format)
        if found.is_clean and makes_sense(found.message):
            return found
    except DecodeError as caught:
        error = caught
    other = next(fits(data, format_of(name), format), None)
    if other and type(other.message) is not named:
        kind = with_article(type(other.message).__name__)
        note = f"by its name this is {with_article(named.__name__)}, but it is {kind}"
        return OneMessage(other.message, [note, *other.all_notes()], True, [])
    if found:
        return found
    raise DecodeError(error)


def _first_fit(data: bytes, name: str, format: Format | None) -> OneMessage:
    found = fits(data, format_of(name), format)
    if decoded := next(found, None):
        later = found if len(data) <= _LARGEST_COMPARED else ()
        # Every Example is also a SequenceExample without lists.
        others = [
            kind for fit in later if (kind := type(fit.message).__name__) != "SequenceExample"
        ]
        return OneMessage(decoded.message, decoded.all_notes(), True, others)
    if what := _by_name(name, _NO_MESSAGE_BY_NAME):
        raise DecodeError(f"by its name this is {what}, which is no message")
    if likely := named_by_text(data):
        try:
            decode(data, likely, format, format_of(name))
        except DecodeError as error:
            raise DecodeError(
                f"as {likely.__name__}, {error}; for another type give --type"
            ) from None
    types = types_of_text(data) if len(data) <= _LARGEST_COMPARED else None
    if types == []:
        raise DecodeError(
            "this is protobuf's text format, but of a type that this package lacks; if it is one "
            "of ours, --type shows the mistake"
        )
    hint = f", such as {' or '.join(types[:3])}" if types else ""
    raise DecodeError(
        f"cannot tell the type: it fits no usual one, and is no record file; give --type{hint}"
    )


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


def _named(name: str, types: dict[str, str]) -> type[Message] | None:
    type_name = _by_name(name.removesuffix(".gz"), types)
    return message_class(type_name) if type_name else None


def _by_name(name: str, table: dict[str, str]) -> str | None:
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, name)), None)
