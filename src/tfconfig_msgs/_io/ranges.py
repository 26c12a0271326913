"""Parts of a file, by their offset. Opened for each job, so threads and forks share nothing."""

import io
import os
from collections.abc import Iterator
from typing import Any

from tfconfig_msgs._io.errors import DecodeError
from tfconfig_msgs._io.reading import refuse_lfs_pointer

_PIECE = 1 << 19  # So many bytes are still in the processor's cache for their checksum.


class Ranges:
    """An open, plain file. No size is trusted before it is checked against that of the file."""

    def __init__(self, path: str) -> None:
        self._file = io.FileIO(path)
        self.size = os.fstat(self._file.fileno()).st_size

    def __enter__(self) -> "Ranges":
        return self

    def __exit__(self, _: object, error: object, __: object) -> None:
        with self._file:
            if isinstance(error, DecodeError):  # The likeliest cause of any damage.
                refuse_lfs_pointer(self.read(0, min(self.size, 64)))

    def require(self, offset: int, size: int) -> None:
        if offset < 0 or size < 0:
            raise DecodeError("an offset or a size is negative")
        if offset + size > self.size:
            raise DecodeError(
                f"the file is cut short: it has {self.size:,} bytes, and needs {offset + size:,}"
            )

    def read(self, offset: int, size: int) -> bytes:
        self.require(offset, size)
        self._file.seek(offset)
        data = self._file.read(size)
        if 0 < len(data) < size:  # One call gives less than 2 GiB.
            data += self.read(offset + len(data), size - len(data))
        if len(data) < size:
            raise DecodeError("the file was cut short while it was read")
        return data

    def fill(self, offset: int, array: Any) -> Iterator[Any]:
        """Reads into a flat array of bytes, and gives each piece of the array once that is read."""
        self._file.seek(offset)
        position = 0
        while position < len(array):
            size = self._file.readinto(array[position : position + _PIECE])
            if not size:
                raise DecodeError("the file was cut short while it was read")
            yield array[position : position + size]
            position += size
