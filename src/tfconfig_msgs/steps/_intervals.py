"""Sets of time: their union, and how much of a stretch they cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, compress, islice, repeat
from operator import add, gt, itemgetter, sub
from typing import Any

from tfconfig_msgs.steps._model import DURATION, START, RawEvent

Interval = tuple[int, int]  # The start and the end.
Timed = tuple[Any, ...]  # Any tuple that begins with a start and a duration.
_START, _END = itemgetter(0), itemgetter(1)
_CACHED = 1024  # Events read at a time: so few are still in the CPU's cache for the second pass.
_EARLIEST, _LATEST = -(2**127), 2**127


def merged(*lists: Sequence[Timed], gap: int = 0) -> list[Interval]:
    """The time of events in any order, as sorted, disjoint intervals. Pauses up to `gap` merge."""
    starts: list[int] = []
    ends: list[int] = []
    for events in lists:
        for first in range(0, len(events), _CACHED):
            some = events[first : first + _CACHED]
            starts += (some_starts := list(map(_START, some)))
            ends += map(add, some_starts, map(itemgetter(DURATION), some))
    return _joined(starts, ends, gap)


def ends_of(event: Timed) -> Interval:
    return event[START], event[START] + event[DURATION]


def in_order(tracks: Iterable[list[RawEvent]]) -> list[RawEvent]:
    """The events of sorted lists, as one sorted list."""
    filled = list(filter(None, tracks))
    return filled[0] if len(filled) == 1 else sorted(chain(*filled), key=itemgetter(START))


def covered(events: Iterable[RawEvent], until: int = _LATEST, since: int = _EARLIEST) -> int:
    """The time that events, sorted by start, cover within those bounds."""
    total, reach = 0, since
    for event in events:
        start = event[START]
        if (end := start + event[DURATION]) > reach:
            if start > reach:
                reach = start
            if end > until:
                return total + max(until - reach, 0)
            total += end - reach
            reach = end
    return total


def union(*lists: list[Interval]) -> list[Interval]:
    return _joined(list(map(_START, chain(*lists))), list(map(_END, chain(*lists))), 0)


def _joined(starts: list[int], ends: list[int], gap: int) -> list[Interval]:
    """Merges intervals from loose starts and ends: a pause is where as many ended as began."""
    starts.sort()
    ends.sort()
    reaches = map(add, ends, repeat(gap)) if gap else ends
    pauses = list(map(gt, islice(starts, 1, None), reaches))
    firsts, lasts = compress(starts, chain([True], pauses)), compress(ends, chain(pauses, [True]))
    return list(zip(firsts, lasts, strict=True))


def intersection(first: list[Interval], second: list[Interval]) -> list[Interval]:
    """The time that both lists cover. Each list is sorted, and has no overlaps."""
    found = []
    for start, end in second:
        low, high = bisect_right(first, start, key=_END), bisect_left(first, end, key=_START)
        if inside := first[low:high]:
            inside[0] = max(inside[0][0], start), inside[0][1]
            inside[-1] = inside[-1][0], min(inside[-1][1], end)
            found += inside
    return found


class Coverage:
    """Tells how much of a stretch some intervals cover. The intervals are sorted and disjoint."""

    def __init__(self, intervals: list[Interval]) -> None:
        self._starts: list[int] = list(map(_START, intervals))
        self._ends: list[int] = list(map(_END, intervals))
        self._totals: list[int] = list(accumulate(map(sub, self._ends, self._starts)))

    def __bool__(self) -> bool:
        return bool(self._starts)

    def between(self, start: int, end: int) -> int:
        return self.until(end) - self.until(start)

    def encloses(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, start) - 1
        return index >= 0 and start < self._ends[index] and end <= self._ends[index]

    def until(self, time: int) -> int:
        index = bisect_right(self._starts, time) - 1
        return self._totals[index] - max(self._ends[index] - time, 0) if index >= 0 else 0
