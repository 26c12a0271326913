"""Draws a report: each step's account, the slowest rows and the busy devices, or a comparison."""

from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from tfconfig_msgs._io import PathLike, writing
from tfconfig_msgs._support.plots import caption, figure_in, plot_format
from tfconfig_msgs._support.units import duration, time_unit
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.steps._account import parts_by_name
from tfconfig_msgs.steps._gate.comparison import Comparison
from tfconfig_msgs.steps._model import KINDS
from tfconfig_msgs.steps._output.records import Against, Report
from tfconfig_msgs.steps._summary import OpTime

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_BARS = 60
_MAX_STEPS = 120
_PART_COLORS = {
    "compile": "#d55e00",
    "input": "#e69f00",
    "compute": "#0072b2",
    "host": "#cc79a7",
    "between": "0.7",
}
_LONGEST_NAME = 64
_KIND_COLORS = {str(kind): f"C{number}" for number, kind in enumerate(KINDS)}
_VERDICT_COLORS = {"slower": "C3", "faster": "C0", "no clear change": "0.7", "too few steps": "0.7"}


class _Bar(NamedTuple):
    caption: str
    microseconds: float
    group: str  # The kind or the verdict, which decides the color.


def plot_summary(path: PathLike, report: Report, limit: int | None) -> None:
    devices, rows = list(report.busy_shares)[:_MAX_BARS], report.rows[:limit][:_MAX_BARS]
    bars = [_Bar(_row_caption(row, len(devices) > 1), row.self_us, row.kind) for row in rows]
    steps, heights = len(report.each_step), [9, len(bars) + 2, len(devices) + 0.5]
    with (
        writing(path) as stream,
        figure_in(stream, plot_format(path), 10, 1.8 + 0.24 * sum(heights)) as figure,
    ):
        account, times, busy = figure.subplots(3, height_ratios=heights)
        figure.suptitle(f"{duration(report.account.wall_us)} in {counted(steps, 'step')}")
        _draw_account(account, report)
        _draw_bars(times, bars, _KIND_COLORS, "self time", len(report.rows) - len(rows))
        if len({bar.group for bar in bars}) > 1:
            times.set_title("Kinds overlap in time, so do not add them up", loc="left", fontsize=9)

        shares = [100 * report.busy_shares[device] for device in devices]
        busy.bar_label(busy.barh(range(len(devices)), shares, color="0.6"), fmt="%.0f%%", padding=3)
        busy.set_yticks(range(len(devices)), list(map(caption, devices)))
        busy.set(xlim=(0, 1.06 * max([100, *shares])), xlabel="busy (% of the span)")
        busy.invert_yaxis()


def plot_comparison(path: PathLike, against: Against, limit: int | None) -> None:
    rows, found = against.changes[:limit][:_MAX_BARS], against.comparison
    several_kinds = len({row.kind for row in rows}) > 1
    bars = [
        _Bar(
            caption(row.name, _LONGEST_NAME) + (f"  ({row.kind})" if several_kinds else ""),
            row.change_us,
            row.verdict,
        )
        for row in rows
    ]
    heights = [4, 5, len(bars) + 2]
    with (
        writing(path) as stream,
        figure_in(stream, plot_format(path), 10, 2 + 0.24 * sum(heights)) as figure,
    ):
        times, parts, changes = figure.subplots(3, height_ratios=heights)
        figure.suptitle(
            f"Per step: {duration(found.before_us)} before, {duration(found.after_us)} now "
            f"({found.change:+.1%}; the mean {found.total_change:+.1%}): {found.verdict}"
        )
        _draw_times(times, found)
        _draw_parts(parts, found)
        left_out = len(against.changes) - len(rows)
        _draw_bars(changes, bars, _VERDICT_COLORS, "change of the median per step", left_out)
        changes.use_sticky_edges = False


def _draw_account(axes: "Axes", report: Report) -> None:
    from matplotlib.ticker import MaxNLocator

    accounts = [parts_by_name(step.account) for step in report.each_step]
    size = -(-len(accounts) // _MAX_STEPS)  # The steps in each bar.
    groups = [accounts[start : start + size] for start in range(0, len(accounts), size)]
    unit, length = time_unit(max(step.account.wall_us for step in report.each_step))
    places, bottoms = [1 + size * number for number in range(len(groups))], [0.0] * len(groups)
    for part, share in report.shares().items():
        heights = [fmean(parts[part] for parts in group) / length for group in groups]
        label = f"{part} {share:.0%}"
        axes.bar(places, heights, 0.85 * size, bottoms, color=_PART_COLORS[part], label=label)
        bottoms = [bottom + height for bottom, height in zip(bottoms, heights, strict=True)]
    axes.set_title(caption(next(iter(report.findings), ""), 100), loc="left", fontsize=9)
    axes.set_xlabel("step" if size == 1 else f"step; a bar is the mean of {size}")
    axes.set_ylabel(f"{'inside run' if report.is_session else 'start to start'} ({unit})")
    axes.set_xlim(1 - 0.7 * size, max(places[-1] + 0.7 * size, 6))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)


def _draw_parts(axes: "Axes", found: Comparison) -> None:
    parts = found.parts
    unit, length = time_unit(max(map(sum, zip(*parts.values(), strict=True))))
    lefts = [0.0, 0.0]
    for part, times in parts.items():
        widths = [time / length for time in times]
        axes.barh(["before", "now"], widths, 0.6, lefts, color=_PART_COLORS[part], label=part)
        lefts = [left + width for left, width in zip(lefts, widths, strict=True)]
    axes.set_xlabel(f"the mean step ({unit})")
    axes.invert_yaxis()
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _draw_times(axes: "Axes", found: Comparison) -> None:
    unit, length = time_unit(found.after_us)
    for y, (side_us, middle) in enumerate(
        zip(found._times_us, (found.before_us, found.after_us), strict=True)
    ):
        # Spread out, so that equal times do not hide each other.
        heights = [y - 0.25 + 0.5 * (n + 0.5) / len(side_us) for n in range(len(side_us))]
        axes.scatter([time / length for time in side_us], heights, s=12, color="0.4", alpha=0.6)
        axes.vlines(middle / length, y - 0.4, y + 0.4, color="C1")
    times = [time for side_us in found._times_us for time in side_us]
    if max(times) > 4 * min(times) > 0:  # A linear axis would squeeze most steps into one dot.
        from matplotlib.ticker import LogLocator

        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
    sides = zip(("before", "now"), found._steps, strict=True)
    axes.set_yticks([0, 1], [f"{side} ({counted(count, 'step')})" for side, count in sides])
    axes.set_xlabel(f"each step ({unit}); the line is the median")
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


def _row_caption(row: OpTime, with_device: bool) -> str:
    _, _, device = row.device.rpartition("/")
    return caption(row.op, _LONGEST_NAME) + (f"  ({caption(device, 20)})" if with_device else "")
