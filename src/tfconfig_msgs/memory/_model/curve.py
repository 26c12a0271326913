"""Live bytes along the log, split by kernel, in a bounded number of points that keep the peaks."""

from collections.abc import Iterable
from dataclasses import dataclass

from tfconfig_msgs.memory._model import events

_MAX_POINTS = 500


@dataclass(slots=True)
class Point:
    """From `line` until the next point: the least live bytes, and the layers at the most."""

    line: int
    low: int
    high: int
    layers: list[int]


class Curve:
    """The first layer is what is older than all events. Then come `kernels`, and all others."""

    def __init__(self, kernels: list[str], last_line: int) -> None:
        self.kernels = kernels
        self.points: list[Point] = []
        self._layer_of = {kernel.encode(): layer for layer, kernel in enumerate(kernels, 1)}
        self._width = last_line // _MAX_POINTS + 1  # In lines.
        self._live: dict[int, tuple[int, int]] = {}  # The layer and the bytes, by id.
        self._layers = [0] * (len(kernels) + 2)
        self._total = 0

    def add(self, line: int, id: int, size: int, kernel: bytes) -> None:
        layer = self._layer_of.get(kernel, -1)
        self._live[id] = layer, size
        self._change(line, layer, size)

    def remove(self, line: int, id: int) -> None:
        layer, size = self._live.pop(id, (-1, 0))
        self._change(line, layer, -size)

    def move(self, id: int, kernel: bytes) -> None:
        layer, size = self._live[id]
        self._live[id] = new_layer, _ = self._layer_of.get(kernel, -1), size
        self._layers[layer] -= size
        self._layers[new_layer] += size

    def resize_older(self, line: int, change: int) -> None:
        self._change(line, 0, change)

    def close(self, line: int) -> None:
        """Draws the curve flat, from the end of the last point to `line`."""
        if self.points and (end := self.points[-1].line + self._width) <= line:
            self.points.append(Point(end, self._total, self._total, self._layers.copy()))

    def _change(self, line: int, layer: int, size: int) -> None:
        start = line - line % self._width
        is_new = not self.points or self.points[-1].line < start
        if is_new:
            self.close(start - 1)
        self._layers[layer] += size
        self._total = total = self._total + size
        if is_new:
            self.points.append(Point(start, total, total, self._layers.copy()))
        point = self.points[-1]
        if total > point.high:
            point.high, point.layers = total, self._layers.copy()
        elif total < point.low:
            point.low = total


def draw(batches: Iterable[list[events.Event]], curves: dict[int, Curve], last_line: int) -> None:
    """Fills the curves, which are given by allocator."""
    for batch in batches:
        for kind, line, allocator, id, detail in batch:
            if (curve := curves.get(allocator)) is None:
                continue
            if kind == events.ALLOCATE:
                size, _, kernel, _, _, _ = detail
                curve.add(line, id, size, kernel)
            elif kind == events.FREE:
                curve.remove(line, id)
            elif kind == events.NAME_KERNEL:
                curve.move(id, detail)
            elif kind == events.RESIZE_OLDER:
                curve.resize_older(line, detail)
    for curve in curves.values():
        curve.close(last_line)
