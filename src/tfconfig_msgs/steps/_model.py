"""A step as events, whatever format it was read from. Times are in nanoseconds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import Any, Final, Literal, get_args

Kind = Literal["executor", "eager", "kernel", "copy", "stage", "input", "host"]
KINDS: tuple[Kind, ...] = get_args(Kind)

Part = Literal["compile", "input", "compute", "host", "between"]
PARTS: tuple[Part, ...] = get_args(Part)
# What a capture is like. "asynchronous": its steps only issue work, which is done much later.
# "calls": nothing marks its steps, so the calls of functions stand for steps.
Trait = Literal["keras", "jax", "hides compilation", "asynchronous", "unmarked", "calls"]
DEVICE_PREFETCH = "device_prefetch"  # The label of a strategy's own stages.

# Events are plain tuples: one costs a third of a named tuple, and the garbage collector skips it.
# Unpack them, or index them with these constants.
RawEvent = tuple[int, int, int, str, str, Any, str, int]
START: Final = 0
DURATION: Final = 1
SELF: Final = 2  # The duration, less that of the work nested in it.
NODE: Final = 3
OP: Final = 4
INPUTS: Final = 5  # A node's inputs, `a, b:1, ^c`, or the id that joins a launch to its work.
THREAD: Final = 6  # The thread or the stream. Empty where the trace does not say.
DETAIL: Final = 7  # The index in `Track.details`.

Sample = tuple[int, int]
TIME: Final = 0
BYTES: Final = 1

_CALL_OPS = frozenset(
    {"PartitionedCall", "StatefulPartitionedCall", "RemoteCall", "SymbolicGradient", "For"}
    | {f"{prefix}{op}" for prefix in ("", "Stateless", "_") for op in ("While", "If", "Case")}
)


@lru_cache(maxsize=4096)
def is_call(op: str) -> bool:
    return op in _CALL_OPS or op.startswith("__inference_")


@dataclass
class Track:
    """Events of one kind on one device, in order of their start.

    A node's detail is its outputs, as `0: DT_FLOAT[64,200]`. Any other event's is its label.
    """

    device: str
    kind: Kind
    events: list[RawEvent]
    details: Sequence[str]


@dataclass(frozen=True)
class Clock:
    """Steps with equal `capture` count from one moment. `offset` is from that to the step's 0."""

    capture: str
    offset: int = 0


@dataclass
class Timing:
    """Where the time went from the start of a profile's step to that of the next."""

    parts: tuple[int, ...]  # In the order of `PARTS`.
    gap: int | None  # From the step's end to the next step's start. None for a capture's last.
    run: str  # An id that all hosts of one capture share.
    traits: frozenset[Trait]
    compiled: dict[tuple[str, bool], int]  # Counts, by function and whether it was traced.
    host_work: dict[str, int]
    pipeline: int = 0  # The time in which any stage of tf.data ran.


def capture_id(path: str) -> str:
    """Tells captures apart, without bringing their paths into a pickle."""
    return sha256(os.fsencode(path)).hexdigest()[:16]


@dataclass
class StepModel:
    name: str
    tracks: list[Track]
    origin: int
    span: int
    warnings: list[str] = field(default_factory=list)
    # By allocator, in order of time: the step's own allocations, and releases as negative bytes.
    allocations: dict[str, list[Sample]] = field(default_factory=dict)
    in_use: dict[str, int] = field(default_factory=dict)  # The most that each allocator held.

    # The rest is known only of the steps of a profile, which has no graph.
    clock: Clock | None = None
    host: str = ""  # Set only where there are several hosts.
    input_wait: int = 0
    # How much of the waiting each stage and op of the input pipeline covers, by kind, node and op.
    waited_for: dict[tuple[Kind, str, str], int] = field(default_factory=dict)
    outside: list[Track] = field(default_factory=list)  # Work between this step and the next.
    context: list[Track] = field(default_factory=list)  # Launches and waits, which are no work.
    levels: dict[str, list[Sample]] = field(default_factory=dict)  # Bytes in use, by allocator.
    annotations: list[Track] = field(default_factory=list)  # These include Python's frames.
    timing: Timing | None = None
