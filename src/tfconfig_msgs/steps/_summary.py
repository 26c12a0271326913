"""Totals of steps' events."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from operator import itemgetter

from tfconfig_msgs._runtime.public import opens_old_pickles, public
from tfconfig_msgs._support.collector import collector_paused
from tfconfig_msgs.steps._account import Account, Causes, cause_of_waiting
from tfconfig_msgs.steps._advice import advice
from tfconfig_msgs.steps._grouping import Grouping, named
from tfconfig_msgs.steps._intervals import covered, in_order
from tfconfig_msgs.steps._model import (
    BYTES,
    DURATION,
    KINDS,
    SELF,
    Kind,
    RawEvent,
    StepModel,
    Track,
)


@public("tfconfig_msgs.steps")
@opens_old_pickles
@dataclass(frozen=True, slots=True)
class OpTime:
    """All executions of one op, of one kind, on one device.

    `total_us` includes nested work, and `self_us` does not. `median_us` and `max_us` are of single
    executions, with their nested work. In rows by node or scope, `op` holds that name. A node's
    row has its `op_type`, and its `outputs` where the trace has them, as `0: DT_FLOAT[64,200]`.
    """

    op: str
    kind: Kind
    device: str
    count: int
    total_us: float
    self_us: float = 0.0
    median_us: float = 0.0
    max_us: float = 0.0
    op_type: str = ""
    outputs: str = ""


@public("tfconfig_msgs.steps")
@opens_old_pickles
@dataclass(frozen=True)
class Summary:
    """Where the time of one or several steps went.

    `span_us` is the sum of `step_spans_us`, and `ops` has the largest total first. `busy_us` is
    the time in which each device did anything. `peak_bytes` is each allocator's peak of a step's
    own allocations, and `in_use_bytes` the most that it held in all.

    `account` has all of the time, also that between the steps, and `advice` what can help against
    its causes. `compiled` counts the calls that traced or compiled, by function. `host_work`
    has the microseconds of `host` and `between` by annotation, function or op, the largest first.

    A profile also gives `input_wait_us`, inside the steps; `waited_for`, the stage of the input
    pipeline that most waiting was for, followed by its op if one explains it; and `outside_us`, the
    self time by kind of the work outside every step, which the rows leave out.
    """

    span_us: float
    ops: list[OpTime]
    busy_us: dict[str, float]
    peak_bytes: dict[str, int]
    warnings: list[str]
    step_spans_us: list[float] = field(default_factory=list)
    input_wait_us: float = 0.0
    waited_for: list[str] = field(default_factory=list)
    outside_us: dict[Kind, float] = field(default_factory=dict)
    in_use_bytes: dict[str, int] = field(default_factory=dict)
    account: Account = field(default_factory=Account)
    compiled: dict[str, int] = field(default_factory=dict)
    host_work: dict[str, float] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)

    def total_us(self, kind: Kind) -> float:
        """The time of all events of one kind, with their nested work."""
        if kind not in KINDS:
            raise ValueError(f"the kinds are {', '.join(KINDS)}, not {kind!r}")
        # Whole nanoseconds add up exactly.
        return sum(round(row.total_us * 1000) for row in self.ops if row.kind == kind) / 1000


@collector_paused()
def summarize_steps(
    steps: Iterable[StepModel], by: Grouping = "op", depth: int = 1, causes: Causes | None = None
) -> Summary:
    """Adds up the steps. Also fills `causes`, for a caller that needs more than the summary has."""
    steps, name_of = named(steps, by, depth)
    causes = Causes() if causes is None else causes
    nodes: defaultdict[tuple[Kind, str], dict[str, tuple[str, str]]] = defaultdict(dict)
    durations: defaultdict[tuple[Kind, str], defaultdict[str, list[int]]]
    durations = defaultdict(lambda: defaultdict(list))
    nested: defaultdict[tuple[Kind, str, str], int] = defaultdict(int)
    busy: Counter[str] = Counter()
    outside: Counter[Kind] = Counter()
    peaks: dict[str, int] = {}
    in_use: dict[str, int] = {}
    spans, warnings, input_wait = [], [], 0
    for step in steps:
        spans.append(step.span)
        warnings += [(step.name, warning) for warning in step.warnings]
        input_wait += step.input_wait
        causes.add(step)
        by_device = defaultdict(list)
        for track in step.tracks:
            by_device[track.device].append(track.events)
            by_name = durations[track.kind, track.device]
            for event in track.events:
                duration = event[DURATION]
                by_name[name_of(event)].append(duration)
                if event[SELF] != duration:
                    nested[track.kind, track.device, name_of(event)] += duration - event[SELF]
            if by == "node":
                _describe_nodes(track, nodes[track.kind, track.device])
        for device, tracks in by_device.items():
            busy[device] += _busy_time(step, device, in_order(tracks))
        for track in step.outside:
            outside[track.kind] += sum(map(itemgetter(SELF), track.events))
        for allocator, peak in own_peaks(step).items():
            peaks[allocator] = max(peaks.get(allocator, 0), peak)
        for allocator, size in step.in_use.items():
            in_use[allocator] = max(in_use.get(allocator, 0), size)
    rows = [
        _row(name, *place, times, nested.get((*place, name), 0), nodes[place].get(name, ("", "")))
        for place, by_name in durations.items()
        for name, times in by_name.items()
    ]
    rows.sort(key=lambda row: (-row.total_us, row.op, row.kind, row.device))
    overlong = [
        f"{device} was busy for longer than the steps took: it went on after the host had "
        "ended them"
        for device in sorted(busy)
        if busy[device] / 1000 > 1.05 * causes.span_us(device)
    ]
    return Summary(
        span_us=sum(spans) / 1000,
        ops=rows,
        busy_us={device: busy[device] / 1000 for device in sorted(busy)},
        peak_bytes=dict(sorted(peaks.items())),
        warnings=[
            *named_warnings(warnings, len(spans)),
            *_missed_kernels(rows, outside["kernel"]),
            *overlong,
        ],
        step_spans_us=[span / 1000 for span in spans],
        input_wait_us=input_wait / 1000,
        waited_for=cause_of_waiting(causes.waited_for),
        outside_us={kind: outside[kind] / 1000 for kind in KINDS if kind in outside},
        in_use_bytes=dict(sorted(in_use.items())),
        account=causes.account(),
        compiled=causes.by_function(),
        host_work={name: time / 1000 for name, time in causes.host_work.most_common()},
        advice=advice(causes),
    )


def _busy_time(step: StepModel, device: str, events: list[RawEvent]) -> int:
    # A prefetching thread works on into the next step, whose time would then count twice.
    if step.clock and "/host:" in device:
        return covered(events, step.origin + step.span)
    return covered(events)


def own_peaks(step: StepModel) -> dict[str, int]:
    return {
        allocator: max(accumulate(map(itemgetter(BYTES), records)))
        for allocator, records in step.allocations.items()
    }


def named_warnings(warnings: list[tuple[str, str]], step_count: int) -> list[str]:
    """The warnings' texts, each with its step's name if there are several steps."""
    return [f"{name}: {text}" if step_count > 1 else text for name, text in warnings]


def _missed_kernels(rows: list[OpTime], outside: int) -> list[str]:
    if outside <= 1000 * sum(row.self_us for row in rows if row.kind == "kernel"):
        return []
    return [
        "most of the kernels' time lies outside the steps, so the rows leave it out; if it is the "
        "steps' own, call jax.block_until_ready inside each step"
    ]


def _describe_nodes(track: Track, known: dict[str, tuple[str, str]]) -> None:
    """Adds the op and the outputs of each node's first execution."""
    for _, _, _, node, op, _, _, detail in track.events:
        if node not in known:
            known[node] = op, track.details[detail] if track.kind == "executor" else ""


def _row(
    name: str, kind: Kind, device: str, durations: list[int], nested: int, node: tuple[str, str]
) -> OpTime:
    durations.sort()
    count, total = len(durations), sum(durations)
    median = (durations[(count - 1) // 2] + durations[count // 2]) / 2
    times = total / 1000, (total - nested) / 1000, median / 1000, durations[-1] / 1000
    return OpTime(name, kind, device, count, *times, *node)
