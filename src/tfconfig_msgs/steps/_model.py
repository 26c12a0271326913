"""A step as events, once its entries have been read."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfconfig_msgs.pb.step_stats_pb2 import NodeExecStats
from tfconfig_msgs.steps._names import Kind, Place

# Start and duration in nanoseconds, node, op, the text of the inputs, and the entry's position.
# A plain tuple of these costs a third of a named one, and the garbage collector skips it.
Event = tuple[int, int, str, str, str, int]
Allocation = tuple[int, int]  # Time in nanoseconds, and signed bytes.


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
    """Times are the input's: `origin` is the earliest, and `span` leads to the latest end."""

    tracks: list[Track]
    allocations: dict[str, list[Allocation]]  # By allocator, in order of time.
    origin: int
    span: int
    warnings: list[str]
