"""Writes to a path, `-` or an open file. A failed write costs no file, and leaves no data."""

import gzip
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any, cast

from tfconfig_msgs._io.paths import STANDARD, File, label, local, open_descriptor, refuse_folder

# No message, record file or compressed stream starts so.
_UNFINISHED = b"\xff\x00an unfinished write\n"
_DESCRIPTORS = Path("/proc/self/fd")


def wants_gzip(file: File) -> bool:
    """An open file gets what is written as it is, as it may well compress by itself."""
    return isinstance(file, str | os.PathLike) and Path(file).suffix.lower() == ".gz"


@contextmanager
def writing(file: File) -> Iterator[IO[bytes]]:
    """As `replacing`, but `.gz` is compressed, and each OSError of the block is this file's."""
    with errors_named(file), ExitStack() as stack:
        stream = stack.enter_context(replacing(file))
        if wants_gzip(file):
            # No name and no time, so that equal contents give equal files.
            zipped = gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0)
            stream = cast(IO[bytes], stack.enter_context(zipped))
        yield stream


@contextmanager
def replacing(file: File) -> Iterator[IO[bytes]]:
    """A stream that replaces a path only if the block ends well. An open file stays open."""
    with ExitStack() as stack:
        with errors_named(file):
            stream = stack.enter_context(_destination(file))
        yield stream
        with errors_named(file):
            stack.close()


@contextmanager
def errors_named(file: File) -> Iterator[None]:
    """An error would otherwise name a temporary file, or none."""
    try:
        yield
    except OSError as error:
        if file == STANDARD or not isinstance(file, str | os.PathLike):
            raise
        raise OSError(error.errno, error.strerror, label(file)) from None


def _destination(file: File) -> AbstractContextManager[IO[bytes]]:
    if file == STANDARD:
        sys.stdout.flush()
        return nullcontext(sys.stdout.buffer)
    if not isinstance(file, str | os.PathLike):
        if isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
            raise TypeError(
                f'expected a path or a file opened with "wb", got {type(file).__name__}'
            )
        return nullcontext(cast(IO[bytes], file))
    refuse_folder(file)
    path = Path(local(file))
    if descriptor := open_descriptor(path):
        process, number = descriptor
        if process == os.getpid():
            # Not by name: that would start at the beginning of a file that the shell has opened.
            return open(number, "wb", closefd=False)
        return path.open("ab")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        # A pipe or a device is not ours to replace; a read-only file fails here.
        return path.open("wb")
    return _through_a_temporary(Path(os.path.realpath(path)))


@contextmanager
def _through_a_temporary(target: Path) -> Iterator[IO[bytes]]:
    """A killed process cannot clean up, and TensorFlow's patterns match hidden files too.

    So the temporary has no name while it is written. Where the system cannot do that, it has no
    valid start.
    """
    temporary = target.with_name(f".{os.urandom(16).hex()}.tmp")
    nameless = _nameless_file(target.parent)
    raw = (
        _StartWrittenLast(temporary, "xb")
        if nameless is None
        else _StartWrittenLast(nameless, "wb")
    )
    try:
        with io.BufferedWriter(raw, 1 << 16) as stream:
            name = temporary if nameless is None else _DESCRIPTORS / str(nameless)
            if target.exists():
                _copy_permissions(target.stat(), name)
            yield stream
            stream.flush()
            raw.finish()
            if nameless is not None:
                # Only with a descriptor of a folder, here unused, does `link` follow the name.
                os.link(name, temporary, src_dir_fd=nameless)
        _replace(target, temporary)
    finally:
        temporary.unlink(missing_ok=True)


def _replace(target: Path, temporary: Path) -> None:
    try:
        temporary.replace(target)
    except PermissionError as error:
        if os.name == "nt":
            error.strerror = "Windows does not replace a file that is open; close it, and try again"
        raise


def _nameless_file(folder: Path) -> int | None:
    with suppress(OSError):
        if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


class _StartWrittenLast(io.FileIO):
    _start = b""

    def write(self, data: Any) -> int:
        held = len(self._start)
        if held == len(_UNFINISHED):
            return super().write(data)
        written = super().write(_UNFINISHED[held : held + len(data)])
        self._start += data[:written]
        return written

    def finish(self) -> None:
        os.fsync(self.fileno())  # The slow part, during which the start is still invalid.
        self.seek(0)
        super().write(self._start)
        os.fsync(self.fileno())


def _copy_permissions(old: os.stat_result, new: Path) -> None:
    if hasattr(os, "chown"):
        # Apart, as only root may change the owner, while any member may choose the group.
        with suppress(OSError):
            os.chown(new, -1, old.st_gid)
        with suppress(OSError):
            os.chown(new, old.st_uid, -1)
    new.chmod(stat.S_IMODE(old.st_mode))
