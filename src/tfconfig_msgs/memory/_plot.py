"""Draws live bytes along a log or a capture, for each allocator, split by its largest kernels."""

import textwrap
from itertools import accumulate
from typing import TYPE_CHECKING

from tfconfig_msgs._io import PathLike, writing
from tfconfig_msgs._support.plots import caption, figure_in, plot_format
from tfconfig_msgs._support.units import byte_size, size_unit
from tfconfig_msgs.memory._log.caveats import caveat_sentence
from tfconfig_msgs.memory._model.analysis import Analysis, Timeline
from tfconfig_msgs.memory._model.curve import Curve
from tfconfig_msgs.memory._results import Allocator, Profile, allocator_label

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MAX_ALLOCATORS = 8
_COLORS = ["C0", "C1", "C2", "C4", "C5", "C9"]  # One for each kernel.
_AXIS_LETTERS = 110  # About this many letters fit along the axis of calls.


def plot_profile(path: PathLike, profile: Profile, analysis: Analysis) -> None:
    """Writes the plot. `profile` is that of `analysis`, with only the allocators to draw."""
    allocators = profile.allocators
    if not allocators:
        why = analysis.emptiness or "the log has no allocation with an id"
        raise ValueError(f"there is nothing to plot: {why}")
    names = sorted(allocators, key=lambda name: -allocators[name].peak_bytes)[:_MAX_ALLOCATORS]
    timelines = {name: run for run in analysis.timelines for name in run.numbers if name in names}
    curves = analysis.curves({name: _largest_kernels(allocators[name]) for name in names})
    with (
        writing(path) as stream,
        figure_in(stream, plot_format(path), 11, 0.8 + 2.8 * len(names)) as figure,
    ):
        panels = figure.subplots(len(names), squeeze=False, sharex=True)[:, 0]
        for axes, name in zip(panels, names, strict=True):
            allocator, timeline = allocators[name], timelines[name]
            _draw(axes, allocator, curves[name], timeline.peaks[name], timeline.end)
            for position, _ in _spread_out(timeline):
                axes.axvline(position, color="0.4", linewidth=0.5, linestyle=":")
            peak = ("at least " if profile.is_lower_bound else "") + byte_size(allocator.peak_bytes)
            rest = "" if analysis.is_capture else f" at line {allocator.peak_line:,}"
            if allocator.limit_bytes is not None:
                rest = f", of {byte_size(allocator.limit_bytes)}"
            axes.set_title(f"{caption(allocator_label(name))}: peak of {peak}{rest}", loc="left")
        panels[-1].set_xlabel("ms" if analysis.is_capture else "line of the log")
        panels[-1].xaxis.set_major_formatter(
            (lambda ns, _: f"{ns / 1e6:,.10g}") if analysis.is_capture else "{x:,.0f}"
        )
        if profile.caveats:
            caveat = caveat_sentence(profile.caveats[0])
            figure.suptitle(textwrap.fill(caveat, 150), color="C3", fontsize=9)
        if marks := _spread_out(timelines[names[0]]):
            calls = panels[0].secondary_xaxis("top")
            labels = [f"{'step' if analysis.is_capture else 'call'} {call}" for _, call in marks]
            calls.set_xticks([position for position, _ in marks], labels, fontsize=7, ha="left")


def _largest_kernels(allocator: Allocator) -> list[str]:
    growing = [growth.kernel for growth in allocator.growth if growth.kernel is not None]
    return list(dict.fromkeys([*growing[:3], *allocator.peak_by_kernel]))[: len(_COLORS)]


def _draw(axes: "Axes", allocator: Allocator, curve: Curve, peak_position: int, end: int) -> None:
    unit, length = size_unit(allocator.peak_bytes)
    points = [*curve.points, curve.points[-1]]
    lines = [*(point.line for point in curve.points), end + 1]
    stacked = ([top / length for top in accumulate(point.layers)] for point in points)
    tops = list(zip(*stacked, strict=True))
    kernels = (caption(kernel, 40) or "(no name)" for kernel in curve.kernels)
    labels = ["older than the capture", *kernels, "all others"]
    colors = ["0.5", *_COLORS[: len(curve.kernels)], "0.75"]
    handles: list[Artist] = []
    bottom = (0.0,) * len(points)
    if not any(point.layers[0] for point in points):
        del tops[0], labels[0], colors[0]
    for top, color in zip(tops, colors, strict=True):
        handles.append(axes.fill_between(lines, bottom, top, step="post", color=color, linewidth=0))
        bottom = top
    if any(point.low < point.high for point in points):
        lows = [point.low / length for point in points]
        (least,) = axes.step(lines, lows, where="post", color="black", linewidth=0.4)
        handles, labels = [*handles, least], [*labels, "least between two points"]
    peak = allocator.peak_bytes / length
    axes.plot(peak_position, peak, "v", color="C3", clip_on=False)
    # The blank keeps matplotlib from hiding a name that starts with `_`.
    axes.legend(
        handles[::-1],
        [f" {label}" for label in labels[::-1]],
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=7,
    )
    axes.set(ylabel=f"live {unit}", ylim=(0, 1.1 * peak or 1))
    axes.margins(x=0.01)


def _spread_out(timeline: Timeline) -> list[tuple[int, int]]:
    """The calls whose labels do not run into each other."""
    marks, free_from = [], 0.0
    for position, call in timeline.call_starts:
        if position >= free_from:
            marks.append((position, call))
            free_from = position + timeline.end * len(f"call {call}  ") / _AXIS_LETTERS
    return marks
