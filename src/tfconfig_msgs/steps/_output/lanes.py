"""Spreads events over lanes, as a viewer cannot draw two crossing events in one lane."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Final

from tfconfig_msgs.steps._model import DURATION, INPUTS, START, THREAD, RawEvent

Lane = tuple[str, int]  # The thread, and a number from 0.
_END: Final = 0  # The index of the end in a busy lane's (end, lane).
_MOST_NESTING_LANES = 8


def flat_lanes(events: Iterable[RawEvent]) -> list[Lane]:
    """Each event's lane: the first free lane of its thread. Events come in order of start."""
    # For each thread, two heaps: the free lanes, and the busy ones.
    heaps: defaultdict[str, tuple[list[Lane], list[tuple[int, Lane]]]]
    heaps = defaultdict(lambda: ([], []))
    lanes = []
    for event in events:
        start = event[START]
        free, busy = heaps[event[THREAD]]
        while busy and busy[0][_END] <= start:
            _, lane = heappop(busy)
            heappush(free, lane)
        lane = heappop(free) if free else (event[THREAD], len(busy))
        # An event without duration takes a nanosecond, or an arrow to it could match two slices.
        heappush(busy, (start + (event[DURATION] or 1), lane))
        lanes.append(lane)
    return lanes


def nesting_lanes(events: list[RawEvent]) -> list[int]:
    """For one thread's events, outer ones first, the first lane in which each fits or nests.

    Nothing nests in a launch or its device work: a viewer gives an arrow to the innermost slice.
    """
    open_ends: list[list[int]] = [[] for _ in range(_MOST_NESTING_LANES)]
    closed_until = [float("-inf")] * _MOST_NESTING_LANES
    numbers: list[int] = []
    crossing = []  # The positions of events that fit no lane. Trying more would be quadratic.
    for position, event in enumerate(events):
        start = event[START]
        end = start + event[DURATION]
        for number, ends in enumerate(open_ends):
            while ends and ends[-1] <= start:
                ends.pop()
            if start >= closed_until[number] and (not ends or end <= ends[-1]):
                ends.append(end)
                if event[INPUTS]:
                    closed_until[number] = max(end, start + 1)
                numbers.append(number)
                break
        else:
            numbers.append(0)
            crossing.append(position)
    for position, (_, number) in zip(
        crossing, flat_lanes(events[p] for p in crossing), strict=True
    ):
        numbers[position] = _MOST_NESTING_LANES + number
    return numbers
