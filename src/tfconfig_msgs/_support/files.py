"""Opens files for the tools: gzip both ways, and writes that cannot cost an existing file."""

import gzip
import io
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

PathLike = str | os.PathLike[str]
DAMAGED_GZIP = (gzip.BadGzipFile, EOFError, zlib.error)


def unzipped(stream: IO[bytes]) -> IO[bytes]:
    """The contents, decompressed if they are gzip. No message or log starts as gzip does."""
    if hasattr(stream, "peek"):
        head = stream.peek(2)[:2]
    elif stream.seekable() and not isinstance(stream, io.TextIOBase):
        position, head = stream.tell(), stream.read(2)
        stream.seek(position)
    else:
        return stream
    return (
        cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb")) if head == b"\x1f\x8b" else stream
    )


@contextmanager
def writing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream that replaces `path` only if the block ends well. `.gz` is compressed."""
    try:
        with ExitStack() as stack:
            stream = stack.enter_context(_replacing(Path(path)))
            if Path(path).suffix.lower() == ".gz":
                # No name and no time, so that equal contents give equal files.
                zipped = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
                stream = cast(IO[bytes], stack.enter_context(zipped))
            yield stream
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        # A pipe or a device is not ours to replace; a folder or a read-only file fails here.
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
