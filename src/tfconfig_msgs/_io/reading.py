"""From a path, a pattern, `-` or an open file to its bytes, decompressed."""

import codecs
import gzip
import io
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from tfconfig_msgs._io.checksum import starts_as_records
from tfconfig_msgs._io.compression import ZLIB_PROOF, compression_by_mark, inflated, is_zlib
from tfconfig_msgs._io.errors import BadCompression, DecodeError, UnknownContent
from tfconfig_msgs._io.limits import is_too_large, require_size
from tfconfig_msgs._io.paths import STANDARD, File, label, refuse_folder
from tfconfig_msgs._io.patterns import one_file

CHUNK = 1 << 16
_HEAD = 12  # That of a record. No more is read to tell a plain file.
_LARGEST_READ = 1 << 24  # A size that a file states is no reason to allocate as much.
_KEPT_UNMEASURED = 1 << 27
_LFS_POINTER = b"version https://git-lfs"
_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


class Contents:
    """The bytes of a file after decompression. Damage is raised only where reading reaches it."""

    def __init__(self, file: Any, name: str, is_lent: bool, of_records: bool) -> None:
        self.name, self._file = name, file
        self.status = None  # Known only of a regular file that was opened here.
        if not is_lent and isinstance(file, io.FileIO):
            status = os.fstat(file.fileno())
            self.status = status if stat.S_ISREG(status.st_mode) else None
        self._next = _reader_of(file)
        self._peeked = b""
        self._error: BadCompression | None = None
        self.compression = compression_by_mark(self.peek(_HEAD))
        if self.compression == "zlib" and not is_zlib(self.peek(ZLIB_PROOF), of_records):
            self.compression = None
        # Whoever lent the file may read on from where we stop.
        self.may_read_ahead = not is_lent or self.compression is not None
        if self.compression:
            pieces = filter(None, inflated(_chunks(self._next, self._peeked), self.compression))
            self._next, self._peeked = lambda _: next(pieces, b""), b""

    @property
    def size(self) -> int | None:
        """That of the file, if the file is what is read."""
        return self.status.st_size if self.status and not self.compression else None

    def peek(self, size: int) -> bytes:
        """The next bytes, which stay unread. They are fewer at the end, and before damage."""
        with suppress(BadCompression):
            while len(self._peeked) < size and (more := self._more(size - len(self._peeked))):
                self._peeked += more
        return self._peeked[:size]

    def chunk(self, size: int = CHUNK) -> bytes:
        """The bytes that are at hand, about so many. A pipe is not waited for to fill them."""
        data, self._peeked = self._peeked, b""
        return data or self._more(size)

    def read(self, size: int) -> bytes:
        """So many bytes, or fewer at the end."""
        data = self.chunk(min(size, _LARGEST_READ)) if size else b""
        if len(data) == size:
            return data
        if 0 < len(data) < size:
            gathered = io.BytesIO()
            while data and gathered.write(data) and gathered.tell() < size:
                data = self._more(min(size - gathered.tell(), _LARGEST_READ))
            data = gathered.getvalue()
        self.unread(data[size:])
        return data[:size]

    def unread(self, data: bytes) -> None:
        self._peeked = data + self._peeked

    def hand_back(self, size: int) -> None:
        """Moves a lent file back by so many bytes, for its owner's next read."""
        if not self.may_read_ahead:
            with suppress(OSError, AttributeError):  # A pipe cannot.
                self._file.seek(-size, io.SEEK_CUR)

    def message_bytes(self) -> bytes:
        """All that is left, which must be within the limit for a message."""
        refuse_records(self.peek(_HEAD))
        require_size(self.size or 0)
        data = io.BytesIO()
        for chunk in iter(lambda: self.chunk(16 * CHUNK), b""):
            if data.tell() < _KEPT_UNMEASURED <= data.tell() + len(chunk):
                self._refuse_a_bomb()
            data.write(chunk)
            require_size(data.tell())
        return data.getvalue()

    def _more(self, size: int) -> bytes:
        if self._error:
            raise self._error
        try:
            return self._next(size)
        except BadCompression as error:
            self._error = error
            raise

    def _refuse_a_bomb(self) -> None:
        """A file that inflates fast enough to pass the limit is measured before it is held."""
        if not self.compression or not self.status:
            return
        position = self._file.tell()
        used = max(position - CHUNK, 1)  # The last chunk may not be inflated yet.
        if is_too_large(_KEPT_UNMEASURED * self.status.st_size // used):
            self._file.seek(0)
            size = 0
            for piece in inflated(_chunks(self._file.read), self.compression):
                require_size(size := size + len(piece))
            self._file.seek(position)


@contextmanager
def opened(file: File | IO[str], *, of_records: bool = False) -> Iterator[Contents]:
    """A pattern must match one file. An open file stays open. Errors get no name here."""
    with ExitStack() as stack:
        name, is_lent = label(file), not isinstance(file, str | os.PathLike)
        if file == STANDARD:
            stream: Any = sys.stdin.buffer
        elif isinstance(file, str | os.PathLike):
            refuse_folder(name := one_file(file))
            stream = stack.enter_context(Path(name).open("rb", buffering=0))
        elif hasattr(file, "read"):
            stream = file
        else:
            raise TypeError(f"expected a path or an open file, got {type(file).__name__}")
        contents = Contents(stream, name, is_lent, of_records)
        if not starts_as_records(contents.peek(_HEAD)):
            refuse_stand_ins(contents.peek(len(_LFS_POINTER)))
        yield contents


def refuse_stand_ins(head: bytes) -> None:
    """Names the two kinds of text that are often found in the place of a file's contents."""
    refuse_lfs_pointer(head)
    if head.startswith(_UTF_16):  # No message starts so.
        raise DecodeError("this is UTF-16, not UTF-8 text; save it as UTF-8")


def refuse_lfs_pointer(head: bytes) -> None:
    if head.startswith(_LFS_POINTER):
        problem = "this is a Git LFS pointer, not the file itself; run `git lfs pull`"
        raise DecodeError(problem) from None


def refuse_records(head: bytes) -> None:
    if starts_as_records(head):
        raise UnknownContent(
            "this is a record file, not one message; `records.read` reads it, and "
            "`tfmsgs inspect` shows it"
        )


def _reader_of(file: IO[Any]) -> Callable[[int], bytes]:
    if isinstance(file, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # Raised if reading has already begun.
            file.reconfigure(errors="surrogateescape")
    if type(file) is io.FileIO:
        return file.read
    # `read1` gives what a pipe has, without waiting for the whole size.
    read = file.read1 if isinstance(file, io.BufferedReader | gzip.GzipFile) else file.read

    def read_bytes(size: int) -> bytes:
        try:
            data = read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:  # Those of a lent `GzipFile`.
            is_cut = isinstance(error, EOFError)
            raise BadCompression(f"the compressed data is damaged: {error}", is_cut) from None
        return data.encode(errors="surrogateescape") if isinstance(data, str) else data

    return read_bytes


def _chunks(read: Callable[[int], bytes], first: bytes = b"") -> Iterator[bytes]:
    return chain([first], iter(lambda: read(CHUNK), b""))
