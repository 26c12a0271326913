"""Spreads a track's events over lanes in which none overlap."""

from collections import defaultdict
from heapq import heappop, heappush
from typing import Final

from tfconfig_msgs.steps._model import Track

Lane = tuple[int | None, int]  # The real thread, where there is one, and a number from 0.
_END: Final = 0  # Of a busy lane, which is kept as (end, lane).


def lanes_of(track: Track) -> list[Lane]:
    """Each event's lane: the first of its thread that is free."""
    # The executor's thread ids are all 0, or lane numbers that TensorFlow's Timeline left there.
    has_threads = track.kind == "host" or (track.kind == "executor" and bool(track.thread_names))
    # For each thread, two heaps: the free lanes, and the busy ones.
    heaps: defaultdict[int | None, tuple[list[Lane], list[tuple[int, Lane]]]]
    heaps = defaultdict(lambda: ([], []))
    thread, lanes = None, []
    free, busy = heaps[thread]
    for start, duration, _, _, _, position in track.events:
        if has_threads:
            thread = track.entries[position].thread_id
            free, busy = heaps[thread]
        while busy and busy[0][_END] <= start:
            _, lane = heappop(busy)
            heappush(free, lane)
        lane = heappop(free) if free else (thread, len(busy))
        # An event without duration takes a nanosecond, or an arrow to it could match two slices.
        heappush(busy, (start + (duration or 1), lane))
        lanes.append(lane)
    return lanes


def lane_name(track: Track, lane: Lane) -> str:
    thread, number = lane
    if thread is not None:
        name = track.thread_names.get(thread) or f"thread {thread}"
    elif track.place.part:
        name = f"{track.place.part} {'kernels' if track.kind == 'kernel' else 'copies'}"
    else:
        return f"ops (lane {number + 1})"
    return f"{name} (lane {number + 1})" if number else name
