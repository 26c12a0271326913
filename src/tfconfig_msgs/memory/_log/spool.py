"""Keeps batches of events in a temporary file, so that a log is parsed only once."""

import marshal
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

_IN_MEMORY = 4 << 20


@contextmanager
def spool_file() -> Iterator[IO[bytes]]:
    file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # Closing tries a failed write again.
            file.close()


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
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            problem = f"{error.strerror}, for a temporary file; set TMPDIR to another folder"
            raise OSError(error.errno, problem, tempfile.gettempdir()) from None

    def __getitem__(self, index: int) -> Any:
        offset, length = self._extents[index]
        self._file.seek(offset)
        return marshal.loads(self._file.read(length))
