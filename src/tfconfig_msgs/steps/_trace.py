"""Writes steps in the Chrome trace format, one event a line, as a stream."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count, islice
from json.encoder import encode_basestring_ascii as quote
from typing import IO

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.pb.tensor_shape_pb2 import TensorShapeProto
from tfconfig_msgs.pb.types_pb2 import DataType
from tfconfig_msgs.steps._dataflow import arrows
from tfconfig_msgs.steps._lanes import lane_name, lanes_of
from tfconfig_msgs.steps._model import DURATION, START, Step, Track

_BATCH = 2000


def write_steps(stream: IO[bytes], steps: Iterable[Step], advance: Advance) -> list[str]:
    """Lays the steps end to end, from time 0, and returns their warnings.

    Progress is in events: once for their slices, and once for the rest.
    """
    writer, warnings = _Writer(advance), []
    stream.write(b'{"displayTimeUnit":"ns","traceEvents":[')
    separator = "\n"
    for step in steps:
        warnings += step.warnings
        lines = writer.lines(step)
        while batch := list(islice(lines, _BATCH)):
            stream.write((separator + ",\n".join(batch)).encode())
            separator = ",\n"
    stream.write(b"\n]}\n")
    return warnings


class _Writer:
    def __init__(self, advance: Advance) -> None:
        self._advance = advance
        # Processes and threads share one series, as a tid equal to a pid marks a main thread.
        self._ids = count(1)
        self._pids: dict[str, int] = {}
        # `"pid":1,"tid":2` for each device, lane name and thread.
        self._lanes: dict[tuple[str, str, object], str] = {}
        self._flow_ids = count(1)
        self._step_start = 0
        self._step_number = 0

    def lines(self, step: Step) -> Iterator[str]:
        self._step_number += 1
        shift = self._step_start - step.origin
        for device in sorted({track.place.device for track in step.tracks}):
            yield from self._name_process(device)
        lane_ids = []  # For each event of each track.
        for track in step.tracks:
            lanes = lanes_of(track)
            ids = {}
            for lane in sorted(set(lanes)):
                thread, _ = lane
                key = track.place.device, lane_name(track, lane), thread
                yield from self._name_lane(*key)
                ids[lane] = self._lanes[key]
            lane_ids.append([ids[lane] for lane in lanes])
            yield from self._slices(track, lane_ids[-1], shift)
            self._advance(len(track.events))
        yield from self._flows(step.tracks, lane_ids, shift)
        yield from self._counters(step)
        self._advance(sum(len(track.events) for track in step.tracks))
        self._step_start += step.span + 1

    def _name_process(self, name: str) -> Iterator[str]:
        if name not in self._pids:
            pid = self._pids[name] = next(self._ids)
            yield _metadata("process_name", {"name": name}, pid=pid)

    def _name_lane(self, device: str, name: str, thread: object) -> Iterator[str]:
        if (device, name, thread) not in self._lanes:
            pid, tid = self._pids[device], next(self._ids)
            self._lanes[device, name, thread] = f'"pid":{pid},"tid":{tid}'
            yield _metadata("thread_name", {"name": name}, pid=pid, tid=tid)

    def _slices(self, track: Track, lane_ids: list[str], shift: int) -> Iterator[str]:
        entries, kind, step = track.entries, track.kind, str(self._step_number)
        for (start, duration, node, op, inputs, position), ids in zip(
            track.events, lane_ids, strict=True
        ):
            entry = entries[position]
            if kind == "executor":
                outputs = []
                for output in entry.output[:]:
                    tensor = output.tensor_description
                    shape = tensor.shape.SerializeToString()
                    outputs.append(_describe_output(output.slot, tensor.dtype, shape))
                details = f'"inputs":{quote(inputs)},"outputs":"{", ".join(outputs)}"'
            else:
                details = f'"label":{quote(entry.timeline_label)}'
            yield (
                f'{{"ph":"X","cat":"{kind}","name":{quote(op)},{ids},'
                f'"ts":{start + shift}e-3,"dur":{duration}e-3,'
                f'"args":{{"name":{quote(node)},"step":{step},{details}}}}}'
            )

    def _flows(self, tracks: list[Track], lane_ids: list[list[str]], shift: int) -> Iterator[str]:
        for (from_track, producer), (to_track, consumer), name, certain in arrows(tracks):
            source, target = tracks[from_track].events[producer], tracks[to_track].events[consumer]
            category = "control" if name.startswith("^") else "data"
            if not certain:
                category, name = "guess", f"{name} (iteration guessed)"
            flow = f'"cat":"{category}","name":{quote(name)},"id":{next(self._flow_ids)}'
            # A viewer attaches the arrow to the slice at its time. It leaves from the middle of
            # the producer, because the next slice may start right at the end.
            leaves = source[START] + source[DURATION] // 2 + shift
            arrives = target[START] + shift
            yield (
                f'{{"ph":"s",{flow},{lane_ids[from_track][producer]},"ts":{leaves}e-3}},\n'
                f'{{"ph":"f","bp":"e",{flow},{lane_ids[to_track][consumer]},"ts":{arrives}e-3}}'
            )

    def _counters(self, step: Step) -> Iterator[str]:
        for allocator, records in step.allocations.items():
            yield from self._name_process("Memory")
            head = f'{{"ph":"C","name":{quote(allocator)},"pid":{self._pids["Memory"]},"ts":'
            live, origin, span, step_start = 0, step.origin, step.span, self._step_start
            for time, size in records:
                live += size
                # Records are truncated to microseconds, and a release can come after the last node.
                offset = time - origin
                if offset < 0:
                    offset = 0
                elif offset > span:
                    offset = span
                yield f'{head}{step_start + offset}e-3,"args":{{"bytes":{live}}}}}'


def _metadata(name: str, args: dict[str, str], **ids: int) -> str:
    return json.dumps({"ph": "M", "name": name, **ids, "args": args}, separators=(",", ":"))


@lru_cache(maxsize=4096)  # Reading a shape costs far more than looking up its bytes.
def _describe_output(slot: int, dtype: int, shape: bytes) -> str:
    message = parsed(TensorShapeProto, shape)
    dimensions = "..." if message.unknown_rank else ",".join(str(dim.size) for dim in message.dim)
    return f"{slot}: {name_or_number(DataType, dtype)}[{dimensions}]"
