"""Draws the curves of a log folder."""

import math

from tfconfig_msgs._io import PathLike, writing
from tfconfig_msgs._support.plots import caption, figure_in, plot_format
from tfconfig_msgs.events._curves import Curve

_MOST_PANELS, _MOST_RUNS = 36, 40
_COLUMNS = 3
_DASHES = "-", "--", ":", "-."
_MARKED = 30  # A curve of so few points shows each, or a single one would not be seen.


def plot_curves(path: PathLike, curves: list[Curve]) -> None:
    """A panel for each tag. A run has one color and dash in all of them."""
    tags, runs = sorted({one.tag for one in curves}), sorted({one.run for one in curves})
    if len(tags) > _MOST_PANELS or len(runs) > _MOST_RUNS:
        raise ValueError(
            f"a plot holds {_MOST_PANELS} tags and {_MOST_RUNS} runs, not {len(tags):,} and "
            f"{len(runs):,}; choose tags with --tag, and runs with --run"
        )
    columns = min(len(tags), _COLUMNS)
    rows, legend_rows = math.ceil(len(tags) / columns), math.ceil(len(runs) / (columns + 1))
    width, height = 3 + 3.2 * columns, 3 * rows + 0.2 * legend_rows + 0.3
    with writing(path) as stream, figure_in(stream, plot_format(path), width, height) as figure:
        panels = {tag: figure.add_subplot(rows, columns, n) for n, tag in enumerate(tags, 1)}
        lines = {}
        for curve in curves:
            dash, color = divmod(runs.index(curve.run), 10)
            marker = "." if sum(map(math.isfinite, curve.values)) <= _MARKED else ""
            (lines[curve.run],) = panels[curve.tag].plot(
                curve.steps, curve.values, color=f"C{color}", linestyle=_DASHES[dash], marker=marker
            )
            # A line just breaks off at a NaN or an infinity, so the panel's top edge marks those.
            points = zip(curve.steps, curve.values, strict=True)
            if broken := [step for step, value in points if not math.isfinite(value)]:
                axes, tops = panels[curve.tag], [1] * len(broken)
                edge = axes.get_xaxis_transform()
                axes.plot(broken, tops, "x", color=f"C{color}", transform=edge, clip_on=False)
                axes.set_xlabel("step; x marks a value that is not finite")
        for tag, axes in panels.items():
            axes.set(title=caption(tag, 44), xlabel=axes.get_xlabel() or "step")
            axes.locator_params(axis="x", integer=True, nbins=5, min_n_ticks=1)
        # The space keeps a name that starts with `_` in the legend.
        labels = [f" {caption(run, 32)}" for run in runs]
        handles = [lines[run] for run in runs]
        figure.legend(handles, labels, loc="outside lower center", ncols=columns + 1, frameon=False)
