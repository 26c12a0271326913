"""Splits a log of any size into lines, holding no more of a line than a record may need."""

from collections.abc import Callable, Iterator
from typing import IO

from tfconfig_msgs._io import BadCompression, Contents, File
from tfconfig_msgs._support.progress import Advance

Source = File | IO[str]
OnError = Callable[[int, str], None]  # Takes a line's number, and what is wrong with it.

LABEL = b"__LOG_MEMORY__"
MAX_RECORD = 1 << 20
MAX_PREFIX = 512
TOO_LONG = "the record is longer than 1 MiB, which is the limit"
_CHUNK = 1 << 17


def line_batches(
    contents: Contents, on_error: OnError, advance: Advance
) -> Iterator[tuple[int, list[bytes]]]:
    """Lists of lines, each with the number of its first line. Progress is in bytes."""
    number, partial, skipping = 1, b"", False
    while True:
        try:
            data = contents.chunk(_CHUNK)
        except BadCompression as error:
            on_error(number, f"the log ends here, as {error}")
            return
        if not data:
            break
        advance(len(data))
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
