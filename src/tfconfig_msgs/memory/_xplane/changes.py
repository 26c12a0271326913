"""Takes each allocation and free, and the starts of the steps, from one host's XSpace."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from operator import add, itemgetter
from typing import Any

from tfconfig_msgs._profiles import (
    ALLOCATION,
    DEALLOCATION,
    MARKER_STATS,
    Events,
    Marker,
    Markers,
    Space,
    allocator_name,
    grouped,
    without_validation,
)
from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs.memory._model.events import Description
from tfconfig_msgs.pb.types_pb2 import DataType

# The time, the address, the bytes in use and reserved after it, those reserved, the buffer's bytes,
# and its description, which a free lacks. Flat, as a profile has millions.
Change = tuple[int, int, int, int, int, Description | None]

_NUMBERS = (
    *("addr", "bytes_allocated", "bytes_reserved", "bytes_available", "peak_bytes_in_use"),
    *("allocation_bytes", "requested_bytes"),
)
STATS = MARKER_STATS | {*_NUMBERS, "allocator_name", "index_on_host", "tf_op", "shape", "data_type"}
_NO_OP = None, "", "(null)", "dummy"
# A TPU's shape has a type before it, and a layout after it. Windows has damaged some shapes.
_SHAPE = re.compile(rb"\w*\[((?:[0-9]{1,19}(?:,[0-9]{1,19}){0,63})?)\](?:\{.*)?")


@dataclass
class History:
    """One allocator's changes and figures. A figure that no event states is None."""

    changes: list[Change] = field(default_factory=list)
    limit: int | None = None
    lifetime_peak: int | None = None


@dataclass
class HostMemory:
    name: str
    histories: dict[str, History]
    step_starts: list[int]
    notes: list[str]


def host_memory(space: Space) -> HostMemory:
    """Each allocator's history, and the steps' starts. Can raise one of `MALFORMED`."""
    histories: dict[str, History] = {}
    markers = Markers()
    for plane in space.planes:
        for line in plane.lines() if plane.name.startswith("/host:") else ():
            for group in line.groups():
                if group.name not in (ALLOCATION, DEALLOCATION):
                    markers.look_at(group, f"{plane.name} {line.id}")
                    continue
                for events in group.with_stats():
                    if not _add(events, histories):
                        space.problems.add("some memory events lack their sizes, and are left out")
    has_gpu = any(plane.name.startswith("/device:GPU:") for plane in space.planes)
    if has_gpu and histories and all("host" in name or "cpu" in name for name in histories):
        space.problems.add("only the host's memory shows; cuda_malloc_async writes no events")
    for history in histories.values():
        history.changes.sort(key=itemgetter(0))
    return HostMemory(
        space.host, histories, _step_starts(markers, histories.values()), space.notes()
    )


def read_shape(text: bytes) -> tuple[int, ...] | None:
    match = _SHAPE.fullmatch(text)
    return tuple(map(int, match[1].replace(b",", b" ").split())) if match else None


def _add(events: Events, histories: dict[str, History]) -> bool:
    """Adds the events to their allocators' histories. False if their sizes cannot be read."""
    stats, is_allocation = events.stats, events.name == ALLOCATION
    needed = {"addr", "bytes_allocated", *(["allocation_bytes"] if is_allocation else [])}
    columns = {name: events.column(name, 0) for name in _NUMBERS}
    if not needed <= stats.keys() or any(set(map(type, col)) - {int} for col in columns.values()):
        return False
    sizes, reserved = columns["allocation_bytes"], columns["bytes_reserved"]
    if min(sizes + reserved + columns["bytes_allocated"], default=0) < 0:
        return False
    descriptions: Iterable[Description | None] = repeat(None)
    if is_allocation:
        owners = map(events.column, ("tf_op", "data_type", "shape"))
        descriptions = map(_description, sizes, stats.get("requested_bytes", sizes), *owners)
    levels = list(map(add, columns["bytes_allocated"], reserved))
    times = events.starts
    changes = list(zip(times, columns["addr"], levels, reserved, sizes, descriptions, strict=False))
    names = stats.get("allocator_name") or events.column("index_on_host", "")
    for name, rows in grouped(names, range(len(changes))).items():
        history = histories.setdefault(allocator_name(name), History())
        history.changes += map(changes.__getitem__, rows)
        if "bytes_available" in stats and history.limit is None:
            history.limit = levels[rows[0]] + columns["bytes_available"][rows[0]]
        if "peak_bytes_in_use" in stats:
            peaks = map(columns["peak_bytes_in_use"].__getitem__, rows)
            history.lifetime_peak = max(history.lifetime_peak or 0, *peaks)
    return True


@lru_cache(maxsize=1 << 14)  # Each step makes the same buffers again.
def _description(size: int, requested: int, op: Any, dtype: Any, shape: Any) -> Description:
    is_typed = isinstance(dtype, int) and dtype > 0
    return (
        size,
        requested,
        b"" if op in _NO_OP else str(op).encode(),
        str(name_or_number(DataType, dtype)).encode() if is_typed else None,
        str(shape).encode() if shape else None,
        0,
    )


def _step_starts(markers: Markers, histories: Collection[History]) -> list[int]:
    """The starts of the commonest kind of step on one thread, without validation."""
    threads = {marker: thread for thread, own in markers.steps().items() for marker in own}
    kept = without_validation(list(threads), (_owners(marker, histories) for marker in threads))
    kinds = ((threads[marker], re.sub(r" -?[0-9]+$", "", marker.name)) for marker in kept)
    return max(grouped(kinds, (marker.start for marker in kept)).values(), key=len, default=[])


def _owners(step: Marker, histories: Collection[History]) -> Iterator[str]:
    """The ops that allocated during the step."""
    times = step.start, step.start + step.duration
    for changes in (history.changes for history in histories):
        first, last = (bisect_left(changes, time, key=itemgetter(0)) for time in times)
        yield from (buffer[2].decode() for *_, buffer in changes[first:last] if buffer)
