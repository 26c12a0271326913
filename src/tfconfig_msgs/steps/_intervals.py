"""Sets of time: their union, and how much of a stretch they cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate, chain
from operator import itemgetter, sub

from tfconfig_msgs.steps._model import DURATION, START, RawEvent

Interval = tuple[int, int]  # Its start and its end.
_EARLIEST = -(2**127)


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


def covered(events: Iterable[RawEvent], until: float) -> int:
    """The time that events, sorted by start, cover before `until`."""
    total, reach = 0, _EARLIEST
    for event in events:
        start = event[START]
        if (end := start + event[DURATION]) > reach:
            if start > reach:
                reach = start
            if end > until:
                return total + max(int(until) - reach, 0)
            total += end - reach
            reach = end
    return total


def union(*lists: list[Interval]) -> list[Interval]:
    """Each is sorted, without overlaps. One that is far the longest is copied in slices."""
    *others, longest = sorted(lists, key=len)
    if not any(others):
        return longest
    if 8 * sum(map(len, others)) > len(longest):
        return merged((start, end - start) for start, end in sorted(chain(*lists)))
    starts, ends = _bounds(longest)
    found: list[Interval] = []
    position = 0
    for start, end in sorted(chain(*others)):
        first, last = bisect_left(ends, start, position), bisect_right(starts, end, position)
        found += longest[position:first]
        if first < last:
            start, end = min(start, starts[first]), max(end, ends[last - 1])
        if found and start <= found[-1][1]:
            earlier = found.pop()
            start, end = earlier[0], max(end, earlier[1])
        found.append((start, end))
        position = last
    return found + longest[position:]


def _bounds(intervals: list[Interval]) -> tuple[list[int], list[int]]:
    return list(map(itemgetter(0), intervals)), list(map(itemgetter(1), intervals))


def intersection(first: list[Interval], second: list[Interval]) -> list[Interval]:
    """Both are sorted, and neither has overlaps."""
    found = []
    starts, ends = _bounds(first)
    for start, end in second:
        if inside := first[bisect_right(ends, start) : bisect_left(starts, end)]:
            inside[0] = max(inside[0][0], start), inside[0][1]
            inside[-1] = inside[-1][0], min(inside[-1][1], end)
            found += inside
    return found


class Coverage:
    """Of intervals that are sorted, and without overlaps."""

    def __init__(self, intervals: list[Interval]) -> None:
        self._intervals = intervals
        self._starts, ends = _bounds(intervals)
        self._totals: list[int] = list(accumulate(map(sub, ends, self._starts)))

    def __bool__(self) -> bool:
        return bool(self._intervals)

    def between(self, start: int, end: int) -> int:
        index = bisect_right(self._starts, end) - 1
        if index < 0:
            return 0
        first, last = self._intervals[index]
        if first > start:
            return self.until(end) - self.until(start)
        # No other interval is in reach.
        return (end if end < last else last) - start if start < last else 0

    def encloses(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, start) - 1
        if index < 0:
            return False
        _, last = self._intervals[index]
        return start < last and end <= last

    def until(self, time: int) -> int:
        index = bisect_right(self._starts, time) - 1
        if index < 0:
            return 0
        _, end = self._intervals[index]
        return self._totals[index] - (end - time if end > time else 0)
