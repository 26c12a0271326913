"""Prints the report of `tfmsgs steps`."""

import re
from collections.abc import Iterable, Mapping
from statistics import median

from tfconfig_msgs._support.units import duration
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.cli._tables import Column, Page, names
from tfconfig_msgs.steps import Change, OpTime
from tfconfig_msgs.steps._internal import FEWEST_STEPS, Against, CriticalPath, Report, StepRow

DEFAULT_TOP = 15
_MOST_LINES = 45
# How many rows are shown, and how many steps, devices and allocators.
_CUTS = [
    (DEFAULT_TOP, 6),
    *((rows, 3) for rows in range(DEFAULT_TOP, 4, -1)),
    (5, 2),
    (4, 1),
    (2, 1),
]
_LOCAL = "/job:localhost/replica:0/task:0"
_SHAPE = re.compile(r"\[[^]]*\]")


def print_report(report: Report, top: int | None, is_default: bool) -> None:
    """Unless the user chose `top`, the tables are cut until all fits on a screen."""
    room = _MOST_LINES - min(2 * len(report.warnings), 6)  # They are on the screen too.
    for rows, others in _CUTS if is_default else [(top, top)]:
        page = _page(report, rows, others)
        if len(page.lines) + 2 * page.is_shortened <= room:
            break
    if report.critical_path:
        _add_path(page, report.critical_path, len(report.each_step), top)
    if page.is_shortened:
        page.text()
        page.text("Some names or columns are shortened; --csv and --json have them whole.")
    page.print()


def _page(report: Report, rows: int | None, others: int | None) -> Page:
    page = Page()
    if report.against:
        _add_comparison(page, report.against, report.by, rows, others)
        return page
    _add_account(page, report)
    _add_steps(page, report.each_step, others)
    _add_devices(page, report, others)
    _add_rows(page, report, rows)
    if nodes := report.slowest_nodes:
        page.table([*_self_times(report, nodes), names("slowest nodes", [n.op for n in nodes])])
    sizes = {"step's own peak bytes": report.peak_bytes, "most bytes in use": report.in_use_bytes}
    _add_memory(page, {heading: own for heading, own in sizes.items() if own}, others)
    return page


def _add_account(page: Page, report: Report) -> None:
    what = "Time inside run" if report.is_session else "Wall time"
    steps = len(report.each_step)
    mean = duration(report.account.wall_us / steps)
    page.text(f"{what}: {mean} a step, in {counted(steps, 'step')}")
    page.text(", ".join(f"{part} {share:.0%}" for part, share in report.shares().items()))
    for sentence in report.findings:
        page.text(sentence)
    for sentence in report.advice:
        page.text(f"- {sentence}")
    page.text()
    spans = report.step_spans_us
    text = f"Span {duration(report.span_us)}"
    if len(spans) > 1:
        text += f": median {duration(median(spans))}, from {duration(min(spans))}"
        text += f" to {duration(max(spans))}"
    page.text(text)
    for heading, times in ("Self time", report.self_us), ("Outside the steps", report.outside_us):
        if kinds := ", ".join(f"{kind} {duration(time)}" for kind, time in times.items() if time):
            page.text(f"{heading}: {kinds}")


def _add_steps(page: Page, steps: list[StepRow], limit: int | None) -> None:
    if len(steps) == 1:
        return
    longest = sorted(range(len(steps)), key=lambda number: -steps[number].account.wall_us)[:limit]
    shown = [steps[number] for number in sorted(longest)]
    columns = [_times("span", (step.span_us for step in shown))]
    if any(step.gap_us for step in shown):
        columns.append(_times("gap", (step.gap_us for step in shown)))
    columns.append(names("mostly", [step.account.bound_by for step in shown]))
    causes = [
        step.waited_for[-1] if step.account.bound_by == "input" and step.waited_for else ""
        for step in shown
    ]
    if len(set(causes) - {""}) > 1:
        columns.append(names("waited for", causes, drop_rank=1))
    heading = "step" if len(shown) == len(steps) else f"step (the longest of {len(steps):,})"
    page.table([*columns, names(heading, [step.name for step in shown])])


def _add_devices(page: Page, report: Report, limit: int | None) -> None:
    shown = list(report.busy_us)
    if limit and len(shown) > limit:
        shown = sorted(shown, key=lambda device: -report.busy_us[device])[:limit]
    if shown:
        page.table(
            [
                _times("busy", (report.busy_us[device] for device in shown)),
                Column("of span", [f"{report.busy_shares[device]:.1%}" for device in shown]),
                names("device", shown),
            ]
        )
    _add_left_out(page, len(report.busy_us) - len(shown), "more device")


def _add_rows(page: Page, report: Report, limit: int | None) -> None:
    if not (rows := report.rows[:limit]):
        return
    columns = _self_times(report, rows)
    if any(row.total_us != row.self_us for row in rows):
        columns.append(_times("total", (row.total_us for row in rows), drop_rank=7))
    counts = {row.count for row in rows}
    if len(counts) > 1:
        columns.append(Column("count", [f"{row.count:,}" for row in rows], drop_rank=3))
    if counts != {1}:
        columns.append(_times("median", (row.median_us for row in rows), drop_rank=6))
        columns.append(_times("max", (row.max_us for row in rows), drop_rank=2))
    varying, common = _varying(
        names("kind", [row.kind for row in rows]),
        names("device", [_device(row.device) for row in rows], drop_rank=1),
        names("op", [row.op_type for row in rows], drop_rank=4),
        names("output", [" ".join(_SHAPE.findall(row.outputs)) for row in rows], drop_rank=5),
    )
    if len(counts) == 1 and counts != {1}:
        common.append(f"{counted(rows[0].count, 'run')} each")
    page.table([*columns, *varying, _names(report.by, common, [row.op for row in rows])])
    _add_left_out(page, len(report.rows) - len(rows), "more row")


