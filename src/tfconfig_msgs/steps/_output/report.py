"""Makes the report of `tfmsgs steps`."""

from collections import Counter, defaultdict
from dataclasses import asdict, replace
from heapq import nsmallest

from tfconfig_msgs.steps._account import Causes, account_of, cause_of_waiting, parts_of
from tfconfig_msgs.steps._critical_path import caveats, critical_links
from tfconfig_msgs.steps._gate.comparison import compare_steps
from tfconfig_msgs.steps._gate.slowdown import FEWEST_STEPS
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._model import DURATION, KINDS, NODE, OP, SELF, Kind, StepModel, is_call
from tfconfig_msgs.steps._output.findings import findings
from tfconfig_msgs.steps._output.records import Against, CriticalPath, PathNode, Report, StepRow
from tfconfig_msgs.steps._step import event_of, step_of
from tfconfig_msgs.steps._summary import OpTime, Summary, summarize_steps

_SLOWEST_NODES = 3


def report_of(steps: list[StepModel], by: Grouping, depth: int) -> Report:
    causes = Causes()
    summary = summarize_steps(steps, by, depth, causes)
    self_ns: Counter[Kind] = Counter()
    for row in summary.ops:
        self_ns[row.kind] += round(row.self_us * 1000)
    each_step = list(map(_step, steps))
    return Report(
        **vars(summary),
        by=by,
        findings=list(findings(steps, each_step, causes)),
        each_step=each_step,
        self_us={kind: self_ns[kind] / 1000 for kind in KINDS},
        busy_shares={name: time / causes.span_us(name) for name, time in summary.busy_us.items()},
        rows=_by_self_time(summary),
        slowest_nodes=_slowest_nodes(steps, summary, self_ns["kernel"] > 0) if by == "op" else [],
        is_session=not any(step.clock for step in steps),
    )


def comparison_report(
    before: list[StepModel], after: list[StepModel], by: Grouping, depth: int, warnings: list[str]
) -> Against:
    comparison = compare_steps(before, after, by, depth)
    warnings += [f"before: {warning}" for warning in summarize_steps(before).warnings]
    notes = []
    if comparison._unlike:
        notes.append(
            f"The steps are not the same thing. {comparison._unlike} Put the same work on both "
            'sides inside tf.profiler.experimental.Trace("step", step_num=n, _r=1), or use the '
            "same steps_per_execution."
        )
    elif comparison._pace_change and comparison.verdict != "slower":
        notes.append(
            f"The runs start {comparison._pace_change:.1%} further apart. A trace does not show "
            "the work between runs, such as building a feed_dict, nor runs that were not traced."
        )
    elif comparison._is_asynchronous:
        notes.append(
            "Dispatch is asynchronous, so each capture is one sample: its wall time per step. A "
            f"verdict needs {FEWEST_STEPS} captures, or steps that wait for their result."
        )
    elif comparison._is_one_capture_each:
        notes.append(
            "Each side is a single capture. Two processes often differ by more than the steps of "
            "one, so confirm a change with further captures."
        )
    return Against(comparison, [row for row in comparison.rows if row.change_us], notes)


def critical_path_report(steps: list[StepModel]) -> CriticalPath:
    """The critical path of the step with the median span."""
    step = sorted(steps, key=lambda step: step.span)[(len(steps) - 1) // 2]
    links = critical_links(step)
    work = sum(link.event[DURATION] for link in links)
    wait = step.span - work if links else 0
    return CriticalPath(
        step=step.name,
        span_us=step.span / 1000,
        work_us=work / 1000,
        wait_us=wait / 1000,
        last_wait_us=(wait - sum(link.wait for link in links)) / 1000,
        nodes=[
            PathNode(**asdict(event_of(step, track, event)), wait_us=gap / 1000, guess=is_guess)
            for track, event, gap, is_guess in links
        ],
        notes=caveats(step, links),
    )


def _by_self_time(summary: Summary) -> list[OpTime]:
    return sorted(summary.ops, key=lambda row: -row.self_us)


def _step(model: StepModel) -> StepRow:
    step, waited_for = step_of(model), cause_of_waiting(model.waited_for)
    account = account_of(parts_of(model))
    return StepRow(step.name, step.span_us, step.gap_us, step.input_wait_us, waited_for, account)


def _slowest_nodes(steps: list[StepModel], by_op: Summary, has_kernels: bool) -> list[OpTime]:
    """The rows of the slowest nodes: an op says what is slow, and a node's name in which layer."""
    tracks = [t for step in steps for t in step.tracks if t.kind in ("executor", "kernel")]
    # The call of a compiled function would outrank its own kernels.
    if has_kernels and (calls := {row.op for row in by_op.ops if is_call(row.op)}):
        tracks = [replace(t, events=[e for e in t.events if e[OP] not in calls]) for t in tracks]
    # Whole rows cost far more than self times, so only the slowest nodes get a row.
    times: defaultdict[tuple[Kind, str], defaultdict[str, int]]
    times = defaultdict(lambda: defaultdict(int))
    for track in tracks:
        by_node = times[track.kind, track.device]
        for event in track.events:
            by_node[event[NODE]] += event[SELF]
    ranked = ((-time, node) for totals in times.values() for node, time in totals.items())
    nodes = {node for _, node in nsmallest(_SLOWEST_NODES, ranked)}
    slowest = [replace(t, events=[e for e in t.events if e[NODE] in nodes]) for t in tracks]
    return _by_self_time(summarize_steps([StepModel("", slowest, 0, 0)], "node"))[:_SLOWEST_NODES]
