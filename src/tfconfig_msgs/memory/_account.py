"""Keeps one allocator's live buffers, and those of its peak, in time linear in the log."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from operator import attrgetter

from tfconfig_msgs.memory._curve import Curve
from tfconfig_msgs.memory._fast_parser import parse_shape
from tfconfig_msgs.memory._results import Allocator, Buffer

# Its number in the order of allocation, bytes, line, kernel, dtype, and the text of the shape.
Held = tuple[int, int, int, bytes, bytes | None, bytes | None]

# Ids count from 1 and are never reused, so a second process gives itself away by its first ones.
_IDS_REMEMBERED = 4096


class Account:
    def __init__(self) -> None:
        self.live = 0
        self.reused_ids = 0
        self.after_step: dict[int, int] = {}
        self._held: dict[bytes, Held] = {}
        self._first_ids: set[bytes] = set()
        self.count = 0
        self._peak = self._peak_line = self._peak_count = 0
        self._peak_step: int | None = None
        # With the older of `_held`, these are the peak's buffers: no copy is made at each new peak.
        self._freed_since_peak: list[Held] = []
        self._curve = Curve()

    def allocate(
        self,
        key: bytes,
        size: int,
        line: int,
        step: int | None,
        kernel: bytes,
        dtype: bytes | None,
        shape: bytes | None,
    ) -> None:
        if key in self._held:
            self.reused_ids += 1
            return
        if key in self._first_ids:
            self.reused_ids += 1
        elif self.count < _IDS_REMEMBERED:
            self._first_ids.add(key)
        self.count = count = self.count + 1
        self._held[key] = count, size, line, kernel, dtype, shape
        self.live = live = self.live + size
        if live > self._peak:
            self._peak, self._peak_line, self._peak_count, self._peak_step = live, line, count, step
            self._freed_since_peak.clear()
        self._curve.add(line, live)

    def free(self, key: bytes, line: int) -> bool:
        """False if no such buffer is live."""
        held = self._held.pop(key, None)
        if held is None:
            return False
        if held[0] <= self._peak_count:
            self._freed_since_peak.append(held)
        self.live -= held[1]
        self._curve.add(line, self.live)
        return True

    def credit(self, key: bytes, kernel: bytes) -> None:
        """Names the kernel of a buffer that TensorFlow logged as `Unknown`, once one emits it."""
        held = self._held.get(key)
        if held is not None and held[3].startswith(b"Unknown"):
            self._held[key] = (*held[:3], kernel, *held[4:])

    def result(self, last_line: int) -> Allocator:
        at_end = _buffers(self._held.values())
        # Those of the peak that are still held are the oldest, and serve both lists.
        still_held = sum(held[0] <= self._peak_count for held in self._held.values())
        at_peak = at_end[:still_held] + _buffers(self._freed_since_peak)
        at_peak.sort(key=attrgetter("line"))
        for buffers in at_peak, at_end:
            buffers.sort(key=attrgetter("bytes"), reverse=True)
        by_kernel: Counter[str] = Counter()
        for buffer in at_peak:
            by_kernel[buffer.kernel] += buffer.bytes
        return Allocator(
            peak_bytes=self._peak,
            peak_line=self._peak_line,
            peak_step=self._peak_step,
            at_peak=at_peak,
            peak_by_kernel=dict(by_kernel.most_common()),
            live_bytes=self.live,
            at_end=at_end,
            after_step=self.after_step,
            _curve=self._curve.points(last_line),
        )


def _buffers(held: Iterable[Held]) -> list[Buffer]:
    return [
        Buffer(size, _text(kernel), _text(dtype) if dtype else None, _shape(shape), line)
        for _, size, line, kernel, dtype, shape in held
    ]


_text = lru_cache(maxsize=4096)(bytes.decode)


@lru_cache(maxsize=4096)
def _shape(text: bytes | None) -> tuple[int, ...] | None:
    return None if text is None else parse_shape(text)
