"""What a path stands for: a file, a folder, a standard stream or an open descriptor."""

import errno
import io
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]
File = PathLike | IO[bytes] | io.IOBase
STANDARD = "-"

# `Path` makes one slash of the two, and then only a known scheme tells a URL from a folder.
_URL = re.compile(r"[a-z][a-z0-9+.-]+://|(?:gs|s3|hdfs|https?|az|abfss?):[/\\]", re.IGNORECASE)
_DESCRIPTOR = re.compile(
    r"(?:/dev|/proc/(?P<process>[0-9]+)(?:/task/[0-9]+)?)/fd/(?P<number>[0-9]{1,9})"
)
_MOST_LINKS = 40  # As many as Linux follows.


def local(path: PathLike) -> str:
    """The path as text. Refuses a URL."""
    text = os.fspath(path)
    if _URL.match(text):
        raise ValueError(
            f"{text}: URLs are not opened; pass an open file, such as fsspec's, or pipe the "
            "contents to the command"
        )
    return text


def label(file: object) -> str:
    """What an error calls an input. Empty for an open file that has no name."""
    if file == STANDARD:
        return "standard input"
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", "")
    return os.fspath(name) if isinstance(name, str | os.PathLike) else ""


def is_folder(file: object) -> bool:
    # An empty name would be the current folder.
    is_path = isinstance(file, str | os.PathLike) and file not in (STANDARD, "")
    return is_path and Path(local(label(file))).is_dir()


def refuse_folder(path: PathLike) -> None:
    """Windows would say that permission is denied."""
    if is_folder(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))


def walk(folder: PathLike, with_hidden: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Each folder at any depth, with its files. Links lead in only once."""
    entered = set()
    os.scandir(folder).close()  # os.walk would pass over a folder that cannot be read.
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        shown = [name for name in folders if with_hidden or name[0] != "."]
        # Links come last, so that a folder goes by its own name.
        folders[:] = sorted(shown, key=lambda name: (Path(parent, name).is_symlink(), name))
        yield parent, [name for name in names if with_hidden or name[0] != "."]


def files_below(folder: PathLike, with_hidden: bool = False) -> list[Path]:
    return [Path(parent, name) for parent, names in walk(folder, with_hidden) for name in names]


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
    is_replaced = path != STANDARD and open_descriptor(path) is None
    return is_replaced and file.is_file() and file.stat().st_size > 0
