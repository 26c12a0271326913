"""Live bytes along the log, in a bounded number of points that keep every extreme."""

from dataclasses import dataclass

Point = tuple[int, int, int]  # A line, and the least and most live bytes until the next point.
_MAX_BUCKETS = 2000


@dataclass(slots=True)
class _Bucket:
    """The lowest, highest and last live bytes in a range of lines."""

    first_line: int
    low: int
    high: int
    last: int


class Curve:
    def __init__(self) -> None:
        self._buckets: list[_Bucket] = []  # Only for ranges in which the live bytes changed.
        self._width = 1  # Lines in a bucket.
        self._bucket = _Bucket(0, 0, 0, 0)  # The newest; the first `add` replaces this one.
        self._bucket_end = 0

    def add(self, line: int, live: int) -> None:
        if line >= self._bucket_end:
            self._begin_bucket(line, live)
        bucket = self._bucket
        bucket.last = live
        if live < bucket.low:
            bucket.low = live
        elif live > bucket.high:
            bucket.high = live

    def points(self, last_line: int) -> list[Point]:
        points = []
        next_starts = [bucket.first_line for bucket in self._buckets[1:]]
        next_starts.append(last_line + self._width)
        for bucket, next_start in zip(self._buckets, next_starts, strict=True):
            points.append((bucket.first_line, bucket.low, bucket.high))
            end = bucket.first_line + self._width
            if end < next_start:  # The curve is flat until the next bucket.
                points.append((end, bucket.last, bucket.last))
        line, low, high = points[-1]
        return [*points, (max(last_line, line), low, high)]

    def _begin_bucket(self, line: int, live: int) -> None:
        self._buckets.append(_Bucket(line - line % self._width, live, live, live))
        while len(self._buckets) > _MAX_BUCKETS:
            self._double_width()
        self._bucket = self._buckets[-1]
        self._bucket_end = self._bucket.first_line + self._width

    def _double_width(self) -> None:
        self._width *= 2
        merged: list[_Bucket] = []
        for bucket in self._buckets:
            bucket.first_line -= bucket.first_line % self._width
            if merged and merged[-1].first_line == bucket.first_line:
                previous = merged[-1]
                previous.low = min(previous.low, bucket.low)
                previous.high = max(previous.high, bucket.high)
                previous.last = bucket.last
            else:
                merged.append(bucket)
        self._buckets = merged
