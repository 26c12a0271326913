"""From the `__LOG_MEMORY__` lines of a TensorFlow log to the peak, and who held it."""

import warnings
from collections.abc import Iterator

from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec import FormatWarning
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._profiler import Profiler
from tfconfig_msgs.memory._records import MAX_WARNINGS, Record, records
from tfconfig_msgs.memory._results import Allocator, Buffer, Profile

__all__ = ["Allocator", "Buffer", "Profile", "Record", "profile", "read"]


def read(path: Source) -> Iterator[Record]:
    """Streams the records of a log: a path or an open file, gzipped or not.

    Each of the first 20 cut or damaged records gives a `FormatWarning` with its line, and a last
    warning counts the rest.
    """
    bad_records = 0

    def warn(line: int, problem: str) -> None:
        nonlocal bad_records
        bad_records += 1
        if bad_records <= MAX_WARNINGS:
            warnings.warn(f"line {line}: {problem}", FormatWarning, stacklevel=4)

    yield from records(path, warn)
    if bad_records > MAX_WARNINGS:
        rest = bad_records - MAX_WARNINGS
        warnings.warn(f"{rest} more records are bad", FormatWarning, stacklevel=2)


def profile(path: Source) -> Profile:
    """Each allocator's peak and live buffers, from a path or an open file, gzipped or not.

    Raises ValueError if the log has no records at all.
    """
    return Profiler().profile(path, ignore_progress)
