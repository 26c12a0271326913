"""Reads and writes messages as files, source literals and dicts."""

import os
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, Literal, overload

from google.protobuf.message import Message

from tfconfig_msgs._io import (
    STANDARD,
    DecodeError,
    File,
    FormatWarning,
    label,
    local,
    naming,
    opened,
    warn_caller,
    writing,
)
from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.reflect import copy_of
from tfconfig_msgs.codec._binary import M
from tfconfig_msgs.codec._formats import Format, TextFormat, format_of
from tfconfig_msgs.codec._guessing.candidates import fits
from tfconfig_msgs.codec._json.dicts import as_dict, lay_dict
from tfconfig_msgs.codec._layers.editing import apply_edits
from tfconfig_msgs.codec._reading import (
    decode,
    require_message_type,
)
from tfconfig_msgs.codec._replacing import output_to
from tfconfig_msgs.codec._writing import (
    Surroundings,
    encode,
    note_lost_fields,
    require_message,
)

__all__ = [
    "DecodeError",
    "FormatWarning",
    "dump",
    "dumps",
    "edit",
    "from_dict",
    "load",
    "loads",
    "to_dict",
]


def load(
    path: File, message_type: type[M], format: Format | None = None, *, onto: M | None = None
) -> M:
    """Reads a path or an open file as `message_type`, and lays it over a copy of `onto`.

    The format is `format`, else that of a known extension, else that of the content. Bad input
    raises `DecodeError`, and suspect input gives a `FormatWarning`.
    """
    with naming(label(path)), opened(path) as contents:
        data, name = contents.message_bytes(), contents.name
        try:
            decoded = decode(data, message_type, format, format_of(name))
        except DecodeError as error:
            raise DecodeError(f"{error}{_other_type(data, name, message_type)}") from None
    notes = decoded.all_notes()
    if decoded.has_unknown_fields:
        notes = [*notes[:-1], notes[-1] + _other_type(data, name, message_type)]
    warn_caller([f"{name}: {note}" if name else note for note in notes])
    return decoded.laid_over(onto)


def loads(
    data: bytes | str, message_type: type[M], format: Format | None = None, *, onto: M | None = None
) -> M:
    """As `load`, for bytes or text."""
    contents = data if isinstance(data, bytes | str) else bytes(memoryview(data))
    decoded = decode(contents, message_type, format)
    warn_caller(decoded.all_notes())
    return decoded.laid_over(onto)


def from_dict(data: Mapping[str, object], message_type: type[M], *, onto: M | None = None) -> M:
    """A message from field names and plain values, laid over a copy of `onto`. None clears."""
    require_message_type(message_type)
    message = message_type() if onto is None else copy_of(adopted(onto, message_type))
    lay_dict(message, data)
    return message


def to_dict(message: Message) -> dict[str, Any]:
    """The fields that are set, by the schema's names, with enums by name."""
    require_message(message)
    notes: list[str] = []
    note_lost_fields(message, "a dict", notes)
    warn_caller(notes)
    return as_dict(message)


def edit(message: M, *assignments: str, unset: Iterable[str] = ()) -> M:
    """A copy with each path of `unset` cleared, and then each `path=value` set."""
    require_message(message)
    result = copy_of(message)
    apply_edits(result, assignments, [unset] if isinstance(unset, str) else unset)
    return result


def dump(
    message: Message,
    path: File,
    format: Format | None = None,
    *,
    name: str | None = None,
    package: str | None = None,
) -> None:
    """Writes a file atomically, in `format` or else that of the extension. `.gz` is gzipped.

    `name` and `package` are those of `dumps`. A Serving file stays one, with its comments and
    settings, unless `format` names another format. An open file needs `format`, and stays open.
    """
    notes: list[str] = []
    is_path = isinstance(path, str | os.PathLike)
    if not is_path and format is None:
        raise ValueError("an open file has no extension, so name the format")
    output = output_to(local(label(path)) if is_path and path != STANDARD else None, format)
    contents = output.contents(message, name, package, notes)
    warn_caller(notes)
    with writing(path) as stream:
        stream.write(contents)


@overload
def dumps(message: Message, format: Literal["binary"]) -> bytes: ...
@overload
def dumps(
    message: Message, format: TextFormat, *, name: str | None = None, package: str | None = None
) -> str: ...
def dumps(
    message: Message, format: Format, *, name: str | None = None, package: str | None = None
) -> bytes | str:
    """The message in `format`: bytes for `binary`, else text. Equal messages give equal output.

    Source code declares `name`. With `package`, Go and Java give a whole file.
    """
    notes: list[str] = []
    encoded = encode(message, format, Surroundings(name, package), notes)
    warn_caller(notes)
    return encoded


def _other_type(data: bytes, name: str, expected: type[Message]) -> str:
    found = [type(fit.message).__name__ for fit in islice(fits(data, format_of(name)), 2)]
    is_other = len(found) == 1 and found[0] != expected.__name__
    return f" (it reads cleanly as {found[0]})" if is_other else ""
