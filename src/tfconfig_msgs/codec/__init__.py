"""Reads and writes messages as files and as source literals."""

import warnings
from pathlib import Path
from typing import Literal, overload

from google.protobuf.message import Message

from tfconfig_msgs._support.files import PathLike, writing
from tfconfig_msgs.codec._binary import M
from tfconfig_msgs.codec._errors import DecodeError, FormatWarning
from tfconfig_msgs.codec._formats import Format, TextFormat, format_of
from tfconfig_msgs.codec._reading import decode, read_all
from tfconfig_msgs.codec._writing import encode, file_contents

__all__ = ["DecodeError", "FormatWarning", "dump", "dumps", "load", "loads"]


def load(path: PathLike, message_type: type[M], format: Format | None = None) -> M:
    """Reads a file, gzipped or not, as `message_type`.

    The format is `format`, else that of a known extension, else that of the content. Bad input
    raises `DecodeError`, and suspect input gives a `FormatWarning`.
    """
    try:
        with Path(path).open("rb") as stream:
            decoded = decode(read_all(stream), message_type, format, format_of(path))
    except DecodeError as error:
        raise DecodeError(f"{path}: {error}") from None
    _warn([f"{path}: {note}" for note in decoded.notes])
    return decoded.message


def loads(data: bytes | str, message_type: type[M], format: Format | None = None) -> M:
    """Reads bytes or text as `message_type`, in `format` or else that of the content."""
    contents = data if isinstance(data, bytes | str) else bytes(memoryview(data))
    decoded = decode(contents, message_type, format)
    _warn(decoded.notes)
    return decoded.message


def dump(message: Message, path: PathLike, format: Format | None = None) -> None:
    """Writes a file atomically, in `format` or else that of the extension. `.gz` is gzipped."""
    format = format or format_of(path)
    if format is None:
        raise ValueError(f"{path} has no known extension, so name the format")
    notes: list[str] = []
    contents = file_contents(encode(message, format, notes))
    _warn(notes)
    with writing(path) as stream:
        stream.write(contents)


@overload
def dumps(message: Message, format: Literal["binary"]) -> bytes: ...
@overload
def dumps(message: Message, format: TextFormat) -> str: ...
def dumps(message: Message, format: Format) -> bytes | str:
    """The message in `format`: bytes for `binary`, else text. Equal messages give equal output."""
    notes: list[str] = []
    encoded = encode(message, format, notes)
    _warn(notes)
    return encoded


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, FormatWarning, stacklevel=3)
