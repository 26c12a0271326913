"""Reads a StepStats, which is one traced `Session.run`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain
from operator import itemgetter
from sys import intern
from typing import Any, NamedTuple

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.pb.step_stats_pb2 import DeviceStepStats, NodeExecStats, NodeOutput, StepStats
from tfconfig_msgs.pb.tensor_shape_pb2 import TensorShapeProto
from tfconfig_msgs.pb.types_pb2 import DataType
from tfconfig_msgs.steps._input.calls import subtract_called_nodes
from tfconfig_msgs.steps._input.clocks import Clocks
from tfconfig_msgs.steps._input.nesting import subtract_nested
from tfconfig_msgs.steps._input.threads import thread_labels
from tfconfig_msgs.steps._intervals import in_order
from tfconfig_msgs.steps._model import (
    DURATION,
    NODE,
    START,
    THREAD,
    TIME,
    Kind,
    RawEvent,
    Sample,
    StepModel,
    Track,
)

NO_ENTRIES = (
    "there are no trace entries; turn tracing on with session.run(..., options=RunOptions("
    "trace_level=RunOptions.FULL_TRACE), run_metadata=metadata), and save that metadata"
)
_COLLECTOR_LIMIT = 1 << 20
# Entries fetched at a time. With more, their wrapper objects live long enough to trigger full
# garbage collections, which visit every event.
_CHUNK = 100

_DEVICE_PART = re.compile(r"stream:(?:all|[0-9]*)(?:<(?P<direction>Memcpy\w*)>|<\w*>)?|memcpy")
# These parts of a GPU list again what the single streams have.
_REPEATING_PARTS = "stream:all", "memcpy"
_COPY = re.compile(r"MEMCPY\w*|Memcpy[HDAP](?:to|2)[HDAP]\w*")
# `node:Op`, and not the `ns::name` of C++.
_NODE_AND_OP = re.compile(r"(?P<node>[^\s:]+):(?P<op>[A-Za-z_]\w*)(?=$|[\s:#])")
_times = itemgetter(START, DURATION)
_times_and_node = itemgetter(START, DURATION, NODE)


class _Stream(NamedTuple):
    """The work of one part of a GPU, such as `stream:7`."""

    part: str
    kernels: Track
    copies: Track


@dataclass
class _Memory:
    """Allocations by task and allocator: a process's devices share an allocator, tasks do not."""

    records: defaultdict[tuple[str, str], list[Sample]] = field(
        default_factory=lambda: defaultdict(list)
    )
    in_use: Counter[tuple[str, str]] = field(default_factory=Counter)


def entry_count(stats: StepStats) -> int:
    return sum(len(device.node_stats) for device in stats.dev_stats)


def read_step_stats(stats: StepStats, name: str) -> StepModel:
    tracks, streams, memory = [], [], _Memory()
    for device in stats.dev_stats:
        gpu, _, part = device.device.rpartition("/")
        if part.startswith("host:") or part == "sync":
            tracks.append(_host_track(device))
        elif match := _DEVICE_PART.fullmatch(part):
            streams.append(_stream(device, gpu, part, match["direction"]))
            tracks += [streams[-1].kernels, streams[-1].copies]
        else:
            tracks.append(_executor_track(device, memory))
    _drop_repeats(streams)
    tracks = [track for track in tracks if track.events]
    if not tracks:
        return StepModel(name, [], 0, 0, ["it has no entries"])

    warnings = _clamp_durations(tracks)
    if entry_count(stats) >= _COLLECTOR_LIMIT:
        warnings.append("TensorFlow stops collecting at 2^20 entries, so the end may be missing")
    for track in tracks:
        track.events.sort(key=itemgetter(START))
    several_tasks = len({task for task, _ in memory.records}) > 1
    names = {key: " ".join(key) if several_tasks else key[1] for key in memory.records}
    allocations = {
        names[key]: sorted(samples, key=itemgetter(TIME))
        for key, samples in memory.records.items()
        if samples
    }
    in_use = {names[key]: size for key, size in memory.in_use.items()}
    clocks = Clocks([track.events for track in tracks])
    if clocks.disagree:
        warnings.append(
            "the clocks disagree: some entries lie more than an hour from the others, so each "
            "group is moved to the start of the step"
        )
        for track in tracks:
            track.events = clocks.aligned(track.events)
        allocations = {key: clocks.aligned(records) for key, records in allocations.items()}
    subtract_called_nodes(tracks)
    for track in tracks:
        if track.kind == "host":
            _nest_by_thread(track)
    return StepModel(name, tracks, clocks.origin, clocks.span, warnings, allocations, in_use)


