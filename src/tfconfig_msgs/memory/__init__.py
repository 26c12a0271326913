"""From a profile or a log to the peak, who held it, what grows, and why memory ran out."""

import warnings
from collections.abc import Iterator

from tfconfig_msgs._io import FormatWarning, label, naming, opened
from tfconfig_msgs.memory._analysis import analyzed
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._oom.failures import Failure
from tfconfig_msgs.memory._records import MAX_WARNINGS, Record, records
from tfconfig_msgs.memory._results import Allocator, Buffer, Growth, Profile

__all__ = [
    "Allocator",
    "Buffer",
    "Failure",
    "Growth",
    "Profile",
    "Record",
    "failures",
    "profile",
    "read",
]


def read(path: Source) -> Iterator[Record]:
    """Streams the records of a log: a path or an open file, compressed or not.

    Each of the first 20 cut or damaged records gives a `FormatWarning` with its line, and a last
    warning counts the rest.
    """
    bad_records = 0

    def warn(line: int, problem: str) -> None:
        nonlocal bad_records
        bad_records += 1
        if bad_records <= MAX_WARNINGS:
            warnings.warn(f"line {line}: {problem}", FormatWarning, stacklevel=4)

    with naming(label(path)), opened(path) as contents:
        yield from records(contents, warn)
    if bad_records > MAX_WARNINGS:
        rest = bad_records - MAX_WARNINGS
        warnings.warn(f"{rest} more records are bad", FormatWarning, stacklevel=2)


def profile(path: Source) -> Profile:
    """Each allocator's peak, buffers and growth, from a profile, its log folder, or a memory log.

    A file is a path or open, and compressed or not. Raises ValueError if it shows no allocation.
    """
    with analyzed(path) as analysis:
        if analysis.emptiness:
            hint = "; memory.failures reads its out-of-memory text" if analysis.failures else ""
            raise ValueError(analysis.emptiness + hint)
        return analysis.profile


def failures(path: Source) -> list[Failure]:
    """Each failed allocation in a log, a pasted out-of-memory dump or an exception's text."""
    with analyzed(path) as analysis:
        return analysis.failures
