"""The account of wall time, and the causes behind its parts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from operator import add

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.steps._intervals import in_order, intersection, merged, union
from tfconfig_msgs.steps._model import OP, PARTS, Kind, Part, StepModel, Trait

_WAITING_OPS = frozenset(
    {"IteratorGetNext", "IteratorGetNextAsOptional", "IteratorGetNextSync"}
    | {f"QueueDequeue{how}{version}" for how in ("", "Many", "UpTo") for version in ("", "V2")}
)


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Account:
    """All time from the first step's start to the last one's end. The five parts add up to it.

    An instant is `compile` if a function was traced or compiled, else `input` if the program waited
    for tf.data, else `compute` if an op of a step ran, else `host` inside a step, else `between`.
    """

    wall_us: float = 0.0
    compile_us: float = 0.0
    input_us: float = 0.0
    compute_us: float = 0.0
    host_us: float = 0.0
    between_us: float = 0.0

    @property
    def bound_by(self) -> Part:
        """The largest part."""
        parts = parts_by_name(self)
        return max(parts, key=parts.__getitem__)


@dataclass
class Causes:
    """What steps have shown so far, in nanoseconds."""

    steps: int = 0
    parts: list[int] = field(default_factory=lambda: [0] * len(PARTS))
    traits: set[Trait] = field(default_factory=set)
    compiled: Counter[tuple[str, bool]] = field(default_factory=Counter)
    compiling_steps: dict[str, set[int]] = field(default_factory=dict)  # By function.
    host_work: Counter[str] = field(default_factory=Counter)
    waited_for: Counter[tuple[Kind, str, str]] = field(default_factory=Counter)
    is_session: bool = False
    events: Counter[Kind] = field(default_factory=Counter)  # How many.

    def add(self, step: StepModel) -> None:
        self.parts = list(map(add, self.parts, parts_of(step)))
        for key, time in step.waited_for.items():
            self.waited_for[key] += time
        self.is_session |= not step.clock
        for track in step.tracks:
            self.events[track.kind] += len(track.events)
        if timing := step.timing:
            self.traits |= timing.traits
            for name, time in timing.host_work.items():
                self.host_work[name] += time
            for (function, is_tracing), count in timing.compiled.items():
                self.compiled[function, is_tracing] += count
                self.compiling_steps.setdefault(function, set()).add(self.steps)
        self.steps += 1

    def by_function(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for (function, _), count in self.compiled.items():
            counts[function] += count
        return dict(counts.most_common())


def account_of(parts: Sequence[int]) -> Account:
    return Account(sum(parts) / 1000, *(time / 1000 for time in parts))


def parts_by_name(account: Account) -> dict[Part, float]:
    times = (
        account.compile_us,
        account.input_us,
        account.compute_us,
        account.host_us,
        account.between_us,
    )
    return dict(zip(PARTS, times, strict=True))


def parts_of(step: StepModel) -> Sequence[int]:
    """A `Session`'s trace shows only its span, and so does a step that 0.2.0 stored."""
    if step.timing:
        return step.timing.parts
    tracks = [t for t in step.tracks if t.kind in ("executor", "eager", "kernel", "copy")]
    events = in_order([track.events for track in tracks])
    waits = [event for event in events if event[OP] in _WAITING_OPS]
    if step.clock:
        waits = in_order(
            [[e for e in t.events if e[OP] == "waiting for input"] for t in step.context]
        )
    span = [(step.origin, step.origin + step.span)]
    waiting = intersection(merged(waits), span)
    working = intersection(union(waiting, merged(events)) if waiting else merged(events), span)
    waited, worked = (sum(end - start for start, end in own) for own in (waiting, working))
    return 0, waited, worked - waited, step.span - worked, 0


def cause_of_waiting(covered: Mapping[tuple[Kind, str, str], int]) -> list[str]:
    """Every stage between the consumer and the slow one waits as long, so the deepest is it."""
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
