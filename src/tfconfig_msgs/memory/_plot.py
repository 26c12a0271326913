"""Draws live bytes along the log, for each allocator, with the peak and the steps."""

from itertools import groupby

from tfconfig_msgs._support.files import PathLike
from tfconfig_msgs._support.plots import caption, figure_in
from tfconfig_msgs.memory._curve import Point
from tfconfig_msgs.memory._results import Profile

_MAX_ALLOCATORS = 8
_MAX_STEP_MARKS = 14
_MAX_LABEL_WIDTH = 8  # In characters, with a space.
_MAX_POINTS, _BANDS = 900, 250


def plot_profile(path: PathLike, profile: Profile) -> None:
    allocators = profile.allocators
    if not allocators:
        raise ValueError("there is nothing to plot: no allocation has an id")
    names = sorted(allocators, key=lambda name: -allocators[name].peak_bytes)[:_MAX_ALLOCATORS]
    last_line, _, _ = allocators[names[0]]._curve[-1]
    marks = _spread_out(profile._step_starts, last_line / _MAX_STEP_MARKS)
    with figure_in(path, 9, 0.8 + 2.6 * len(names)) as figure:
        panels = figure.subplots(len(names), squeeze=False, sharex=True)[:, 0]
        for axes, name in zip(panels, names, strict=True):
            allocator = allocators[name]
            lines, lows, highs = zip(*_downsampled(allocator._curve), strict=True)
            # A long log has many records at each point, so it shows as the band that they span.
            axes.fill_between(lines, highs, step="post", color="C0", alpha=0.3, linewidth=0)
            axes.fill_between(lines, lows, step="post", color="C0", alpha=0.3, linewidth=0)
            axes.step(lines, highs, where="post", color="C0", linewidth=0.8)
            axes.plot(allocator.peak_line, allocator.peak_bytes, "v", color="C3", clip_on=False)
            for line, _ in marks:
                axes.axvline(line, color="0.5", linewidth=0.6, linestyle=":")
            peak = f"{allocator.peak_bytes:,} bytes"
            if profile.is_lower_bound:
                peak = f"at least {peak}"
            title = f"{caption(name)}: peak of {peak} at line {allocator.peak_line:,}"
            axes.set_title(title, loc="left")
            axes.set(ylabel="live bytes", ylim=(0, 1.1 * allocator.peak_bytes or 1))
            axes.margins(x=0.01)
            for axis in axes.xaxis, axes.yaxis:
                axis.set_major_formatter("{x:,.0f}")
        panels[-1].set_xlabel("line of the log")
        if marks:
            steps = panels[0].secondary_xaxis("top")
            labels = [_step_label(step) for _, step in marks]
            steps.set_xticks([line for line, _ in marks], labels, fontsize=7)
            steps.set_xlabel("step", fontsize=7, loc="right")


def _step_label(step: int) -> str:
    """The id of a tf.function call is a long random number, so only its end is shown: `..0417`."""
    if abs(step) < 10**7:
        return str(step)
    return f"..{abs(step) % 10**4:04}"


def _downsampled(curve: list[Point]) -> list[Point]:
    """Merges neighbouring points into bands, if there are more points than pixels."""
    if len(curve) <= _MAX_POINTS:
        return curve
    first_line, _, _ = curve[0]
    last_line, _, _ = curve[-1]
    width = (last_line - first_line) // _BANDS + 1

    def band_number(point: Point) -> int:
        line, _, _ = point
        return line // width

    bands = []
    for _, group in groupby(curve, band_number):
        lines, lows, highs = zip(*group, strict=True)
        bands.append((lines[0], min(lows), max(highs)))
    _, low, high = bands[-1]
    return [*bands, (last_line, low, high)]


def _spread_out(starts: list[tuple[int, int]], lines_apart: float) -> list[tuple[int, int]]:
    """The steps whose labels do not run into each other. A short label needs less room."""
    marks: list[tuple[int, int]] = []
    previous_line = 0
    for line, step in starts:
        label_width = min(len(str(step)) + 1, _MAX_LABEL_WIDTH)
        if not marks or line - previous_line >= lines_apart * label_width / _MAX_LABEL_WIDTH:
            marks.append((line, step))
            previous_line = line
    return marks
