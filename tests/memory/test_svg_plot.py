"""The curve of `tfmsgs memory --plot`, read back from the picture."""

import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from support import tfmsgs
from support.logs import allocate, free, log


@pytest.fixture
def drawn(tmp_path):
    def outlines(lines, peak):
        """The least and the most live bytes drawn, as a function of the line.

        The bands reach from the first line to the last, and from 0 to `peak` at the highest.
        """
        path = tmp_path / "plot.svg"
        assert tfmsgs("memory", "-", "--plot", path, input=log(*lines).read()).returncode == 0
        bands = [
            [(float(x), -float(y)) for x, y in re.findall(r"[ML] (\S+) (\S+)", shape.get("d"))]
            for group in ElementTree.parse(path).iterfind(".//{*}g[@id]")
            if "PolyCollection" in group.get("id")
            for shape in group.iterfind(".//{*}path")
        ]
        xs, ys = zip(*bands[0], strict=True)
        left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)

        def bytes_at(band, line):
            x = left + (right - left) * (line - 1) / (len(lines) - 1)
            edges = pairwise(band)
            height = max(
                y for (start, y), (end, _) in edges if min(start, end) <= x < max(start, end)
            )
            return peak * (height - bottom) / (top - bottom)

        most, least = bands[0], bands[-1]  # Equal bands share one path.
        return lambda line: (bytes_at(least, line), bytes_at(most, line))

    return outlines


def test_a_short_log_is_drawn_line_by_line(drawn):
    lines = [allocate(10, 1), allocate(30, 2), free(1), "other", "output"]
    lines += [allocate(70, 3), free(2), free(3)]
    band_at = drawn(lines, peak=100)
    for line, live in enumerate([10, 40, 30, 30, 30, 100, 70], 1):
        assert band_at(line + 0.5) == pytest.approx((live, live), abs=0.1)


def test_a_long_log_is_drawn_as_the_band_between_its_extremes(drawn):
    # Four stretches of 3,000 lines. Each adds 20,000 bytes, over which 10,000 come and go.
    lines = []
    for stretch in range(1, 5):
        lines += [allocate(20_000, stretch), "other output"]
        for id in range(10_000 * stretch, 10_000 * stretch + 1499):
            lines += [allocate(10_000, id), free(id)]
    lines[10_502:10_504] = free(1), allocate(20_000, 5)  # A dip that lasts one line.
    band_at = drawn(lines, peak=90_000)
    assert band_at(10_503) == pytest.approx((60_000, 90_000), abs=10)
    for stretch in range(1, 5):
        least = 20_000 * stretch
        for line in 3000 * stretch - 2700, 3000 * stretch - 300:
            assert band_at(line) == pytest.approx((least, least + 10_000), abs=10)
