"""Prints the report of `tfmsgs steps`."""

import re
from statistics import median

from tfconfig_msgs._support.units import duration
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.cli._output import say
from tfconfig_msgs.cli._tables import Column, names, print_columns, say_wrapped
from tfconfig_msgs.steps._internal import FEWEST_STEPS, Report

_LOCAL = "/job:localhost/replica:0/task:0"
_SHAPE = re.compile(r"\[[^]]*\]")


def print_report(report: Report, top: int | None) -> None:
    if against := report.get("against"):
        shortened = _print_comparison(against, report["by"])
    else:
        _print_overview(report)
        shortened = [
            _print_steps(report["each_step"], top),
            _print_devices(report["devices"]),
            _print_rows(report["by"], report["rows"], report["rows_left_out"]),
            _print_nodes(report["slowest_nodes"]),
            _print_memory(report["peak_bytes"], report["in_use_bytes"]),
        ]
    if path := report.get("critical_path"):
        shortened.append(_print_path(path, report["steps"], top))
    if any(shortened):
        say()
        say_wrapped("Some names are shortened; --csv and --json have them whole.")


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
    causes = [_notable_cause(step) for step in shown]
    if len(set(causes) - {""}) > 1:
        columns.append(names("waited for", causes))
    shortened = print_columns(columns)
    _say_left_out(len(steps) - len(shown), "more step")
    return shortened


def _notable_cause(step: Report) -> str:
    is_notable = step["waited_for"] and step["input_wait_us"] > 0.02 * step["span_us"]
    return step["waited_for"][-1] if is_notable else ""


def _print_devices(devices: list[Report]) -> bool:
    return bool(devices) and print_columns(
        [
            _times("busy", devices, "busy_us"),
            Column("of span", [f"{one['share']:.1%}" for one in devices]),
            names("device", [one["device"] for one in devices]),
        ]
    )


def _print_rows(by: str, rows: list[Report], left_out: int) -> bool:
    if not rows:
        return False
    columns = _self_times(rows)
    if any(row["total_us"] != row["self_us"] for row in rows):
        columns.append(_times("total", rows, "total_us"))
    counts = {row["count"] for row in rows}
    if len(counts) > 1:
        columns.append(Column("count", [f"{row['count']:,}" for row in rows]))
    if counts != {1}:
        columns += [_times("median", rows, "median_us"), _times("max", rows, "max_us")]
    varying, common = _varying(
        {
            "kind": [row["kind"] for row in rows],
            "device": [_device(row["device"]) for row in rows],
            "op": [row.get("op", "") for row in rows],
            "output": [" ".join(_SHAPE.findall(row.get("outputs", ""))) for row in rows],
        }
    )
    if len(counts) == 1 and counts != {1}:
        common.append(f"{counted(rows[0]['count'], 'run')} each")
    shortened = print_columns([*columns, *varying, _names(by, common, rows)])
    _say_left_out(left_out, "more row")
    return shortened


def _print_nodes(nodes: list[Report]) -> bool:
    return bool(nodes) and print_columns(
        [*_self_times(nodes), names("slowest nodes", [node["name"] for node in nodes])]
    )


def _self_times(rows: list[Report]) -> list[Column]:
    shares = [f"{row['share']:.1%}" for row in rows]
    heading = "of kind" if len({row["kind"] for row in rows}) > 1 else "share"
    return [_times("self", rows, "self_us"), Column(heading, shares)]


def _print_memory(peaks: dict[str, int], in_use: dict[str, int]) -> bool:
    allocators = sorted({*peaks, *in_use})
    columns = [
        Column(heading, [f"{sizes[name]:,}" if name in sizes else "-" for name in allocators])
        for heading, sizes in (("step's own peak bytes", peaks), ("most bytes in use", in_use))
        if sizes
    ]
    return bool(columns) and print_columns([*columns, names("allocator", allocators)])


