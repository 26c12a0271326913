"""Tells whether a step's entries were timed by one clock, and lines them up if not."""

from bisect import bisect_right
from operator import itemgetter
from typing import TypeVar, cast

from tfconfig_msgs.steps._intervals import merged
from tfconfig_msgs.steps._model import TIME, RawEvent, Sample

_Timed = TypeVar("_Timed", RawEvent, Sample)  # Both begin with their time.
# No step idles this long, so what lies further apart was timed from different origins.
_LONGEST_GAP = 3600 * 10**9


class Clocks:
    """The groups of events that share a clock."""

    def __init__(self, tracks: list[list[RawEvent]]) -> None:
        groups = merged(*tracks, gap=_LONGEST_GAP)
        self._starts = [start for start, _ in groups]
        self.disagree = len(groups) > 1
        self.origin = self._starts[0]
        self.span = max(end - start for start, end in groups)

    def aligned(self, items: list[_Timed]) -> list[_Timed]:
        """The items, by time, with each group moved to the origin."""
        moved = []
        for time, *rest in items:
            # An allocation's time is in whole microseconds, so it can precede its group a little.
            group = max(bisect_right(self._starts, time + 1000) - 1, 0)
            moved.append(cast(_Timed, (time - self._starts[group] + self.origin, *rest)))
        return sorted(moved, key=itemgetter(TIME))
