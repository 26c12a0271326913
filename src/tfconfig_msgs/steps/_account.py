"""The account of wall time, and the causes behind its parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add

from tfconfig_msgs._profiles import grouped
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.steps._host_ops import computing, host_ops
from tfconfig_msgs.steps._intervals import Coverage, covered, in_order, merged
from tfconfig_msgs.steps._model import OP, PARTS, Kind, Part, RawEvent, StepModel, Trait

_WAITING_OPS = frozenset(
    {"IteratorGetNext", "IteratorGetNextAsOptional", "IteratorGetNextSync", "waiting for input"}
    | {f"QueueDequeue{how}{version}" for how in ("", "Many", "UpTo") for version in ("", "V2")}
)
_BUSY_PIPELINE = 0.85
_LEAST_WAIT = 0.02  # A share of the wall time. Even taking a batch that is ready costs a little.


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Account:
    """All time from the first step's start to the last one's end. The five parts add up to it.

    An instant is `compile` if a function was traced or compiled, else `input` if the program waited
    for tf.data, else `compute` if an op of a step ran, else `host` inside a step, else `between`.
    An op that runs Python or writes files is no compute. `is_starved` says that the program waits
    for a pipeline that is busy for 85% of the time or more, so that faster ops would gain little.
    """

    wall_us: float = 0.0
    compile_us: float = 0.0
    input_us: float = 0.0
    compute_us: float = 0.0
    host_us: float = 0.0
    between_us: float = 0.0
    is_starved: bool = False

    @property
    def bound_by(self) -> Part:
        """`input` if the program is starved, else the largest part."""
        parts = parts_by_name(self)
        return "input" if self.is_starved else max(parts, key=parts.__getitem__)


@dataclass
class Causes:
    """What steps have shown so far, in nanoseconds."""

    steps: int = 0
    parts: list[int] = field(default_factory=lambda: [0] * len(PARTS))
    traits: set[Trait] = field(default_factory=set)
    compiled: Counter[tuple[str, bool]] = field(default_factory=Counter)
    compiling_steps: dict[str, set[int]] = field(default_factory=dict)  # Step numbers by function.
    host_work: Counter[str] = field(default_factory=Counter)
    waited_for: Counter[tuple[Kind, str, str]] = field(default_factory=Counter)
    is_session: bool = False
    pipeline: int = 0
    events: Counter[Kind] = field(default_factory=Counter)  # The number of events of each kind.
    steps_with: Counter[str] = field(default_factory=Counter)  # How many steps ran each eager op.
    host_spans: Counter[str] = field(default_factory=Counter)
    hosts: dict[str, str] = field(default_factory=dict)  # Each device's host.

    def add(self, step: StepModel) -> None:
        parts, host_work = _parts_and_host_work(step)
        self.parts = list(map(add, self.parts, parts))
        self.host_work.update(host_work)
        self.waited_for.update(step.waited_for)
        self.host_spans[step.host] += step.span
        self.is_session |= not step.clock
        for track in step.tracks:
            self.events[track.kind] += len(track.events)
            self.hosts[track.device] = step.host
        eager = (track.events for track in step.tracks + step.outside if track.kind == "eager")
        self.steps_with.update({event[OP] for events in eager for event in events})
        if timing := step.timing:
            self.traits |= timing.traits
            self.pipeline += timing.pipeline
            for (function, is_tracing), count in timing.compiled.items():
                self.compiled[function, is_tracing] += count
                self.compiling_steps.setdefault(function, set()).add(self.steps)
        self.steps += 1

    def account(self) -> Account:
        wall, waited = sum(self.parts), self.parts[PARTS.index("input")]
        is_starved = waited > _LEAST_WAIT * wall and self.pipeline >= _BUSY_PIPELINE * wall
        return replace(account_of(self.parts), is_starved=is_starved)

    def span_us(self, device: str) -> float:
        """The span of the steps of the device's own host. Never 0."""
        return self.host_spans[self.hosts[device]] / 1000 or 1

    def by_function(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for (function, _), count in self.compiled.items():
            counts[function] += count
        return dict(counts.most_common())


def account_of(parts: Sequence[int]) -> Account:
    compiling, waiting, working, on_host, between = (time / 1000 for time in parts)
    return Account(sum(parts) / 1000, compiling, waiting, working, on_host, between)


def parts_by_name(account: Account) -> dict[Part, float]:
    return {part: getattr(account, f"{part}_us") for part in PARTS}


def parts_of(step: StepModel) -> Sequence[int]:
    return _parts_and_host_work(step)[0]


def _parts_and_host_work(step: StepModel) -> tuple[Sequence[int], dict[str, int]]:
    """A step's parts and its host work. A `Session`'s step, or one of 0.2.0, has only its span."""
    if step.timing:
        return step.timing.parts, step.timing.host_work

    def time_of(*lists: list[RawEvent]) -> int:
        return covered(in_order(lists), step.origin + step.span, step.origin)

    tracks = [t for t in step.tracks if t.kind in ("executor", "eager", "kernel", "copy")]
    events, waits = in_order(track.events for track in tracks), waits_of(step)
    on_host = host_ops(events)
    working = computing(events, Coverage(merged(on_host)))
    waited, worked = time_of(waits), time_of(waits, working)
    by_op = grouped([event[OP] for event in on_host], on_host)
    work = {op: time for op in by_op if (time := time_of(waits, working, by_op[op]) - worked)}
    return (0, waited, worked - waited, step.span - worked, 0), work


def waits_of(step: StepModel) -> list[RawEvent]:
    """One event for each batch that was fetched."""
    tracks = step.context if step.clock else [t for t in step.tracks if t.kind == "executor"]
    return in_order([e for e in track.events if e[OP] in _WAITING_OPS] for track in tracks)


def cause_of_waiting(covered: Mapping[tuple[Kind, str, str], int]) -> list[str]:
    """The slow stage, and its op. Stages nearer the consumer wait as long, so the deepest wins."""
    stages = {node: time for (kind, node, _), time in covered.items() if kind == "stage"}
    ops = {f"{node}:{op}": time for (kind, node, op), time in covered.items() if kind == "input"}
    longest = max(stages.values(), default=0)
    long_stages = [node for node, time in stages.items() if 2 * time >= longest]
    cause = []
    if long_stages:
        cause.append(max(long_stages, key=lambda node: (node.count("::"), stages[node])))
    if ops and 2 * max(ops.values()) >= longest:
        cause.append(max(ops, key=ops.__getitem__))
    return cause