def _numbered(entries: Sequence[NodeExecStats]) -> Iterator[tuple[int, NodeExecStats]]:
    starts = range(0, len(entries), _CHUNK)
    return enumerate(chain.from_iterable(entries[start : start + _CHUNK] for start in starts))


def _start_and_duration(entry: NodeExecStats) -> tuple[int, int]:
    if start := entry.all_start_nanos:
        return start, entry.all_end_rel_nanos or entry.all_end_rel_micros * 1000
    return entry.all_start_micros * 1000, entry.all_end_rel_micros * 1000


def _threads(device: DeviceStepStats) -> dict[int, str]:
    ids = {entry.thread_id for entry in device.node_stats}
    return thread_labels({id: device.thread_names.get(id, "") for id in ids})


def _executor_track(device: DeviceStepStats, memory: _Memory) -> Track:
    events: list[RawEvent] = []
    task = device.device.rpartition("/")[0]
    # Without names, the thread ids are all 0, or lane numbers that Timeline left there.
    threads = _threads(device) if device.thread_names else None
    for position, entry in _numbered(device.node_stats):
        start, duration = entry.all_start_nanos, entry.all_end_rel_nanos
        if not (start and duration):
            start, duration = _start_and_duration(entry)
        node, label = entry.node_name, entry.timeline_label
        # The label is `[allocator 1MB] node = Op(a, b:1, ^c)`.
        call = label.partition(f"{node} = ")[2] or label.partition(" = ")[2]
        op, bracket, inputs = call.partition("(")
        if not bracket:
            _, op, _ = _tracer_op(node, "")
        thread = threads[entry.thread_id] if threads else ""
        events.append((start, duration, duration, node, intern(op), inputs[:-1], thread, position))
        if not (uses := entry.memory):
            continue
        for use in uses[:]:  # A slice is faster to iterate than the field itself.
            key = task, use.allocator_name
            records = memory.records[key]
            for record in use.allocation_records[:]:
                records.append((record.alloc_micros * 1000, record.alloc_bytes))
            if (size := use.allocator_bytes_in_use) and size > memory.in_use[key]:
                memory.in_use[key] = size
    return Track(device.device, "executor", events, _Outputs(device.node_stats))


def _host_track(device: DeviceStepStats) -> Track:
    events: list[RawEvent] = []
    threads, labels = _threads(device), []
    cached_tracer_op = cache(_tracer_op)
    for position, entry in _numbered(device.node_stats):
        start, duration = _start_and_duration(entry)
        labels.append(entry.timeline_label)
        node, op, _ = cached_tracer_op(entry.node_name, labels[-1])
        events.append((start, duration, duration, node, op, "", threads[entry.thread_id], position))
    return Track(device.device, "host", events, labels)


def _stream(device: DeviceStepStats, gpu: str, part: str, direction: str | None) -> _Stream:
    labels: list[str] = []
    stream = _Stream(part, Track(gpu, "kernel", [], labels), Track(gpu, "copy", [], labels))
    only_copies = direction is not None or part == "memcpy"
    cached_tracer_op = cache(_tracer_op)  # The same kernels run many times.
    for position, entry in _numbered(device.node_stats):
        start, duration = _start_and_duration(entry)
        labels.append(intern(entry.timeline_label))
        node, op, is_copy = cached_tracer_op(entry.node_name, labels[-1])
        if only_copies and not is_copy:  # This copy is named for its owner, such as `_Send`.
            in_label = _COPY.match(labels[-1])
            op = direction or (in_label[0] if in_label else op)
        track = stream.copies if only_copies or is_copy else stream.kernels
        track.events.append((start, duration, duration, node, op, "", part, position))
    return stream


