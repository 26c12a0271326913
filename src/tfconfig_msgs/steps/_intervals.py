"""Sets of time: their union, and how much of a stretch they cover."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, compress, islice
from operator import add, gt, itemgetter, sub

from tfconfig_msgs.steps._model import DURATION, START, RawEvent

Interval = tuple[int, int]  # The start and the end.
Timed = tuple[int, ...] | RawEvent  # Any tuple that begins with a start and a duration.
_START, _END = itemgetter(0), itemgetter(1)
_CACHED = 1024  # Events read at a time: so few are still in the CPU's cache for the second pass.
_EARLIEST, _LATEST = -(2**127), 2**127


def merged(events: Iterable[Timed], gap: int = 0) -> list[Interval]:
    """Merges events, sorted by start, into (start, end) intervals. Pauses up to `gap` merge."""
    intervals = []
    iterator = iter(events)
    first = next(iterator, None)
    if first is None:
        return []
    start, end = first[START], first[START] + first[DURATION]
    for event in iterator:
        time = event[START]
        if time > end and (not gap or time - end > gap):
            intervals.append((start, end))
            start = time
        if (finish := time + event[DURATION]) > end:
            end = finish
    intervals.append((start, end))
    return intervals


def in_order(tracks: list[list[RawEvent]]) -> list[RawEvent]:
    if len(tracks) == 1:
        return tracks[0]
    return sorted(chain(*tracks), key=itemgetter(START))


def covered(events: Iterable[RawEvent], until: int = _LATEST) -> int:
    """The time that events, sorted by start, cover before `until`."""
    total, reach = 0, _EARLIEST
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
    """The union of sorted lists without overlaps. A far longer list is copied in slices."""
    *others, longest = sorted(lists, key=len)
    if not any(others):
        return longest
    if 16 * sum(map(len, others)) > len(longest):
        return _joined(list(map(_START, chain(*lists))), list(map(_END, chain(*lists))))
    found: list[Interval] = []
    position = 0
    for start, end in sorted(chain(*others)):
        first = bisect_left(longest, start, position, key=_END)
        last = bisect_right(longest, end, first, key=_START)
        found += longest[position:first]
        if first < last:
            start, end = min(start, longest[first][0]), max(end, longest[last - 1][1])
        if found and start <= found[-1][1]:
            earlier = found.pop()
            start, end = earlier[0], max(end, earlier[1])
        found.append((start, end))
        position = last
    return found + longest[position:]


def covered_by(lists: Iterable[Sequence[Timed]], more: Sequence[Interval] = ()) -> list[Interval]:
    """As `merged`, for events in any order, and with `more` intervals."""
    starts, ends = list(map(_START, more)), list(map(_END, more))
    for events in lists:
        for first in range(0, len(events), _CACHED):
            some = events[first : first + _CACHED]
            starts += (some_starts := list(map(_START, some)))
            ends += map(add, some_starts, map(itemgetter(DURATION), some))
    return _joined(starts, ends)


def _joined(starts: list[int], ends: list[int]) -> list[Interval]:
    """Merges intervals from loose starts and ends: a pause is where as many ended as began."""
    starts.sort()
    ends.sort()
    pauses = list(map(gt, islice(starts, 1, None), ends))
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
        self._intervals = intervals
        self._starts, ends = list(map(_START, intervals)), map(_END, intervals)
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
