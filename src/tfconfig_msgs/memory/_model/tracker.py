"""Keeps one allocator's live buffers, and those of its peak, in time linear in the events."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from tfconfig_msgs.memory._model.events import Description, ReadShape
from tfconfig_msgs.memory._model.growth import OLDER, GrowthFinder
from tfconfig_msgs.memory._results import Allocator, Buffer, Role

MAX_ALLOCATORS = 256


class Place(NamedTuple):
    """The running step, what it is to the program, and the last call of the main function."""

    step: int | None = None
    role: Role | None = None
    call: int | None = None


class AllocatorTracker:
    def __init__(self, calls: int, read_shape: ReadShape) -> None:
        self.live_bytes = 0
        self.older_bytes = self.older_at_peak_bytes = 0
        self.allocation_count = 0
        self.after_step: dict[int, int] = {}
        self.after_call: dict[int, int] = {}
        self.growth = GrowthFinder(calls, read_shape)
        self._read_shape = lru_cache(maxsize=4096)(read_shape)
        self._changes = self.growth.changes
        self._live: dict[int, tuple[int, Description]] = {}  # Serial number and buffer, by id.
        self._sizeless: set[int] = set()
        self._peak_bytes = self._peak_line = self._peak_serial = 0
        self._peak_place = Place()
        # The peak's buffers are in this list, and in `_live` up to `_peak_serial`. This way a new
        # peak needs no copy of `_live`.
        self._freed_since_peak: list[Description] = []

    def allocate(self, line: int, place: Place, id: int, description: Description) -> None:
        size, requested, kernel, _, _, _ = description
        self.allocation_count = serial = self.allocation_count + 1
        self._live[id] = serial, description
        self._changes[kernel] += requested
        self.live_bytes = live_bytes = self.live_bytes + size
        if live_bytes > self._peak_bytes:
            self._note_peak(line, place)

    def resize_older(self, line: int, place: Place, change: int) -> None:
        self.older_bytes += change
        self.live_bytes += change
        self._changes[OLDER] += change
        if self.live_bytes > self._peak_bytes:
            self._note_peak(line, place)

    def _note_peak(self, line: int, place: Place) -> None:
        self._peak_bytes, self._peak_serial = self.live_bytes, self.allocation_count
        self._peak_line, self._peak_place = line, place
        self.older_at_peak_bytes = self.older_bytes
        self._freed_since_peak.clear()

    def allocate_sizeless(self, id: int) -> None:
        self._sizeless.add(id)
        self._changes[None] += 1

    def free(self, id: int) -> None:
        if buffer := self._live.pop(id, None):
            serial, description = buffer
            size, requested, kernel, _, _, _ = description
            if serial <= self._peak_serial:
                self._freed_since_peak.append(description)
            self._changes[kernel] -= requested
            self.live_bytes -= size
        elif id in self._sizeless:
            self._sizeless.remove(id)
            self._changes[None] -= 1

    def name_kernel(self, id: int, kernel: bytes) -> None:
        """Gives a buffer whose kernel was logged as `Unknown` to the kernel that outputs it."""
        serial, (size, requested, unknown, dtype, shape, line) = self._live[id]
        self._live[id] = serial, (size, requested, kernel, dtype, shape, line)
        self._changes[unknown] -= requested
        self._changes[kernel] += requested

    def live(self) -> Iterator[Description]:
        return (description for _, description in self._live.values())

    def result(self, unfreed_bytes: int, is_capture: bool = False) -> Allocator:
        """The figures. A capture's rises count to its end, and a log's stop before the clean-up."""
        at_end = self._buffers(self.live())
        # The peak's buffers that are still live are the oldest, so `at_end` begins with them.
        still_live = sum(serial <= self._peak_serial for serial, _ in self._live.values())
        at_peak = at_end[:still_live] + self._buffers(self._freed_since_peak)
        at_peak.sort(key=attrgetter("line"))
        for buffers in at_peak, at_end:
            buffers.sort(key=attrgetter("bytes"), reverse=True)
        return Allocator(
            peak_bytes=self._peak_bytes,
            peak_line=self._peak_line,
            peak_step=self._peak_place.step,
            at_peak=at_peak,
            peak_by_kernel=largest_first((buffer.kernel, buffer.bytes) for buffer in at_peak),
            live_bytes=self.live_bytes,
            at_end=at_end,
            after_step=self.after_step,
            peak_call=self._peak_place.call,
            peak_function=self._peak_place.role,
            after_call=self.after_call,
            growth=(growth := self.growth.result()),
            rises=self.growth.rises(growth, until_end=is_capture),
            unfreed_bytes=unfreed_bytes,
        )

    def _buffers(self, descriptions: Iterable[Description]) -> list[Buffer]:
        return [
            Buffer(
                size,
                _text(kernel),
                _text(dtype) if dtype else None,
                None if shape is None else self._read_shape(shape),
                line,
            )
            for size, _, kernel, dtype, shape, line in descriptions
        ]


def largest_first(sizes: Iterable[tuple[str, int]]) -> dict[str, int]:
    """The total bytes of each kernel, the largest first."""
    totals: Counter[str] = Counter()
    for kernel, size in sizes:
        totals[kernel] += size
    return dict(totals.most_common())


_text = lru_cache(maxsize=4096)(bytes.decode)
