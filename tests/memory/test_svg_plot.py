"""The curve of `tfmsgs memory --plot`, read back from the picture."""

import re
from itertools import pairwise
from xml.etree import ElementTree

import pytest

from support import tfmsgs
from support.logs import LOGS, allocate, free, log


@pytest.fixture
def picture(tmp_path):
    def svg(data):
        path = tmp_path / "plot.svg"
        assert tfmsgs("memory", "-", "--plot", path, input=data).returncode == 0
        return path.read_text()

    return svg


def corners(group):
    """A path that is drawn through `use` is shifted by it."""
    shift = sum(float(use.get("y")) for use in group.iterfind(".//{*}use"))
    outline = group.find(".//{*}path").get("d")
    return [(float(x), -float(y) - shift) for x, y in re.findall(r"[ML] (\S+) (\S+)", outline)]


def heights(svg, lines, peak):
    """The top of each layer, and of the line of least bytes, as a function of the log's line.

    The layers reach from line 0 or 1 to the end of the log, and from 0 to `peak` at the highest.
    """
    groups = ElementTree.fromstring(svg).findall(".//{*}g[@id]")
    shapes = [corners(group) for group in groups if "PolyCollection" in group.get("id")]
    xs, ys = zip(*(corner for shape in shapes for corner in shape), strict=True)
    left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
    thin = (g for g in groups if any("width: 0.4" in part.get("style", "") for part in g))
    shapes += [corners(group) for group in thin][:1]  # A second is in the legend.

    def bytes_at(shape, line):
        x = left + (right - left) * (line - 1) / len(lines)
        edges = pairwise(shape)
        height = max(y for (start, y), (end, _) in edges if min(start, end) <= x < max(start, end))
        return peak * (height - bottom) / (top - bottom)

    return lambda line: [bytes_at(shape, line) for shape in shapes]


def texts(svg):
    return [text.strip() for text in re.findall("<!-- (.*) -->", svg)]


def test_a_short_log_is_drawn_line_by_line_and_kernel_by_kernel(picture):
    lines = [allocate(10, 1, kernel="gone"), allocate(30, 2, kernel="small"), free(1), "a", "b"]
    lines += [allocate(70, 3, kernel="large"), free(2), free(3)]
    tops_at = heights(picture(log(*lines).read()), lines, peak=100)
    # From the bottom: large, small, and all others.
    expected = [(0, 0, 10), (0, 30, 40), *[(0, 30, 30)] * 3, (70, 100, 100), (70, 70, 70)]
    for line, tops in enumerate(expected, 1):
        assert tops_at(line + 0.5) == pytest.approx(tops, abs=0.1)


def test_a_long_log_is_drawn_with_its_extremes(picture):
    # Four stretches of 3,000 lines. Each adds 20,000 bytes, over which 10,000 come and go.
    lines = []
    for stretch in range(1, 5):
        lines += [allocate(20_000, stretch), "other output"]
        for id in range(10_000 * stretch, 10_000 * stretch + 1499):
            lines += [allocate(10_000, id), free(id)]
    lines[10_512:10_514] = free(1), allocate(20_000, 5)  # A dip that lasts one line.
    tops_at = heights(picture(log(*lines).read()), lines, peak=90_000)
    assert tops_at(10_513)[-2:] == pytest.approx([90_000, 60_000], abs=10)
    for stretch in range(1, 5):
        least = 20_000 * stretch
        for line in 3000 * stretch - 2700, 3000 * stretch - 300:
            assert tops_at(line)[-2:] == pytest.approx([least + 10_000, least], abs=10)


def test_the_legend_names_the_largest_kernels_and_the_axis_the_calls(picture):
    shown = texts(picture((LOGS / "keras/tf2.22-log-leak-bfc.log.gz").read_bytes()))
    assert {"tiled", "all others", "live MiB", "call 1"} <= set(shown)
    assert not [text for text in shown if re.search("[0-9]{10}", text)]


def test_a_kernel_whose_name_starts_with_an_underscore_is_in_the_legend(picture):
    assert "_Recv" in texts(picture(log(allocate(8, 1, kernel="_Recv")).read()))


def test_sizes_beyond_int64_are_drawn(picture):
    assert "live EiB" in texts(picture((LOGS / "small/int64.log").read_bytes()))


@pytest.mark.parametrize(("first_id", "is_cut"), [(1, False), (5000, True)])
def test_the_picture_has_the_caveat(picture, first_id, is_cut):
    svg = picture(log(allocate(8, first_id), free(first_id)).read())
    assert ("The true peak may be far higher" in svg) == is_cut
