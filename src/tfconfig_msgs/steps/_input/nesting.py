"""Self time: an event's duration, less that of the work nested in it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import compress
from operator import add, eq, itemgetter, lt

from tfconfig_msgs.steps._model import DURATION, SELF, START, RawEvent


def subtract_nested(events: list[RawEvent]) -> None:
    """Sorts one thread's events, and takes each event's time off the nearest event around it."""
    events.sort(key=itemgetter(START))
    starts = list(map(itemgetter(START), events))
    ends = map(add, starts, map(itemgetter(DURATION), events))
    if all(map(lt, ends, starts[1:])):  # No event is nested, as on most threads.
        return
    # Of two events that start together, the outer comes first.
    for start in set(compress(starts, map(eq, starts, starts[1:]))):
        together = slice(bisect_left(starts, start), bisect_right(starts, start))
        events[together] = sorted(events[together], key=itemgetter(DURATION), reverse=True)
    nested: defaultdict[int, int] = defaultdict(int)
    enclosing: list[tuple[int, int]] = []  # The end and the position of each open event.
    for position, event in enumerate(events):
        start = event[START]
        end = start + event[DURATION]
        while enclosing:
            outer_end, outer = enclosing[-1]
            if start < outer_end and end <= outer_end:
                nested[outer] += event[SELF]
                break
            enclosing.pop()  # The outer event has ended, or the two events cross.
        enclosing.append((end, position))
    for position, time in nested.items():
        events[position] = with_self_time(events[position], events[position][SELF] - time)


def with_self_time(event: RawEvent, time: int) -> RawEvent:
    start, duration, _, node, op, inputs, thread, detail = event
    return start, duration, max(time, 0), node, op, inputs, thread, detail
