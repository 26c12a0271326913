"""Keeps one allocator's live buffers, and those of its peak, in time linear in the log."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

from tfconfig_msgs.memory._curve import Curve
from tfconfig_msgs.memory._fast_parser import parse_shape
from tfconfig_msgs.memory._results import Allocator, Buffer

# Serial number, bytes, line, kernel, dtype, and the text of the shape. A plain tuple, for speed.
_Allocation = tuple[int, int, int, bytes, bytes | None, bytes | None]

# A process counts its ids from 1 and never reuses one, so remembering the first few is enough to
# notice a second process in the same log.
_IDS_REMEMBERED = 4096


class AllocatorTracker:
    def __init__(self) -> None:
        self.live_bytes = 0
        self.allocation_count = 0
        self.reused_ids = 0
        self.after_step: dict[int, int] = {}
        self._live: dict[bytes, _Allocation] = {}  # By allocation id, oldest first.
        self._first_ids: set[bytes] = set()
        self._peak_bytes = self._peak_line = self._peak_serial = 0
        self._peak_step: int | None = None
        # The peak's buffers are these, and those of `_live` up to `_peak_serial`. This way a new
        # peak needs no copy of `_live`.
        self._freed_since_peak: list[_Allocation] = []
        self._curve = Curve()

    def allocate(
        self,
        allocation_id: bytes,
        size: int,
        line: int,
        step: int | None,
        kernel: bytes,
        dtype: bytes | None,
        shape: bytes | None,
    ) -> None:
        if allocation_id in self._live:
            self.reused_ids += 1
            return
        if allocation_id in self._first_ids:
            self.reused_ids += 1
        elif self.allocation_count < _IDS_REMEMBERED:
            self._first_ids.add(allocation_id)
        self.allocation_count = serial = self.allocation_count + 1
        self._live[allocation_id] = serial, size, line, kernel, dtype, shape
        self.live_bytes = live_bytes = self.live_bytes + size
        if live_bytes > self._peak_bytes:
            self._peak_bytes, self._peak_serial = live_bytes, serial
            self._peak_line, self._peak_step = line, step
            self._freed_since_peak.clear()
        self._curve.add(line, live_bytes)

    def free(self, allocation_id: bytes, line: int) -> bool:
        """False if no such buffer is live."""
        allocation = self._live.pop(allocation_id, None)
        if allocation is None:
            return False
        serial, size, _, _, _, _ = allocation
        if serial <= self._peak_serial:
            self._freed_since_peak.append(allocation)
        self.live_bytes -= size
        self._curve.add(line, self.live_bytes)
        return True

    def resolve_unknown_kernel(self, allocation_id: bytes, kernel: bytes) -> None:
        """If TensorFlow logged a buffer's kernel as `Unknown`, takes the one that outputs it."""
        if (allocation := self._live.get(allocation_id)) is not None:
            serial, size, line, logged_kernel, dtype, shape = allocation
            if logged_kernel.startswith(b"Unknown"):
                self._live[allocation_id] = serial, size, line, kernel, dtype, shape

    def result(self, last_line: int) -> Allocator:
        at_end = _buffers(self._live.values())
        # The peak's buffers that are still live are the oldest, so `at_end` begins with them.
        still_live = sum(
            1 for serial, _, _, _, _, _ in self._live.values() if serial <= self._peak_serial
        )
        at_peak = at_end[:still_live] + _buffers(self._freed_since_peak)
        at_peak.sort(key=attrgetter("line"))
        for buffers in at_peak, at_end:
            buffers.sort(key=attrgetter("bytes"), reverse=True)
        by_kernel: Counter[str] = Counter()
        for buffer in at_peak:
            by_kernel[buffer.kernel] += buffer.bytes
        return Allocator(
            peak_bytes=self._peak_bytes,
            peak_line=self._peak_line,
            peak_step=self._peak_step,
            at_peak=at_peak,
            peak_by_kernel=dict(by_kernel.most_common()),
            live_bytes=self.live_bytes,
            at_end=at_end,
            after_step=self.after_step,
            _curve=self._curve.points(last_line),
        )


def _buffers(allocations: Iterable[_Allocation]) -> list[Buffer]:
    return [
        Buffer(size, _text(kernel), _text(dtype) if dtype else None, _shape(shape), line)
        for _, size, line, kernel, dtype, shape in allocations
    ]


_text = lru_cache(maxsize=4096)(bytes.decode)


@lru_cache(maxsize=4096)
def _shape(text: bytes | None) -> tuple[int, ...] | None:
    return None if text is None else parse_shape(text)
