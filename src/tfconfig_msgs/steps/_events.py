"""Reads a StepStats into events, for both the summary and the trace."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from operator import itemgetter
from sys import intern
from typing import Any

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.protocols import (
    AnyRunMetadata,
    AnyStepStats,
)
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.step_stats_pb2 import NodeExecStats, StepStats
from tfconfig_msgs.steps._clocks import Clocks
from tfconfig_msgs.steps._model import DURATION, START, TIME, Allocation, Event, Step, Track
from tfconfig_msgs.steps._names import Kind, Place, executor_op, place_of, tracer_op
from tfconfig_msgs.steps._repeats import drop_repeats

Stats = AnyStepStats | AnyRunMetadata
NO_ENTRIES = (
    "there are no trace entries; turn tracing on with session.run(..., options=RunOptions("
    "trace_level=RunOptions.FULL_TRACE), run_metadata=metadata), and save that metadata"
)
_COLLECTOR_LIMIT = 1 << 20
# Entries fetched at a time. With more, their wrapper objects live long enough to trigger full
# garbage collections, which visit every event.
_CHUNK = 100


def checked_steps(stats: Iterable[Stats]) -> list[StepStats]:
    steps = []
    for given in stats:
        one: Any = adopted(given, StepStats, RunMetadata)
        steps.append(one.step_stats if isinstance(one, RunMetadata) else one)
    if not any(map(entry_count, steps)):
        raise ValueError(NO_ENTRIES)
    return steps


def entry_count(stats: StepStats) -> int:
    return sum(len(device.node_stats) for device in stats.dev_stats)


def read_steps(steps: list[StepStats], advance: Advance) -> Iterator[Step]:
    """One step at a time, so that only its events are held. Progress is in entries."""
    for number, stats in enumerate(steps, 1):
        step = _read_step(stats, advance)
        if len(steps) > 1:
            step.warnings = [f"step {number}: {warning}" for warning in step.warnings]
        yield step


def _numbered(
    entries: Sequence[NodeExecStats], advance: Advance
) -> Iterator[tuple[int, NodeExecStats]]:
    for start in range(0, len(entries), _CHUNK):
        chunk = entries[start : start + _CHUNK]
        yield from enumerate(chunk, start)
        advance(len(chunk))


def _read_step(stats: StepStats, advance: Advance) -> Step:
    tracks = []
    allocations: defaultdict[tuple[str, str], list[Allocation]] = defaultdict(list)
    for device in stats.dev_stats:
        place = place_of(device.device)
        by_kind = _read_entries(place, _numbered(device.node_stats, advance), allocations)
        names = dict(device.thread_names)
        for kind, events in by_kind.items():
            tracks.append(Track(place, kind, events, device.node_stats, names))
    drop_repeats(tracks)
    tracks = [track for track in tracks if track.events]

    warnings = _clamp_durations(tracks)
    if not tracks:
        return Step([], {}, 0, 0, ["it has no entries"])
    if entry_count(stats) >= _COLLECTOR_LIMIT:
        warnings.append("TensorFlow stops collecting at 2^20 entries, so the end may be missing")
    for track in tracks:
        track.events.sort(key=itemgetter(START))
    clocks = Clocks([track.events for track in tracks])
    if clocks.disagree:
        warnings.append(
            "the clocks disagree: some entries lie more than an hour from the others, so each "
            "group is moved to the start of the step"
        )
        for track in tracks:
            track.events = clocks.aligned(track.events)
        allocations.update({key: clocks.aligned(records) for key, records in allocations.items()})
    return Step(tracks, _by_allocator(allocations), clocks.origin, clocks.span, warnings)


def _read_entries(
    place: Place,
    entries: Iterable[tuple[int, NodeExecStats]],
    allocations: defaultdict[tuple[str, str], list[Allocation]],
) -> dict[Kind, list[Event]]:
    events: list[Event] = []
    copies = events
    by_kind = {place.kind: events}
    if place.kind == "kernel":  # A stream also runs copies, which get a track of their own.
        copies = by_kind["copy"] = []
    is_executor = place.kind == "executor"
    task = place.device.rpartition("/")[0]
    cached_tracer_op = cache(tracer_op)  # The same kernels run many times.
    for position, entry in entries:
        if start := entry.all_start_nanos:
            duration = entry.all_end_rel_nanos or entry.all_end_rel_micros * 1000
        else:
            start, duration = entry.all_start_micros * 1000, entry.all_end_rel_micros * 1000
        if is_executor:
            node = entry.node_name
            op, inputs = executor_op(node, entry.timeline_label)
            events.append((start, duration, node, intern(op), inputs, position))
            for use in entry.memory[:]:  # A slice is faster to iterate than the field itself.
                records = allocations[task, use.allocator_name]
                for record in use.allocation_records[:]:
                    records.append((record.alloc_micros * 1000, record.alloc_bytes))
        else:
            node, op, is_copy = cached_tracer_op(entry.node_name, entry.timeline_label)
            destination = copies if is_copy else events
            destination.append((start, duration, node, op, "", position))
    return by_kind


def _clamp_durations(tracks: list[Track]) -> list[str]:
    backwards = [track for track in tracks if min(map(itemgetter(DURATION), track.events)) < 0]
    for track in backwards:
        track.events = [
            (start, max(duration, 0), node, op, inputs, entry)
            for start, duration, node, op, inputs, entry in track.events
        ]
    return ["some entries end before they start, and count as 0"] if backwards else []


def _by_allocator(
    allocations: dict[tuple[str, str], list[Allocation]],
) -> dict[str, list[Allocation]]:
    """Devices of one process share an allocator of one name; different tasks do not."""
    several_tasks = len({task for task, _ in allocations}) > 1
    return {
        f"{task} {name}" if several_tasks else name: sorted(records, key=itemgetter(TIME))
        for (task, name), records in allocations.items()
        if records
    }
