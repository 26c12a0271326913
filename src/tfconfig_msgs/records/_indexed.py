"""Records by their index, over any number of files."""

import operator
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from tfconfig_msgs._io import CHUNK, DecodeError, Ranges, masked_crc, naming, opened
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.records._framing import (
    CUT,
    HEADER_SIZE,
    OVERHEAD,
    RecordError,
    is_cut_header,
    payload_size,
    stated_size,
)
from tfconfig_msgs.records._reading import WRONG_CHECKSUM, not_parsed

_Record = TypeVar("_Record")


@public("tfconfig_msgs.records")
class _Indexed(Sequence[_Record]):
    """It holds no open file and never changes, so threads, forks and pickles need nothing more.

    Stored pickles have the attributes by these names.
    """

    def __init__(self, paths: list[str], record_type: Any) -> None:
        self._paths, self._type = [str(Path(path).absolute()) for path in paths], record_type
        self._ends = array("q")  # Of each record, in its own file.
        self._firsts = array("q")  # The index of each file's first record.
        for path in paths:
            self._firsts.append(len(self._ends))
            with naming(path):
                _add_ends(path, self._ends)

    def __len__(self) -> int:
        return len(self._ends)

    @overload
    def __getitem__(self, index: int) -> _Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[_Record]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no record {index}: there are {len(self):,}")
        index = operator.index(index) % len(self)
        number = bisect_right(self._firsts, index) - 1
        own_index, path = index - self._firsts[number], self._paths[number]
        start = self._ends[index - 1] if own_index else 0
        with naming(path):
            return self._read(path, own_index, start, self._ends[index] - start - OVERHEAD)

    def __repr__(self) -> str:
        """Without an address, as Grain knows a source by this when it resumes."""
        files = (
            f"{counted(len(self._paths), 'file')}{''.join(f', from {p}' for p in self._paths[:1])}"
        )
        return f"<{counted(len(self), 'record')} of {self._type.__name__} in {files}>"

    def _read(self, path: str, index: int, offset: int, size: int) -> Any:
        with Ranges(path) as file:
            data = file.read(offset, size + OVERHEAD)
        if stated_size(data[:HEADER_SIZE]) != size:
            raise RecordError(
                index, offset, "is damaged, or the file has changed since it was opened"
            )
        payload = data[HEADER_SIZE:-4]
        if masked_crc(payload) != int.from_bytes(data[-4:], "little"):
            raise RecordError(index, offset, WRONG_CHECKSUM)
        try:
            return payload if self._type is bytes else parsed(self._type, payload)
        except MALFORMED:
            raise RecordError(index, offset, not_parsed(self._type)) from None


def _add_ends(path: str, ends: "array[int]") -> None:
    if not Path(path).is_file():
        Path(path).stat()
        raise ValueError(
            f"{path} is no regular file, so it has no places; `records.read` streams it"
        )
    with opened(path, of_records=True) as contents:
        if contents.compression:
            raise DecodeError(
                f"it is compressed with {contents.compression}, so a record has no place in it. "
                'Write a plain copy: `records.write("plain", records.read(path, bytes))`'
            )
    with Ranges(path) as file:
        first, offset, size = len(ends), 0, CHUNK
        window, start = b"", 0  # Bytes of the file, and their offset.
        while offset < file.size:
            if offset + HEADER_SIZE > start + len(window):
                # Small records come many to a read. After a large one, only a header is read.
                wanted = CHUNK if size < CHUNK // 16 else HEADER_SIZE
                window, start = file.read(offset, min(wanted, file.size - offset)), offset
            header, index = window[offset - start : offset - start + HEADER_SIZE], len(ends) - first
            size = 0 if is_cut_header(header) else payload_size(header, index, offset)
            if offset + size + OVERHEAD > file.size:
                raise RecordError(index, offset, CUT, is_cut=True)
            offset += size + OVERHEAD
            ends.append(offset)
