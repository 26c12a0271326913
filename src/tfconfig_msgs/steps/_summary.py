"""Totals of a step's events."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from operator import itemgetter
from typing import Literal, get_args

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.steps._clocks import busy_intervals, in_order
from tfconfig_msgs.steps._model import BYTES, DURATION, NODE, OP, Event, Step
from tfconfig_msgs.steps._names import Kind

Grouping = Literal["op", "node", "scope"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def _scope(event: Event) -> str:
    scope, slash, _ = event[NODE].partition("/")
    return scope if slash else "(no scope)"


_GROUP_NAME: dict[Grouping, Callable[[Event], str]] = {
    "op": itemgetter(OP),
    "node": itemgetter(NODE),
    "scope": _scope,
}


@public("tfconfig_msgs.steps")
@dataclass(frozen=True, slots=True)
class OpTime:
    """All executions of one op, of one kind, on one device."""

    op: str
    kind: Kind
    device: str
    count: int
    total_us: float


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Summary:
    """Where the time of one or several steps went.

    `span_us` is the sum of the steps' spans, and `ops` has the slowest first. `busy_us` is the
    time in which each device did anything, and `peak_bytes` each allocator's peak within a step.
    """

    span_us: float
    ops: list[OpTime]
    busy_us: dict[str, float]
    peak_bytes: dict[str, int]
    warnings: list[str]

    def total_us(self, kind: Kind) -> float:
        """The time of all `"executor"`, `"kernel"`, `"copy"` or `"host"` events."""
        if kind not in KINDS:
            raise ValueError(f"the kinds are {', '.join(KINDS)}, not {kind!r}")
        # Whole nanoseconds add up exactly.
        return sum(round(row.total_us * 1000) for row in self.ops if row.kind == kind) / 1000


@dataclass(slots=True)
class _Total:
    count: int = 0
    nanoseconds: int = 0


def summarize_steps(steps: Iterable[Step], by: Grouping = "op") -> Summary:
    """With another grouping, `op` holds the name of the node or scope."""
    name_of = _GROUP_NAME[by]
    totals: defaultdict[tuple[Kind, str], defaultdict[str, _Total]]
    totals = defaultdict(lambda: defaultdict(_Total))
    span, warnings = 0, []
    busy: Counter[str] = Counter()
    peaks: dict[str, int] = {}
    for step in steps:
        span += step.span
        warnings += step.warnings
        by_device = defaultdict(list)
        for track in step.tracks:
            by_device[track.place.device].append(track.events)
            by_name = totals[track.kind, track.place.device]
            for event in track.events:
                total = by_name[name_of(event)]
                total.count += 1
                total.nanoseconds += event[DURATION]
        for device, tracks in by_device.items():
            busy[device] += sum(end - start for start, end in busy_intervals(in_order(tracks)))
        for allocator, records in step.allocations.items():
            peak = max(accumulate(map(itemgetter(BYTES), records)))
            peaks[allocator] = max(peaks.get(allocator, 0), peak)
    rows = [
        OpTime(name, kind, device, total.count, total.nanoseconds / 1000)
        for (kind, device), by_name in totals.items()
        for name, total in by_name.items()
    ]
    rows.sort(key=lambda row: (-row.total_us, row.op, row.kind, row.device))
    busy_us = {device: busy[device] / 1000 for device in sorted(busy)}
    return Summary(span / 1000, rows, busy_us, dict(sorted(peaks.items())), warnings)
