"""Splits a log of any size into lines, holding no more of a line than a record may need."""

import codecs
import gzip
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from tfconfig_msgs._support.files import DAMAGED_GZIP, PathLike, unzipped
from tfconfig_msgs._support.progress import Advance

Source = PathLike | IO[bytes] | IO[str]
OnError = Callable[[int, str], None]  # Takes a line's number, and what is wrong with it.

LABEL = b"__LOG_MEMORY__"
MAX_RECORD = 1 << 20
MAX_PREFIX = 512
TOO_LONG = "the record is longer than 1 MiB, which is the limit"
_CHUNK = 1 << 17
_UTF_16 = codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    """The contents, unzipped. Those of a text file are `str`."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            yield unzipped(file)
        return
    if isinstance(source, io.TextIOWrapper):
        with suppress(io.UnsupportedOperation):  # Raised if reading has already begun.
            source.reconfigure(errors="surrogateescape")
    stream = cast(IO[bytes], source)
    yield stream if isinstance(source, gzip.GzipFile) else unzipped(stream)


def line_batches(
    source: Source, on_error: OnError, advance: Advance
) -> Iterator[tuple[int, list[bytes]]]:
    """Lists of lines, each with the number of its first. Progress is in bytes."""
    number, partial, skipping = 1, b"", False
    with opened(source) as contents:
        # Unlike `read`, `read1` hands over what precedes the damage in a gzip file.
        read: Callable[[int], bytes | str] = getattr(contents, "read1", contents.read)
        while True:
            try:
                chunk = read(_CHUNK)
            except DAMAGED_GZIP as error:
                on_error(number, f"the gzip data is damaged, so the log ends here: {error}")
                return
            if not chunk:
                break
            advance(len(chunk))
            data = chunk.encode(errors="surrogateescape") if isinstance(chunk, str) else chunk
            if number == 1 and not partial and data.startswith(_UTF_16):
                raise ValueError("the log is in UTF-16, as PowerShell writes it; save it as UTF-8")
            lines = data.split(b"\n")
            lines[0] = b"" if skipping else partial + lines[0]
            partial = lines.pop()
            if lines:
                yield number, lines
                number += len(lines)
                skipping = False
            if len(partial) > MAX_RECORD + MAX_PREFIX:
                # A progress bar can fill megabytes before a record starts on its line.
                partial = _trim_prefix(partial)
                if len(partial) > MAX_RECORD + MAX_PREFIX:
                    on_error(number, TOO_LONG)
                    partial, skipping = b"", True
    yield number, [partial]


def _trim_prefix(partial_line: bytes) -> bytes:
    """Keeps MAX_PREFIX bytes before the label, or before the end if no label has come yet."""
    start = partial_line.find(LABEL)
    if start < 0:
        start = len(partial_line)
    return partial_line[max(start - MAX_PREFIX, 0) :]
