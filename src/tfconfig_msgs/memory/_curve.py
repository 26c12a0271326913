"""Live bytes along the log, in a bounded number of points that keep every extreme."""

from itertools import groupby

Point = tuple[int, int, int]  # A line, and the least and most live bytes until the next point.
_MOST_BUCKETS = 2000


class Curve:
    def __init__(self) -> None:
        # First line, least, most and last value of each stretch of `_width` lines with a change.
        self._buckets: list[list[int]] = []
        self._width = 1
        self._bucket: list[int] = []
        self._bucket_end = 0

    def add(self, line: int, live: int) -> None:
        if line >= self._bucket_end:
            self._begin_bucket(line, live)
        bucket = self._bucket
        bucket[3] = live
        if live < bucket[1]:
            bucket[1] = live
        elif live > bucket[2]:
            bucket[2] = live

    def points(self, last_line: int) -> list[Point]:
        points = []
        starts = [bucket[0] for bucket in self._buckets[1:]] + [last_line + self._width]
        for (start, least, most, last), following in zip(self._buckets, starts, strict=True):
            points.append((start, least, most))
            if start + self._width < following:
                points.append((start + self._width, last, last))
        return [*points, (max(last_line, points[-1][0]), *points[-1][1:])]

    def _begin_bucket(self, line: int, live: int) -> None:
        self._buckets.append([line - line % self._width, live, live, live])
        while len(self._buckets) > _MOST_BUCKETS:
            self._width *= 2
            merged = []
            for index, group in groupby(self._buckets, lambda bucket: bucket[0] // self._width):
                _, least, most, last = zip(*group, strict=True)
                merged.append([index * self._width, min(least), max(most), last[-1]])
            self._buckets = merged
        self._bucket = self._buckets[-1]
        self._bucket_end = self._bucket[0] + self._width
