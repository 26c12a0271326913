"""From the `__LOG_MEMORY__` lines of a TensorFlow log to the peak, and who held it."""

import warnings
from collections.abc import Iterator

from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec import FormatWarning
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._profiler import Profiler
from tfconfig_msgs.memory._records import BAD_LINES_KEPT, Record, records
from tfconfig_msgs.memory._results import Allocator, Buffer, Profile

__all__ = ["Allocator", "Buffer", "Profile", "Record", "profile", "read"]


def read(path: Source) -> Iterator[Record]:
    """Streams the records of a log: a path or an open file, gzipped or not.

    Each of the first 20 cut or damaged records gives a `FormatWarning` with its line, and a last
    warning counts the rest.
    """
    bad = 0

    def complain(line: int, problem: str) -> None:
        nonlocal bad
        bad += 1
        if bad <= BAD_LINES_KEPT:
            warnings.warn(f"line {line}: {problem}", FormatWarning, stacklevel=4)

    yield from records(path, complain)
    if bad > BAD_LINES_KEPT:
        warnings.warn(f"{bad - BAD_LINES_KEPT} more records are bad", FormatWarning, stacklevel=2)


def profile(path: Source) -> Profile:
    """Each allocator's peak and live buffers, from a path or an open file, gzipped or not.

    Raises ValueError if the log has no records at all.
    """
    return Profiler().profile(path, ignore_progress)
