"""Finds the kernels whose live bytes grow from call to call.

The first two calls make optimizer slots and fill caches, so they are left out. The others are
split into quarters. A kernel grows if the least that it holds at the start of a call rises from
each quarter to the next. Unlike a mean, the least is not moved by prefetching or by epochs.
Any other net rise since the warm-up may or may not go on.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from tfconfig_msgs.memory._model.events import Description, ReadShape
from tfconfig_msgs.memory._results import Growth

FEWEST_CALLS = 8
OLDER = b"\xff"  # Stands for the kernel of what is older than a capture. No name is such bytes.
_WARM_UP = 2
_NOTABLE_RISE = 1 << 20
_QUARTERS = 4
_REPLACED = 0.9


@dataclass(slots=True)
class _Series:
    """What one kernel holds at the start of each call."""

    value: int = 0
    since: int = 1
    warm: int = 0  # The value after the warm-up.
    # For each quarter its least value, and the last call with it. The ends of two such stretches
    # are whole periods apart, also where only every third call leaks.
    lows: dict[int, tuple[int, int]] = field(default_factory=dict)


class GrowthFinder:
    def __init__(self, calls: int, read_shape: ReadShape) -> None:
        # Requested bytes by kernel since the last call began. None counts buffers without a size.
        self.changes: defaultdict[bytes | None, int] = defaultdict(int)
        self._calls, self._read_shape = calls, read_shape
        self._series: defaultdict[bytes | None, _Series] = defaultdict(_Series)
        self._gain_by_shape: defaultdict[bytes, Counter[bytes | None]] = defaultdict(Counter)

    def begin_call(self, call: int, live: Iterable[Description]) -> None:
        if self._calls < FEWEST_CALLS:
            return
        for kernel, change in self.changes.items():
            if change:
                series = self._series[kernel]
                self._end_stretch(series, call - 1)
                series.value += change
                series.since = call
                series.warm += change if call <= _WARM_UP + 1 else 0
        self.changes.clear()
        if call in (self._calls // 2, self._calls):
            sign = 1 if call == self._calls else -1
            for _, requested, kernel, _, shape, _ in live:
                self._gain_by_shape[kernel][shape] += sign * requested

    def result(self) -> list[Growth]:
        found, released = [], 0.0
        for kernel, series in self._series.items():
            self._end_stretch(series, self._calls)
            lows = [series.lows[quarter] for quarter in range(_QUARTERS)]
            (first, first_call), (last, last_call) = lows[0], lows[-1]
            rate = (last - first) / max(last_call - first_call, 1)
            if kernel == OLDER:
                released = -rate
            elif not all(earlier < later for (earlier, _), (later, _) in pairwise(lows)):
                continue
            elif kernel is None:
                found.append(Growth(None, None, None, rate))
            else:
                shape = _common_shape(self._gain_by_shape[kernel], self._read_shape)
                found.append(Growth(kernel.decode(), shape, round(rate)))
        # A queue that is longer than the capture gives up an old buffer for each new one.
        if released > 0 and released >= _REPLACED * sum(item.bytes_per_call or 0 for item in found):
            return []
        return sorted(found, key=lambda growth: -(growth.bytes_per_call or 0))

    def rises(self, growth: list[Growth], until_end: bool) -> dict[str, int]:
        """What each kernel outside `growth` has gained, if those kernels together gained much."""
        growing = {item.kernel for item in growth}
        last = self.changes if until_end and self._calls >= FEWEST_CALLS else {}
        gains = {
            kernel: self._series[kernel].value - self._series[kernel].warm + last.get(kernel, 0)
            for kernel in [*self._series, *last]
            if kernel is not None and (kernel == OLDER or kernel.decode() not in growing)
        }
        if sum(gains.values()) < _NOTABLE_RISE:
            return {}
        named = Counter({"" if k == OLDER else k.decode(): gain for k, gain in gains.items()})
        return dict((+named).most_common())

    def _end_stretch(self, series: _Series, last_call: int) -> None:
        first_call = max(series.since, _WARM_UP + 1)
        if first_call > last_call:
            return
        for quarter in range(self._quarter(first_call), self._quarter(last_call) + 1):
            if quarter not in series.lows or series.value <= series.lows[quarter][0]:
                series.lows[quarter] = series.value, last_call

    def _quarter(self, call: int) -> int:
        return (call - _WARM_UP - 1) * _QUARTERS // (self._calls - _WARM_UP)


def _common_shape(
    gains: Counter[bytes | None], read_shape: ReadShape
) -> tuple[int | None, ...] | None:
    """The shape of what a kernel gained, with None for a dimension that varies."""
    most = max(map(abs, gains.values()), default=0)
    texts = [text for text, gain in gains.items() if gain and 10 * abs(gain) >= most]
    shapes = [dims for text in texts if text is not None and (dims := read_shape(text)) is not None]
    if len(shapes) < len(texts) or len(set(map(len, shapes))) != 1:
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True))
