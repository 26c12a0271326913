"""Keeps batches of events in a temporary file, so that a log is parsed only once."""

import marshal
import os
from typing import IO, Any


class Spool:
    """A list of batches. A batch holds only what `marshal` can write."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._extents: list[tuple[int, int]] = []  # Offset and length.

    def __len__(self) -> int:
        return len(self._extents)

    def append(self, batch: Any) -> None:
        data = marshal.dumps(batch)
        self._extents.append((self._file.seek(0, os.SEEK_END), len(data)))
        self._file.write(data)

    def __getitem__(self, index: int) -> Any:
        offset, length = self._extents[index]
        self._file.seek(offset)
        return marshal.loads(self._file.read(length))
