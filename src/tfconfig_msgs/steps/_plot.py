"""Draws a summary: the slowest rows or the largest changes, and how busy each device was."""

from typing import NamedTuple

from tfconfig_msgs._support.files import PathLike
from tfconfig_msgs._support.plots import caption, figure_in
from tfconfig_msgs.steps._comparison import Shift
from tfconfig_msgs.steps._model import KINDS
from tfconfig_msgs.steps._summary import OpTime, Summary

_MAX_BARS = 60


class _Bar(NamedTuple):
    caption: str
    length: float
    group: str  # It decides the color.


def plot_summary(path: PathLike, summary: Summary, top: int, shifts: list[Shift] | None) -> None:
    top = min(top, _MAX_BARS)
    if shifts is None:
        several_devices = len(summary.busy_us) > 1
        bars = [_total_bar(row, several_devices) for row in summary.ops[:top]]
        colors: dict[str, str] = {kind: f"C{number}" for number, kind in enumerate(KINDS)}
    else:
        bars = [_change_bar(shift) for shift in shifts[:top]]
        colors = {"slower": "C3", "faster": "C0"}
    devices = list(summary.busy_us.items())[:_MAX_BARS]

    heights = [len(bars) + 2, len(devices) + 0.5]
    with figure_in(path, 9, 1.2 + 0.24 * sum(heights)) as figure:
        times, busy = figure.subplots(2, height_ratios=heights)
        for group, color in colors.items():
            if chosen := {y: bar.length for y, bar in enumerate(bars) if bar.group == group}:
                drawn = times.barh(list(chosen), list(chosen.values()), color=color, label=group)
                times.bar_label(drawn, fmt="{:,.1f}", padding=3)
        times.set_yticks(range(len(bars)), [bar.caption for bar in bars])
        times.set_xlabel("total (us)" if shifts is None else "change per step (us)")
        times.set_title(f"Span {summary.span_us:,.1f} us", loc="left")
        times.use_sticky_edges = shifts is None
        times.margins(x=0.12, y=0.02)
        if bars:
            times.legend(loc="lower right", frameon=False)

        shares = [100 * time / (summary.span_us or 1) for _, time in devices]
        busy.bar_label(busy.barh(range(len(devices)), shares, color="0.6"), fmt="%.0f%%", padding=3)
        busy.set_yticks(range(len(devices)), [caption(name) for name, _ in devices])
        busy.set(xlim=(0, 106), xlabel="busy (% of the span)")
        times.invert_yaxis()
        busy.invert_yaxis()


def _total_bar(row: OpTime, with_device: bool) -> _Bar:
    text = caption(row.op)
    if with_device:
        _, _, device = row.device.rpartition("/")
        text += f"  ({caption(device, 20)})"
    return _Bar(text, row.total_us, row.kind)


def _change_bar(shift: Shift) -> _Bar:
    group = "slower" if shift.change_us > 0 else "faster"
    return _Bar(f"{caption(shift.name)}  ({shift.kind})", shift.change_us, group)
