"""What a file holds: records or one message, and of which type."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

from google.protobuf.message import Message

from tfconfig_msgs._inspection.record_files import RecordFile
from tfconfig_msgs._io import (
    Contents,
    File,
    expanded,
    files_below,
    is_folder,
    opened,
    shards,
    starts_as_records,
)
from tfconfig_msgs.checkpoints._internal import NoCheckpoint, names_checkpoint
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import (
    GRAPHS,
    Format,
    OneMessage,
    decode,
    format_of,
    is_of_another_type,
    message_class,
    read_as,
    type_by_name,
)
from tfconfig_msgs.events._internal import is_event_file
from tfconfig_msgs.models._internal import model_file
from tfconfig_msgs.records._internal import HEADER_SIZE, verified

Located = Literal["file", "shards", "checkpoint", "log folder"]


def located(path: str, notes: list[str]) -> tuple[Located, list[str]]:
    """What an argument names, and its files. A folder with a model and events is the model."""
    first, *others = expanded([path])
    if names_checkpoint(first):
        return "checkpoint", [path]
    if others and (is_folder(first) or is_event_file(Path(first))):
        return "log folder", [path]
    if not is_folder(first):
        files = shards(path)
        return "shards" if others else "file", files
    has_events = any(map(is_event_file, files_below(first, with_hidden=True)))
    try:
        file = model_file(first, notes)
    except NoCheckpoint:
        if has_events:
            return "log folder", [first]
        raise ValueError(
            f"{first} holds no saved_model.pb, no checkpoint and no event file"
        ) from None
    if has_events:
        notes.append(f"{first} also holds event files; give '{Path(first, '**/*tfevents*')}'")
    return "checkpoint" if names_checkpoint(file) else "file", [file]


def contents_of(
    contents: Contents, name: str, message_type: type[Message] | None, format: Format | None = None
) -> OneMessage | RecordFile:
    """Without `message_type`, a well-known name gives the type, and else the first that fits."""
    if starts_as_records(contents.peek(HEADER_SIZE)):
        return RecordFile(verified(contents, allow_cut=False), name, message_type)
    data = contents.message_bytes()
    if not data and not (format or format_of(name) or type_by_name(name)):
        return RecordFile([], name, message_type)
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