def _self_times(report: Report, rows: list[OpTime]) -> list[Column]:
    heading = "of kind" if len({row.kind for row in rows}) > 1 else "share"
    shares = [f"{report.share_of_kind(row):.1%}" for row in rows]
    return [_times("self", (row.self_us for row in rows)), Column(heading, shares)]


def _add_memory(page: Page, sizes: Mapping[str, Mapping[str, int]], limit: int | None) -> None:
    """`sizes` has the columns by their headings."""
    largest = {name: size for own in sizes.values() for name, size in own.items()}
    shown = sorted(sorted(largest, key=lambda name: -largest[name])[:limit])
    columns = [
        Column(heading, [f"{own[name]:,}" if name in own else "-" for name in shown])
        for heading, own in sizes.items()
    ]
    if shown:
        page.table([*columns, names("allocator", shown)])
    _add_left_out(page, len(largest) - len(shown), "more allocator")


def _add_comparison(
    page: Page, against: Against, by: str, rows: int | None, limit: int | None
) -> None:
    found = against.comparison
    before, now = (counted(count, "step") for count in found._steps)
    page.text(
        f"{'Wall time' if found._is_asynchronous else 'Median step'}: {duration(found.before_us)} "
        f"before ({before}), {duration(found.after_us)} now ({now})"
    )
    verdict = f"{found.verdict.capitalize()}: {found.change:+.1%}"
    if found._unlike:
        page.text(found.verdict.capitalize())
    elif found.low is not None:
        page.text(
            f"{verdict}, with a 95% interval of {found.low:+.1%} to {found.high:+.1%}; "
            f"in total {found.total_change:+.1%}"
        )
    elif found._is_asynchronous:
        page.text(verdict)
    else:
        page.text(f"{verdict}, but a verdict needs {FEWEST_STEPS} on each side")
    for note in against.notes:
        page.text(note)
    parts = {part: times for part, times in found.parts.items() if any(times)}
    page.table(
        [*_before_and_now(list(parts.values())), names("part of the mean step", list(parts))]
    )
    changes = against.changes[:rows]
    _add_changes(page, by, changes, len(against.changes) - len(changes))
    for heading, own in ("own peak", found.peak_bytes), ("bytes in use", found.in_use_bytes):
        sides = {
            f"{heading} {side}": {name: pair[n] for name, pair in own.items()}
            for n, side in enumerate(["before", "now"])
        }
        _add_memory(page, sides, limit)


def _before_and_now(pairs: list[tuple[float, float]]) -> list[Column]:
    return [
        Column("change", [duration(now - before, "+") for before, now in pairs]),
        _times("before", (before for before, _ in pairs)),
        _times("now", (now for _, now in pairs)),
    ]


def _add_changes(page: Page, by: str, rows: list[Change], left_out: int) -> None:
    if not rows:
        return
    columns = _before_and_now([(row.before_us, row.after_us) for row in rows])
    if rows[0].verdict != "too few steps":
        columns.append(
            Column("", [row.verdict.replace("no clear change", "noise") for row in rows])
        )
    varying, common = _varying(names("kind", [row.kind for row in rows]))
    page.table([*columns, *varying, _names(by, common, [row.name for row in rows])])
    _add_left_out(page, left_out, "more row")


def _add_path(page: Page, path: CriticalPath, step_count: int, top: int | None) -> None:
    page.text()
    if path.nodes:
        which = f" of {path.step}, the median step" if step_count > 1 else ""
        page.text(
            f"Critical path{which}: {duration(path.work_us)} in {counted(len(path.nodes), 'node')} "
            f"+ {duration(path.wait_us)} of waiting = {duration(path.span_us)}"
        )
        by_time = sorted(path.nodes, key=lambda node: -node.wait_us - node.duration_us)
        shown = sorted(by_time[:top], key=lambda node: node.start_us)
        columns = [
            _times("start", (node.start_us for node in shown)),
            _times("waited", (node.wait_us for node in shown)),
            _times("ran", (node.duration_us for node in shown)),
        ]
        if any(node.guess for node in shown):
            columns.append(Column("", ["guess" if node.guess else "" for node in shown]))
        varying, common = _varying(
            names("device", [_device(node.device) for node in shown], drop_rank=1),
            names("op", [node.op for node in shown], drop_rank=2),
        )
        page.table([*columns, *varying, _names("node", common, [node.node for node in shown])])
        if rest := by_time[len(shown) :]:
            time = duration(sum(node.wait_us + node.duration_us for node in rest))
            page.text(f"{counted(len(rest), 'shorter node')} with {time}, which --top all shows")
        if path.last_wait_us:
            page.text(f"Other work went on for {duration(path.last_wait_us)} after the last node")
    for note in path.notes:
        page.text(f"Note: {note}")


def _varying(*columns: Column) -> tuple[list[Column], list[str]]:
    """The columns whose cells differ, and the one text of each of the others."""
    varying = [column for column in columns if len(set(column.cells)) > 1]
    return varying, [c.cells[0] for c in columns if c not in varying and c.cells[0]]


def _names(heading: str, common: list[str], cells: list[str]) -> Column:
    """What every row has goes into this heading."""
    return names(f"{heading} ({', '.join(common)})" if common else heading, cells)


def _times(heading: str, times: Iterable[float], drop_rank: int = 0) -> Column:
    return Column(heading, list(map(duration, times)), drop_rank=drop_rank)


def _device(name: str) -> str:
    return name.replace(_LOCAL, "").replace("/device:", "").removeprefix("/")


def _add_left_out(page: Page, count: int, noun: str) -> None:
    if count:
        page.text(f"{counted(count, noun)}, which --top all shows")
