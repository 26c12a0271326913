"""Follows events in order, and notes the live bytes after steps and calls."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import NamedTuple

from tfconfig_msgs.memory._model import events
from tfconfig_msgs.memory._model.tracker import AllocatorTracker, Place
from tfconfig_msgs.memory._results import Role

MAX_SAMPLES = 1000  # The most steps, and the most calls, whose live bytes are kept.
Stop = tuple[int, Callable[[], None]]  # A line, and what to do after its events.


class Steps(NamedTuple):
    total: int
    calls: int  # The steps that are calls of the main function.
    end: int  # The position at which the last call ends.
    role: Callable[[int], Role]  # By the step's number.


class Replay:
    def __init__(self, allocators: int, steps: Steps, read_shape: events.ReadShape) -> None:
        self._steps = steps
        self._call_stride = math.ceil(steps.calls / MAX_SAMPLES)
        self._step_stride = math.ceil(steps.total / MAX_SAMPLES)
        self.trackers = [AllocatorTracker(steps.calls, read_shape) for _ in range(allocators)]
        self.call_starts: list[tuple[int, int]] = []  # A line, and the call's number.
        self._steps_begun = 0
        self._place = Place()
        self._newest_step: int | None = None

    def run(self, batches: Iterable[list[events.Event]], stops: list[Stop]) -> None:
        if self._steps.calls:
            stops = [*stops, (self._steps.end, self._end_call)]
        waiting = sorted(stops, key=itemgetter(0), reverse=True)
        for batch in batches:
            while waiting and batch and batch[-1][1] > waiting[-1][0]:
                line, action = waiting.pop()
                end = bisect_right(batch, line, key=itemgetter(1))
                self._follow(batch[:end])
                action()
                del batch[:end]
            self._follow(batch)
        for _, action in reversed(waiting):
            action()
        self._end_step()

    def _follow(self, batch: list[events.Event]) -> None:
        trackers = self.trackers
        for kind, line, allocator, id, detail in batch:
            if kind == events.ALLOCATE:
                trackers[allocator].allocate(line, self._place, id, detail)
            elif kind == events.FREE:
                trackers[allocator].free(id)
            elif kind == events.STEP:
                self._enter_step(line, id, detail)
            elif kind == events.NAME_KERNEL:
                trackers[allocator].name_kernel(id, detail)
            elif kind == events.RESIZE_OLDER:
                trackers[allocator].resize_older(line, self._place, detail)
            else:
                trackers[allocator].allocate_sizeless(id)

    def _enter_step(self, line: int, id: int, number: int) -> None:
        role, call = self._steps.role(number), self._place.call
        if number == self._steps_begun:  # Not a return to a step that runs beside another.
            self._begin_step(id)
            if role == "main":
                call = self._begin_call(line)
        self._place = Place(id, role, call)

    def _begin_call(self, line: int) -> int:
        call = (self._place.call or 0) + 1
        if call > 1 and (call - 2) % self._call_stride == 0:
            self._end_call()
        if (call - 1) % self._call_stride == 0:
            self.call_starts.append((line, call))
        for tracker in self.trackers:
            tracker.growth.begin_call(call, tracker.live())
        return call

    def _end_call(self) -> None:
        for tracker in self.trackers:
            tracker.after_call[self._place.call or 0] = tracker.live_bytes

    def _begin_step(self, id: int) -> None:
        """Ends the previous step too, as a step lasts until the next step begins."""
        if (self._steps_begun - 1) % self._step_stride == 0:
            self._end_step()
        self._steps_begun += 1
        self._newest_step = id

    def _end_step(self) -> None:
        if self._newest_step is not None:
            for tracker in self.trackers:
                if tracker.allocation_count or tracker.older_bytes:
                    tracker.after_step[self._newest_step] = tracker.live_bytes
