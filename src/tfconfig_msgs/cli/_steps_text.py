"""Prints the report of `tfmsgs steps`."""

from statistics import median

from tfconfig_msgs._support.units import duration
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.cli._output import say
from tfconfig_msgs.cli._tables import Column, names, print_columns, say_wrapped
from tfconfig_msgs.steps._internal import Report

_LOCAL = "/job:localhost/replica:0/task:0"


def print_report(report: Report, top: int | None) -> None:
    _print_overview(report)
    shortened = [
        _print_steps(report["each_step"], top),
        _print_devices(report["devices"]),
        _print_rows(report["by"], report["rows"], report["rows_left_out"]),
        _print_nodes(report["slowest_nodes"]),
        _print_memory(report["peak_bytes"], report["in_use_bytes"]),
    ]
    if against := report.get("against"):
        shortened.append(_print_changes(report, against))
    if any(shortened):
        say()
        say_wrapped("Some names are shortened; --json has them whole.")


def _print_overview(report: Report) -> None:
    spans = [step["span_us"] for step in report["each_step"]]
    text = f"Span {duration(report['span_us'])} in {counted(len(spans), 'step')}"
    if len(spans) > 1:
        text += f": median {duration(median(spans))}, from {duration(min(spans))}"
        text += f" to {duration(max(spans))}"
    say_wrapped(text)
    if kinds := _kinds(report["self_us"]):
        say_wrapped(f"Self time: {kinds}")
    if wait := report["input_wait_us"]:
        cause = f", for {', in '.join(report['waited_for'])}" if report["waited_for"] else ""
        say_wrapped(f"Waiting for input: {duration(wait)} ({wait / report['span_us']:.0%}){cause}")
    if kinds := _kinds(report["outside_us"]):
        say_wrapped(f"Outside the steps, and left out: {kinds}")


def _kinds(times: dict[str, float]) -> str:
    return ", ".join(f"{kind} {duration(time)}" for kind, time in times.items() if time)


def _print_steps(steps: list[Report], top: int | None) -> bool:
    if len(steps) == 1:
        return False
    shown = steps[:top]
    columns = [_times("span", shown, "span_us")]
    if any(step["input_wait_us"] for step in shown):
        shares = [f"{step['input_wait_us'] / (step['span_us'] or 1):.0%}" for step in shown]
        columns.append(Column("input wait", shares))
    columns.append(names("step", [step["name"] for step in shown]))
    causes = [step["waited_for"][-1] if step["waited_for"] else "" for step in shown]
    if len(set(causes)) > 1:
        columns.append(names("waited for", causes))
    shortened = print_columns(columns)
    _say_left_out(len(steps) - len(shown), "more step")
    return shortened


def _print_devices(devices: list[Report]) -> bool:
    return bool(devices) and print_columns(
        [
            _times("busy", devices, "busy_us"),
            Column("of span", [f"{one['share']:.1%}" for one in devices]),
            names("device", [_device(one["device"]) for one in devices]),
        ]
    )


def _print_rows(by: str, rows: list[Report], left_out: int) -> bool:
    if not rows:
        return False
    columns = _self_times(rows)
    if any(row["total_us"] != row["self_us"] for row in rows):
        columns.append(_times("total", rows, "total_us"))
    common = []  # What every row has goes into the last heading.
    counts = {row["count"] for row in rows}
    if len(counts) > 1:
        columns.append(Column("count", [f"{row['count']:,}" for row in rows]))
    if counts != {1}:
        columns += [_times("median", rows, "median_us"), _times("max", rows, "max_us")]
    for heading, cells in (
        ("kind", [row["kind"] for row in rows]),
        ("device", [_device(row["device"]) for row in rows]),
    ):
        if len(set(cells)) > 1:
            columns.append(names(heading, cells))
        else:
            common.append(cells[0])
    if len(counts) == 1:
        common.append(f"{counted(rows[0]['count'], 'run')} each")
    heading = f"{by} ({', '.join(common)})" if common else by
    shortened = print_columns([*columns, names(heading, [row["name"] for row in rows])])
    _say_left_out(left_out, "more row")
    return shortened


def _print_nodes(nodes: list[Report]) -> bool:
    return bool(nodes) and print_columns(
        [*_self_times(nodes), names("slowest nodes", [node["name"] for node in nodes])]
    )


def _self_times(rows: list[Report]) -> list[Column]:
    shares = [f"{row['share']:.1%}" for row in rows]
    return [_times("self", rows, "self_us"), Column("share", shares)]


def _print_memory(peaks: dict[str, int], in_use: dict[str, int]) -> bool:
    allocators = sorted({*peaks, *in_use})
    columns = [
        Column(heading, [f"{sizes[name]:,}" if name in sizes else "-" for name in allocators])
        for heading, sizes in (("step's own peak bytes", peaks), ("most bytes in use", in_use))
        if sizes
    ]
    return bool(columns) and print_columns([*columns, names("allocator", allocators)])


def _print_changes(report: Report, against: Report) -> bool:
    now = report["span_us"] / report["steps"]
    changes = against["changes"]
    say()
    say_wrapped(f"Span per step: {duration(against['span_us'])} before, {duration(now)} now")
    return print_columns(
        [
            Column("change", [duration(row["change_us"], "+") for row in changes]),
            _times("before", changes, "before_us"),
            _times("now", changes, "after_us"),
            names("kind", [row["kind"] for row in changes]),
            names(report["by"], [row["name"] for row in changes]),
        ]
    )


def _times(heading: str, rows: list[Report], key: str) -> Column:
    return Column(heading, [duration(row[key]) for row in rows])


def _device(name: str) -> str:
    return name.replace(_LOCAL, "").replace("/device:", "").removeprefix("/")


def _say_left_out(count: int, noun: str) -> None:
    if count:
        say_wrapped(f"{counted(count, noun)}, which --top all shows")
