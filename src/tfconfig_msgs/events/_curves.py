"""The scalars by run and tag, as a table's rows and as a plot."""

import math
from dataclasses import dataclass, field

from tfconfig_msgs._io import PathLike, writing
from tfconfig_msgs._support.plots import caption, figure_in, plot_format
from tfconfig_msgs.events._scalars import Scalars

_MOST_PANELS, _MOST_RUNS = 36, 40
_COLUMNS = 3
_DASHES = "-", "--", ":", "-."
_MARKED = 30  # A curve of so few points shows each, or a single one would not be seen.


@dataclass
class Curve:
    """The values of one run and tag that are not superseded, of which there is always one."""

    run: str
    tag: str
    steps: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    superseded: int = 0

    def row(self) -> dict[str, str | float | None]:
        """`count` has the superseded values too. A NaN is neither the least nor the greatest."""
        numbers = [value for value in self.values if not math.isnan(value)]
        return {
            "run": self.run,
            "tag": self.tag,
            "count": len(self.values) + self.superseded,
            "superseded": self.superseded,
            "last_step": self.steps[-1],
            "last_value": self.values[-1],
            "least": min(numbers, default=None),
            "greatest": max(numbers, default=None),
        }


def curves_of(table: Scalars) -> list[Curve]:
    curves: dict[tuple[str, str], Curve] = {}
    columns = table["run"], table["tag"], table["step"], table["value"], table["superseded"]
    for run, tag, step, value, is_superseded in zip(*columns, strict=True):
        curve = curves.get((run, tag)) or curves.setdefault((run, tag), Curve(run, tag))
        if is_superseded:
            curve.superseded += 1
        else:
            curve.steps.append(step)
            curve.values.append(value)
    return [curves[key] for key in sorted(curves)]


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
