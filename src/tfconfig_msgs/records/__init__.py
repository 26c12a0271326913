"""TFRecord files: data sets, event files and Serving's warm-up requests."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any, Literal, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._support.files import PathLike
from tfconfig_msgs._support.patterns import expanded
from tfconfig_msgs.codec import DecodeError, FormatWarning
from tfconfig_msgs.records import _reading
from tfconfig_msgs.records._compression import decompressed
from tfconfig_msgs.records._writing import write_records

__all__ = ["read", "write"]

_Record = TypeVar("_Record", bound=Message | bytes)
_File = PathLike | IO[bytes] | io.IOBase


def read(path: _File, message_type: type[_Record], *, allow_cut: bool = False) -> Iterator[_Record]:
    """Streams the records of a path, a pattern of shards or an open file, compressed or not.

    `bytes` gives the payloads. After the whole records, damage or a cut raises `DecodeError`. With
    `allow_cut`, for a file that is still being written, a cut just ends the file. Records that
    seem to be of another type give a `FormatWarning`.
    """
    is_message = isinstance(message_type, type) and issubclass(message_type, Message)
    if not is_message and message_type is not bytes:
        raise TypeError(f"expected a message class such as Example, or bytes, got {message_type!r}")
    if isinstance(path, str | os.PathLike):
        return _records(_batches(expanded([path]), message_type, allow_cut))
    if isinstance(path, io.TextIOBase) or not hasattr(path, "read"):
        raise TypeError(f'expected a path or a file opened with "rb", got {type(path).__name__}')
    return _records(_batches([path], message_type, allow_cut))


def write(
    path: PathLike,
    messages: Iterable[Message | bytes],
    *,
    compression: Literal["gzip", "zlib"] | None = None,
) -> int:
    """Writes each message or payload as a record, and gives their number. `.gz` means gzip.

    The file is replaced only once it is whole. Equal messages give equal files.
    """
    return write_records(path, messages, compression)


def _records(batches: Iterator[list[_Record]]) -> Iterator[_Record]:
    # A generator, unlike a chain, can be closed, which closes the file.
    for batch in batches:
        yield from batch


def _batches(files: Iterable[Any], message_type: Any, allow_cut: bool) -> Iterator[list[Any]]:
    for file in files:
        is_path = isinstance(file, str)
        name = f"{file}: " if is_path else ""

        def warn(note: str, name: str = name) -> None:
            warnings.warn(name + note, FormatWarning, stacklevel=5)

        with Path(file).open("rb") if is_path else nullcontext(file) as stream:
            found = _reading.verified(decompressed(stream), allow_cut)
            try:
                if message_type is bytes:
                    yield from (batch.payloads for batch in found)
                else:
                    yield from _reading.messages(found, message_type, warn)
            except DecodeError as error:
                raise DecodeError(f"{name}{error}") from None
