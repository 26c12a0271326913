"""An open file, as each reader gets it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

from tfconfig_msgs._support.files import DAMAGED_GZIP, PathLike, unzipped
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format, read_rest
from tfconfig_msgs.records._internal import HEADER_SIZE
from tfconfig_msgs.steps._model import FileId

STANDARD_INPUT = "-"


@dataclass
class Source:
    """A reader streams what follows `head`, or takes `data`. Both are unzipped."""

    path: PathLike
    id: FileId
    format: Format | None  # That of a RunMetadata or a StepStats, if the user named one.
    head: bytes
    stream: IO[bytes]
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return Path(label(self.path)).name

    @cached_property
    def data(self) -> bytes:
        return read_rest(self.stream, self.head)


def label(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


@contextmanager
def opened(path: PathLike, format: Format | None = None) -> Iterator[Source]:
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as file:
        stream = unzipped(file)
        try:
            head = stream.read(HEADER_SIZE)  # That of a record, which tells an event file.
        except DAMAGED_GZIP as error:
            raise DecodeError(f"the gzip data is damaged: {error}") from None
        yield Source(path, _id(path), format, head, stream)


def _id(path: PathLike) -> FileId:
    if path == STANDARD_INPUT:
        return -1, -1, -1, time.time_ns()  # It never gives the same again.
    status = Path(path).stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
