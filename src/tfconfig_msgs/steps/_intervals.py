"""Sets of time: their union, and how much of a stretch they cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate, chain
from operator import itemgetter

from tfconfig_msgs.steps._model import DURATION, START, RawEvent

Interval = tuple[int, int]  # Its start and its end.


def merged(events: Iterable[tuple[int, ...] | RawEvent], gap: int = 0) -> list[tuple[int, int]]:
    """Merges events, sorted by start, into (start, end) intervals. A pause over `gap` ends one."""
    intervals = []
    iterator = iter(events)
    first = next(iterator, None)
    if first is None:
        return []
    start, end = first[START], first[START] + first[DURATION]
    for event in iterator:
        time = event[START]
        if time - end > gap:
            intervals.append((start, end))
            start = time
        if (finish := time + event[DURATION]) > end:
            end = finish
    return [*intervals, (start, end)]


def in_order(tracks: list[list[RawEvent]]) -> list[RawEvent]:
    if len(tracks) == 1:
        return tracks[0]
    return sorted(chain(*tracks), key=itemgetter(START))


def union(*lists: list[Interval]) -> list[Interval]:
    return merged((start, end - start) for start, end in sorted(chain(*lists)))


def intersection(first: list[Interval], second: list[Interval]) -> list[Interval]:
    """Both are sorted, and neither has overlaps."""
    found = []
    starts, ends = [start for start, _ in first], [end for _, end in first]
    for start, end in second:
        if inside := first[bisect_right(ends, start) : bisect_left(starts, end)]:
            inside[0] = max(inside[0][0], start), inside[0][1]
            inside[-1] = inside[-1][0], min(inside[-1][1], end)
            found += inside
    return found


class Coverage:
    """The union of events that are sorted by start."""

    def __init__(self, events: Iterable[tuple[int, ...] | RawEvent]) -> None:
        self._intervals = merged(events)
        self._starts = [start for start, _ in self._intervals]
        self._totals = list(accumulate(end - start for start, end in self._intervals))

    @classmethod
    def of(cls, intervals: list[Interval]) -> "Coverage":
        return cls((start, end - start) for start, end in intervals)

    def __bool__(self) -> bool:
        return bool(self._intervals)

    def between(self, start: int, end: int) -> int:
        index = bisect_right(self._starts, end) - 1
        if index < 0:
            return 0
        first, last = self._intervals[index]
        if first > start:
            return self._until(end) - self._until(start)
        return min(end, last) - start if start < last else 0  # No other interval is in reach.

    def encloses(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, start) - 1
        if index < 0:
            return False
        _, last = self._intervals[index]
        return start < last and end <= last

    def _until(self, time: int) -> int:
        index = bisect_right(self._starts, time) - 1
        if index < 0:
            return 0
        _, end = self._intervals[index]
        return self._totals[index] - max(end - time, 0)
