"""Draws live bytes along the log, for each allocator, with the peak and the steps."""

from itertools import groupby

from tfconfig_msgs._support.files import PathLike
from tfconfig_msgs._support.plots import caption, figure_in
from tfconfig_msgs.memory._curve import Point
from tfconfig_msgs.memory._results import Profile

_MOST_ALLOCATORS = 8
_MOST_STEP_MARKS = 14
_MOST_POINTS, _BANDS = 900, 250


def plot_profile(path: PathLike, profile: Profile) -> None:
    ranked = sorted(profile.allocators.items(), key=lambda item: -item[1].peak_bytes)
    if not ranked:
        raise ValueError("there is nothing to plot: no allocation has an id")
    ranked = ranked[:_MOST_ALLOCATORS]
    marks = _spread_out(profile._step_starts, ranked[0][1]._curve[-1][0] / _MOST_STEP_MARKS)
    with figure_in(path, 9, 0.8 + 2.6 * len(ranked)) as figure:
        panels = figure.subplots(len(ranked), squeeze=False, sharex=True)[:, 0]
        for axes, (name, allocator) in zip(panels, ranked, strict=True):
            lines, lows, highs = zip(*_legible(allocator._curve), strict=True)
            # A long log has many records at each point, so it shows as the band that they span.
            axes.fill_between(lines, highs, step="post", color="C0", alpha=0.3, linewidth=0)
            axes.fill_between(lines, lows, step="post", color="C0", alpha=0.3, linewidth=0)
            axes.step(lines, highs, where="post", color="C0", linewidth=0.8)
            axes.plot(allocator.peak_line, allocator.peak_bytes, "v", color="C3", clip_on=False)
            for line, _ in marks:
                axes.axvline(line, color="0.5", linewidth=0.6, linestyle=":")
            peak = f"{'at least ' * profile.is_lower_bound}{allocator.peak_bytes:,} bytes"
            title = f"{caption(name)}: peak of {peak} at line {allocator.peak_line:,}"
            axes.set_title(title, loc="left")
            axes.set(ylabel="live bytes", ylim=(0, 1.1 * allocator.peak_bytes or 1))
            axes.margins(x=0.01)
            for axis in axes.xaxis, axes.yaxis:
                axis.set_major_formatter("{x:,.0f}")
        panels[-1].set_xlabel("line of the log")
        if marks:
            steps = panels[0].secondary_xaxis("top")
            # The id of a tf.function call is a long random number.
            ids = [
                str(step) if abs(step) < 10**7 else f"..{abs(step) % 10**4:04}" for _, step in marks
            ]
            steps.set_xticks([line for line, _ in marks], ids, fontsize=7)
            steps.set_xlabel("step", fontsize=7, loc="right")


def _legible(curve: list[Point]) -> list[Point]:
    """With more points than pixels a curve is only ink, so then it becomes bands of a few."""
    if len(curve) <= _MOST_POINTS:
        return curve
    width = (curve[-1][0] - curve[0][0]) // _BANDS + 1
    bands = []
    for _, group in groupby(curve, lambda point: point[0] // width):
        lines, lows, highs = zip(*group, strict=True)
        bands.append((lines[0], min(lows), max(highs)))
    return [*bands, (curve[-1][0], *bands[-1][1:])]


def _spread_out(starts: list[tuple[int, int]], lines_apart: float) -> list[tuple[int, int]]:
    """The steps whose labels do not run into each other. A short label needs less room."""
    marks: list[tuple[int, int]] = []
    for line, step in starts:
        if not marks or line - marks[-1][0] >= lines_apart * min(len(str(step)) + 1, 8) / 8:
            marks.append((line, step))
    return marks
