"""A step as events, once its entries have been read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from tfconfig_msgs.pb.step_stats_pb2 import NodeExecStats
from tfconfig_msgs.steps._names import Kind, Place

# Events and allocations are plain tuples: one costs a third of a named tuple, and the garbage
# collector skips it. Unpack them, or index them with these constants. Times are in nanoseconds.
Event = tuple[int, int, str, str, str, int]
START: Final = 0
DURATION: Final = 1
NODE: Final = 2
OP: Final = 3
INPUTS: Final = 4  # As in the label: `a, b:1, ^c`.
ENTRY: Final = 5  # The index in `Track.entries`.

Allocation = tuple[int, int]
TIME: Final = 0
BYTES: Final = 1  # Negative for a release.


@dataclass
class Track:
    """The events of one kind in one `DeviceStepStats`, in order of their start."""

    place: Place
    kind: Kind
    events: list[Event]
    entries: Sequence[NodeExecStats]
    thread_names: dict[int, str]


@dataclass
class Step:
    """`origin` is the earliest start on the input's clock, and `span` the time to the last end."""

    tracks: list[Track]
    allocations: dict[str, list[Allocation]]  # By allocator, in order of time.
    origin: int
    span: int
    warnings: list[str]