def _tracer_op(name: str, label: str) -> tuple[str, str, bool]:
    """The node, the op, and whether it is a copy. An entry that names no op is its own op."""
    annotation = label.partition("@@")[2] if "#" in label else ""
    match = _NODE_AND_OP.match(annotation) or _NODE_AND_OP.match(name)
    before, _, last = name.rpartition(":")
    if _COPY.fullmatch(last):
        match = match or _NODE_AND_OP.match(label)
        if match:
            return match["node"], last, True
        return before or name, last, True
    if match is None and (in_label := _NODE_AND_OP.match(label)) and in_label["node"] == name:
        match = in_label
    if match:
        return match["node"], match["op"], False
    if name == "unknown" and label.split():  # The node is unknown, but the kernel has a name.
        return name, label.split()[0], False
    return name, name, False


def _drop_repeats(streams: list[_Stream]) -> None:
    """Leaves on `/stream:all` and `/memcpy` only what no single stream has."""
    _move_unnamed_copies(streams)
    seen: defaultdict[tuple[str, Kind], Counter[tuple[int, int]]] = defaultdict(Counter)
    repeating = []
    for part, *tracks in streams:
        if part in _REPEATING_PARTS:
            repeating += tracks
        elif part != "stream:":  # The memsets of `stream:` are listed nowhere else.
            for track in tracks:
                seen[track.device, track.kind].update(map(_times, track.events))
    for track in repeating:
        known, here = seen[track.device, track.kind], Counter[tuple[int, int]]()
        events, track.events = track.events, []
        for event in events:
            times = _times(event)
            here[times] += 1
            if here[times] > known[times]:
                known[times] += 1
                track.events.append(event)


def _move_unnamed_copies(streams: list[_Stream]) -> None:
    """Moves a stream's event to its copies if `/memcpy` lists it too, whatever its name."""
    copied = {
        (copies.device, _times_and_node(event))
        for part, _, copies in streams
        if part == "memcpy"
        for event in copies.events
    }
    for _, kernels, copies in streams if copied else []:
        events, kernels.events = kernels.events, []
        for event in events:
            track = copies if (kernels.device, _times_and_node(event)) in copied else kernels
            track.events.append(event)


def _nest_by_thread(track: Track) -> None:
    threads = defaultdict(list)
    for event in track.events:
        threads[event[THREAD]].append(event)
    for events in threads.values():
        subtract_nested(events)
    track.events = in_order(list(threads.values()))


def _clamp_durations(tracks: list[Track]) -> list[str]:
    backwards = [track for track in tracks if min(map(itemgetter(DURATION), track.events)) < 0]
    for track in backwards:
        track.events = [
            (start, max(duration, 0), max(self_time, 0), node, op, inputs, thread, detail)
            for start, duration, self_time, node, op, inputs, thread, detail in track.events
        ]
    return ["some entries end before they start, and count as 0"] if backwards else []


class _Outputs(Sequence[str]):
    """Each entry's outputs as text. A summary needs none, so they are read on demand."""

    def __init__(self, entries: Sequence[NodeExecStats]) -> None:
        self._entries = entries

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)  # A pickle has the list.

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, position: Any) -> Any:
        outputs = self._entries[position].output
        if len(outputs) == 1:  # The usual case. Indexing is faster than any loop over a field.
            tensor = (output := outputs[0]).tensor_description
            return _describe_output(output.slot, tensor.dtype, tensor.shape.SerializeToString())
        return ", ".join(map(_output_text, outputs[:])) if outputs else ""


def _output_text(output: NodeOutput) -> str:
    tensor = output.tensor_description
    return _describe_output(output.slot, tensor.dtype, tensor.shape.SerializeToString())


@lru_cache(maxsize=4096)  # Reading a shape costs far more than looking up its bytes.
def _describe_output(slot: int, dtype: int, shape: bytes) -> str:
    message = parsed(TensorShapeProto, shape)
    dimensions = "..." if message.unknown_rank else ",".join(str(dim.size) for dim in message.dim)
    return f"{slot}: {name_or_number(DataType, dtype)}[{dimensions}]"
