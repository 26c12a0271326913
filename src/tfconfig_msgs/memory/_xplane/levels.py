"""Turns a profile's allocations and frees into the model's events, to the levels that it states."""

from collections.abc import Iterator
from heapq import merge
from itertools import groupby, islice
from operator import itemgetter

from tfconfig_msgs.memory._model.events import ALLOCATE, FREE, RESIZE_OLDER, STEP, Event
from tfconfig_msgs.memory._xplane.changes import Change

_RESERVED = b"(reserved by the runtime)"  # A TPU sets this aside for a program's temporaries.
_RESERVED_ID = -1
_BATCH = 1 << 12
_MOST_TIED = 64


def level_before(change: Change) -> int:
    _, _, level, reserved, size, description = change
    return max(level - size, reserved) if description else level + size


def break_ties(changes: list[Change]) -> None:
    """Orders by their levels the changes to which a coarse clock gave one time."""
    if len(set(map(itemgetter(0), changes))) == len(changes):
        return
    position, level = 0, None
    for tied in [list(group) for _, group in groupby(changes, itemgetter(0))]:
        if level is None:
            ends = {change[2] for change in tied}
            level = next((start for start in map(level_before, tied) if start not in ends), None)
        is_few = len(tied) <= _MOST_TIED
        for index in range(position, position + len(tied)):
            if is_few:
                fitting = (n for n, change in enumerate(tied) if level_before(change) == level)
                changes[index] = tied.pop(next(fitting, 0))
            level, position = changes[index][2], index + 1


def batches(
    histories: list[list[Change]], step_starts: list[int], origin: int
) -> Iterator[list[Event]]:
    """All events by time, in batches. Allocators are numbered in the order given, steps from 1."""
    steps: Iterator[Event] = (
        (STEP, start - origin, None, index + 1, index) for index, start in enumerate(step_starts)
    )
    streams = (_events(changes, number, origin) for number, changes in enumerate(histories))
    in_order = merge(steps, *streams, key=itemgetter(1))
    while batch := list(islice(in_order, _BATCH)):
        yield batch


def _events(changes: list[Change], allocator: int, origin: int) -> Iterator[Event]:
    """One allocator's events. Falls come before rises, so that no false peak appears in between."""
    sizes: dict[int, int] = {}  # The live buffers' bytes, by address.
    reserved = changes[0][3]
    total = level_before(changes[0]) - reserved
    yield RESIZE_OLDER, 0, allocator, 0, total
    if reserved:
        yield _reserving(0, allocator, reserved)
    for time, address, level, now_reserved, size, description in changes:
        time -= origin
        if address in sizes:  # For an allocation too, if the free was lost.
            total -= sizes.pop(address)
            yield FREE, time, allocator, address, None
        size = size if description else 0
        if now_reserved != reserved:
            yield FREE, time, allocator, _RESERVED_ID, None
        if unexplained := level - now_reserved - size - total:
            total += unexplained
            yield RESIZE_OLDER, time, allocator, 0, unexplained
        if now_reserved != reserved and (reserved := now_reserved):
            yield _reserving(time, allocator, reserved)
        if description:
            sizes[address] = size
            total += size
            yield ALLOCATE, time, allocator, address, description


def _reserving(time: int, allocator: int, size: int) -> Event:
    return ALLOCATE, time, allocator, _RESERVED_ID, (size, 0, _RESERVED, None, None, 0)
