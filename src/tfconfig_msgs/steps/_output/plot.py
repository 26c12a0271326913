"""Draws a report: the slowest rows and how busy each device was, or a comparison."""

from typing import TYPE_CHECKING, NamedTuple

from tfconfig_msgs._support.files import PathLike
from tfconfig_msgs._support.plots import caption, figure_in
from tfconfig_msgs._support.units import duration, time_unit
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.steps._model import KINDS
from tfconfig_msgs.steps._output.report import Report

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BARS = 60
_LONGEST_NAME = 64
_KIND_COLORS = {str(kind): f"C{number}" for number, kind in enumerate(KINDS)}
_VERDICT_COLORS = {"slower": "C3", "faster": "C0", "no clear change": "0.7", "too few steps": "0.7"}


class _Bar(NamedTuple):
    caption: str
    microseconds: float
    group: str  # It decides the color.


def plot_summary(path: PathLike, report: Report) -> None:
    devices = report["devices"][:_MAX_BARS]
    rows = report["rows"][:_MAX_BARS]
    bars = [_Bar(_row_caption(row, len(devices) > 1), row["self_us"], row["kind"]) for row in rows]
    heights = [len(bars) + 2, len(devices) + 0.5]
    with figure_in(path, 10, 1.2 + 0.24 * sum(heights)) as figure:
        times, busy = figure.subplots(2, height_ratios=heights)
        figure.suptitle(f"Span {duration(report['span_us'])} in {counted(report['steps'], 'step')}")
        left_out = len(report["rows"]) - len(rows) + report["rows_left_out"]
        _draw_bars(times, bars, _KIND_COLORS, "self time", left_out)
        if len({bar.group for bar in bars}) > 1:
            times.set_title("Kinds overlap in time, so do not add them up", loc="left", fontsize=9)

        shares = [100 * one["share"] for one in devices]
        busy.bar_label(busy.barh(range(len(devices)), shares, color="0.6"), fmt="%.0f%%", padding=3)
        busy.set_yticks(range(len(devices)), [caption(one["device"]) for one in devices])
        busy.set(xlim=(0, 1.06 * max([100, *shares])), xlabel="busy (% of the span)")
        busy.invert_yaxis()


def plot_comparison(path: PathLike, against: Report) -> None:
    rows = against["changes"][:_MAX_BARS]
    several_kinds = len({row["kind"] for row in rows}) > 1
    bars = [
        _Bar(
            caption(row["name"], _LONGEST_NAME) + (f"  ({row['kind']})" if several_kinds else ""),
            row["change_us"],
            row["verdict"],
        )
        for row in rows
    ]
    heights = [4, len(bars) + 2]
    with figure_in(path, 10, 1.4 + 0.24 * sum(heights)) as figure:
        spans, changes = figure.subplots(2, height_ratios=heights)
        figure.suptitle(
            f"Per step: {duration(against['before_us'])} before, {duration(against['after_us'])} "
            f"now ({against['change']:+.1%}, {against['verdict']})"
        )
        _draw_spans(spans, against)
        left_out = len(against["changes"]) - len(rows) + against["changes_left_out"]
        _draw_bars(changes, bars, _VERDICT_COLORS, "change of the median per step", left_out)
        changes.use_sticky_edges = False


def _draw_spans(axes: "Axes", against: Report) -> None:
    unit, length = time_unit(against["after_us"])
    sides = {"before": against["before_spans_us"], "now": against["after_spans_us"]}
    for y, (spans, middle) in enumerate(
        zip(sides.values(), (against["before_us"], against["after_us"]), strict=True)
    ):
        # Spread out in their order, so that equal times do not hide each other.
        heights = [y - 0.25 + 0.5 * (n + 0.5) / len(spans) for n in range(len(spans))]
        axes.scatter([span / length for span in spans], heights, s=12, color="0.4", alpha=0.6)
        axes.vlines(middle / length, y - 0.4, y + 0.4, color="C1")
    times = [span for spans in sides.values() for span in spans]
    if max(times) > 4 * min(times) > 0:  # Or outliers would squeeze all the others into one dot.
        from matplotlib.ticker import LogLocator

        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
    axes.set_yticks(
        [0, 1], [f"{side} ({counted(len(own), 'step')})" for side, own in sides.items()]
    )
    axes.set_xlabel(f"span of each step ({unit}); the line is the median")
    axes.invert_yaxis()


def _draw_bars(
    axes: "Axes", bars: list[_Bar], colors: dict[str, str], quantity: str, left_out: int
) -> None:
    unit, length = time_unit(max((abs(bar.microseconds) for bar in bars), default=0))
    for group, color in colors.items():
        if chosen := {y: bar.microseconds for y, bar in enumerate(bars) if bar.group == group}:
            lengths = [time / length for time in chosen.values()]
            drawn = axes.barh(list(chosen), lengths, color=color, label=group)
            axes.bar_label(drawn, [duration(time) for time in chosen.values()], padding=3)
    axes.set_yticks(range(len(bars)), [bar.caption for bar in bars])
    more = f"; {counted(left_out, 'more row')} not drawn" if left_out else ""
    axes.set_xlabel(f"{quantity} ({unit}){more}")
    axes.margins(x=0.14, y=0.02)
    axes.invert_yaxis()
    if bars:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _row_caption(row: Report, with_device: bool) -> str:
    _, _, device = row["device"].rpartition("/")
    return caption(row["name"], _LONGEST_NAME) + (
        f"  ({caption(device, 20)})" if with_device else ""
    )
