"""Opens files for the tools: gzip both ways, and writes that cannot cost an existing file."""

import gzip
import io
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

PathLike = str | os.PathLike[str]
DAMAGED_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)

_DESCRIPTOR = re.compile(
    r"(?:/dev|/proc/(?P<process>[0-9]+)(?:/task/[0-9]+)?)/fd/(?P<number>[0-9]{1,9})"
)
_MOST_LINKS = 40  # As many as Linux follows.


def unzipped(stream: IO[bytes]) -> IO[bytes]:
    """The contents, decompressed if they are gzip. No message or log starts as gzip does."""
    if peeked(stream, 2) != b"\x1f\x8b":
        return stream
    return cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))


def peeked(stream: IO[bytes], size: int) -> bytes:
    """Up to so many of the next bytes, which stay unread. None of a stream that cannot do that."""
    if hasattr(stream, "peek"):
        return bytes(stream.peek(size)[:size])
    if not stream.seekable() or isinstance(stream, io.TextIOBase):
        return b""
    position, head = stream.tell(), stream.read(size)
    stream.seek(position)
    return head


def open_descriptor(path: PathLike) -> tuple[int, int] | None:
    """The process and the descriptor that a name such as /dev/stdout or /dev/fd/3 stands for."""
    link = Path(path)
    for _ in range(_MOST_LINKS):
        link = Path(os.path.realpath(link.parent), link.name)
        if match := _DESCRIPTOR.fullmatch(str(link)):
            return int(match["process"] or os.getpid()), int(match["number"])
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def is_same_file(one: PathLike | int, other: PathLike | int) -> bool:
    """True if two names or descriptors lead to one regular file."""
    try:
        first, second = os.stat(one), os.stat(other)  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISREG(first.st_mode) and os.path.samestat(first, second)


def would_replace_contents(path: PathLike) -> bool:
    """True if writing to that name replaces a file that is not empty."""
    file = Path(path)
    return open_descriptor(path) is None and file.is_file() and file.stat().st_size > 0


@contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """As `replacing`, but `.gz` is compressed, and each OSError of the block is this file's."""
    with errors_named(path), ExitStack() as stack:
        stream = stack.enter_context(replacing(path))
        if Path(path).suffix.lower() == ".gz":
            # No name and no time, so that equal contents give equal files.
            zipped = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            stream = cast(IO[bytes], stack.enter_context(zipped))
        yield stream


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream that replaces `path` only if the block ends well."""
    with ExitStack() as stack:
        with errors_named(path):
            stream = stack.enter_context(_destination(Path(path)))
        yield stream
        with errors_named(path):
            stack.close()


@contextmanager
def errors_named(path: PathLike) -> Iterator[None]:
    """An error would otherwise name a temporary file, or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


def _destination(path: Path) -> AbstractContextManager[IO[bytes]]:
    if descriptor := open_descriptor(path):
        process, number = descriptor
        if process == os.getpid():
            # Not by name: that would start at the beginning of a file that the shell has opened.
            return open(number, "wb", closefd=False)
        return path.open("ab")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        # A pipe or a device is not ours to replace; a folder or a read-only file fails here.
        return path.open("wb")
    return _through_a_temporary(Path(os.path.realpath(path)))


@contextmanager
def _through_a_temporary(target: Path) -> Iterator[IO[bytes]]:
    temporary = target.with_name(f".{os.urandom(16).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                _copy_permissions(target.stat(), temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _copy_permissions(old: os.stat_result, new: Path) -> None:
    if hasattr(os, "chown"):
        # Apart, as only root may change the owner, while any member may choose the group.
        with suppress(OSError):
            os.chown(new, -1, old.st_gid)
        with suppress(OSError):
            os.chown(new, old.st_uid, -1)
    new.chmod(stat.S_IMODE(old.st_mode))