def _print_comparison(against: Report, by: str) -> list[bool]:
    sides = [
        f"{duration(against[f'{side}_us'])} {when} "
        f"({counted(len(against[f'{side}_spans_us']), 'step')})"
        for side, when in (("before", "before"), ("after", "now"))
    ]
    say_wrapped(f"Median step: {', '.join(sides)}")
    verdict = f"{against['verdict'].capitalize()}: {against['change']:+.1%}"
    if against["low"] is None:
        say_wrapped(f"{verdict}, but a verdict needs {FEWEST_STEPS} on each side")
    else:
        say_wrapped(
            f"{verdict}, with a 95% interval of {against['low']:+.1%} to {against['high']:+.1%}"
        )
    return [
        _print_changes(by, against["changes"], against["changes_left_out"]),
        _print_sizes("step's own peak bytes", against["peak_bytes"]),
        _print_sizes("most bytes in use", against["in_use_bytes"]),
    ]


def _print_changes(by: str, rows: list[Report], left_out: int) -> bool:
    if not rows:
        return False
    columns = [
        Column("change", [duration(row["change_us"], "+") for row in rows]),
        _times("before", rows, "before_us"),
        _times("now", rows, "after_us"),
    ]
    if rows[0]["verdict"] != "too few steps":
        columns.append(
            Column("", [row["verdict"].replace("no clear change", "noise") for row in rows])
        )
    varying, common = _varying({"kind": [row["kind"] for row in rows]})
    shortened = print_columns([*columns, *varying, _names(by, common, rows)])
    _say_left_out(left_out, "more row")
    return shortened


def _print_sizes(heading: str, sizes: dict[str, Report]) -> bool:
    return bool(sizes) and print_columns(
        [
            Column("before", [f"{size['before']:,}" for size in sizes.values()]),
            Column("now", [f"{size['after']:,}" for size in sizes.values()]),
            names(f"{heading}, by allocator", list(sizes)),
        ]
    )


def _print_path(path: Report, step_count: int, top: int | None) -> bool:
    nodes, shortened = path["nodes"], False
    say()
    if nodes:
        which = f" of {path['step']}, the median step" if step_count > 1 else ""
        say_wrapped(
            f"Critical path{which}: {duration(path['work_us'])} in {counted(len(nodes), 'node')} "
            f"+ {duration(path['wait_us'])} of waiting = {duration(path['span_us'])}"
        )
        by_time = sorted(nodes, key=lambda node: -node["wait_us"] - node["duration_us"])
        shown = sorted(by_time[:top], key=lambda node: node["start_us"])
        columns = [
            _times("start", shown, "start_us"),
            _times("waited", shown, "wait_us"),
            _times("ran", shown, "duration_us"),
        ]
        if any(node["guess"] for node in shown):
            columns.append(Column("", ["guess" if node["guess"] else "" for node in shown]))
        varying, common = _varying(
            {
                "device": [_device(node["device"]) for node in shown],
                "op": [node["op"] for node in shown],
            }
        )
        shortened = print_columns([*columns, *varying, _names("node", common, shown, "node")])
        if rest := by_time[len(shown) :]:
            time = duration(sum(node["wait_us"] + node["duration_us"] for node in rest))
            say_wrapped(f"{counted(len(rest), 'shorter node')} with {time}, which --top all shows")
        if path["last_wait_us"]:
            say_wrapped(
                f"Other work went on for {duration(path['last_wait_us'])} after the last node"
            )
    for note in path["notes"]:
        say_wrapped(f"Note: {note}")
    return shortened


def _varying(columns: dict[str, list[str]]) -> tuple[list[Column], list[str]]:
    """The columns whose cells differ, and the one text of each of the others."""
    varying = [names(heading, cells) for heading, cells in columns.items() if len(set(cells)) > 1]
    return varying, [cells[0] for cells in columns.values() if len(set(cells)) == 1 and cells[0]]


def _names(heading: str, common: list[str], rows: list[Report], key: str = "name") -> Column:
    """What every row has goes into this heading."""
    return names(
        f"{heading} ({', '.join(common)})" if common else heading, [row[key] for row in rows]
    )


def _times(heading: str, rows: list[Report], key: str) -> Column:
    return Column(heading, [duration(row[key]) for row in rows])


def _device(name: str) -> str:
    return name.replace(_LOCAL, "").replace("/device:", "").removeprefix("/")


def _say_left_out(count: int, noun: str) -> None:
    if count:
        say_wrapped(f"{counted(count, noun)}, which --top all shows")
