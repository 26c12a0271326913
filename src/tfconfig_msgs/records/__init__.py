"""TFRecord files: data sets, event files and Serving's warm-up requests."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._io import (
    STANDARD,
    DecodeError,
    File,
    FormatWarning,
    PathLike,
    label,
    local,
    naming,
    opened,
    shards,
)
from tfconfig_msgs.records import _reading
from tfconfig_msgs.records._indexed import _Indexed as _Indexed  # Pickles name it here.
from tfconfig_msgs.records._writing import write_records

__all__ = ["indexed", "read", "write"]

_Record = TypeVar("_Record", bound=Message | bytes)


def read(
    path: File | Sequence[PathLike], message_type: type[_Record], *, allow_cut: bool = False
) -> Iterator[_Record]:
    """Streams the records of a path, a pattern of shards, a list of paths or an open file.

    `bytes` gives the payloads. After the whole records, damage or a cut raises `DecodeError`. With
    `allow_cut`, for a file that is still being written, a cut just ends the file. Records that
    seem to be of another type give a `FormatWarning`.
    """
    _require_record_type(message_type)
    if isinstance(path, io.TextIOBase):
        raise TypeError(f'expected a path or a file opened with "rb", got {type(path).__name__}')
    return _records(_batches(_files(path), message_type, allow_cut))


def indexed(path: PathLike | Sequence[PathLike], message_type: type[_Record]) -> Sequence[_Record]:
    """The records of plain files by index, as a PyTorch data set or a Grain source.

    It takes the paths that `read` takes. Opening reads only the headers, and a record is verified
    when it is read. It pickles, and is safe across threads and forks.
    """
    _require_record_type(message_type)
    if path == STANDARD or hasattr(path, "read"):
        raise TypeError("expected a path: workers cannot share an open file, which `read` streams")
    paths = list(map(os.fspath, _files(path)))
    found: Sequence[_Record] = _Indexed(paths, message_type)
    if message_type is not bytes:
        with suppress(DecodeError):  # Only for the warning of another type.
            next(_records(_batches(paths, message_type, allow_cut=False)), None)
    return found


def write(
    path: File,
    messages: Iterable[Message | bytes],
    *,
    compression: Literal["gzip", "zlib"] | None = None,
) -> int:
    """Writes each message or payload as a record, and gives their number. `.gz` means gzip.

    A path is replaced only once the file is whole. An open file gets the records as they come, and
    stays open. Equal messages give equal files.
    """
    return write_records(path, messages, compression)


def _require_record_type(message_type: object) -> None:
    is_message = isinstance(message_type, type) and issubclass(message_type, Message)
    if not is_message and message_type is not bytes:
        raise TypeError(f"expected a message class such as Example, or bytes, got {message_type!r}")


def _records(batches: Iterator[list[_Record]]) -> Iterator[_Record]:
    # A generator, unlike a chain, can be closed, which closes the file.
    for batch in batches:
        yield from batch


def _files(path: Any) -> list[Any]:
    if isinstance(path, str | os.PathLike):
        return shards(path)
    if isinstance(path, list | tuple) and all(isinstance(one, str | os.PathLike) for one in path):
        for one in path:
            Path(local(one)).stat()  # No pattern, and no error only after hours of reading.
        return list(path)
    if not hasattr(path, "read"):
        raise TypeError(
            f"expected a path, a list of paths or an open file, got {type(path).__name__}"
        )
    return [path]


def _batches(files: Iterable[File], message_type: Any, allow_cut: bool) -> Iterator[list[Any]]:
    for file in files:

        def warn(note: str, name: str = label(file)) -> None:
            warnings.warn(f"{name}: {note}" if name else note, FormatWarning, stacklevel=5)

        with naming(label(file)), opened(file, of_records=True) as contents:
            found = _reading.verified(contents, allow_cut)
            if message_type is bytes:
                yield from (batch.payloads for batch in found)
            else:
                yield from _reading.messages(found, message_type, warn)
