"""Writes steps in the Chrome trace format, one event a line, as a stream."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby, islice
from json.encoder import encode_basestring_ascii as quote
from typing import IO

from tfconfig_msgs._support.collector import collector_paused
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.steps._critical_path import critical_links
from tfconfig_msgs.steps._dataflow import Dataflow
from tfconfig_msgs.steps._model import DURATION, START, THREAD, TIME, RawEvent, StepModel, Track
from tfconfig_msgs.steps._output.lanes import flat_lanes, nesting_lanes
from tfconfig_msgs.steps._summary import named_warnings

# How every release has begun the traces that it writes.
OUR_TRACE = b'{"displayTimeUnit":"ns","traceEvents":['
_BATCH = 200  # So few lines stay in the processor's cache while they are joined and encoded.
_Placed = tuple[RawEvent, Track, str]  # An event, its track, and its step's number as JSON.


@collector_paused()
def write_steps(stream: IO[bytes], steps: Iterable[StepModel], advance: Advance) -> list[str]:
    """Returns the steps' warnings. Progress is in steps.

    The steps of a profile keep their times. All else is laid end to end, from time 0.
    """
    writer = _Writer(advance)
    stream.write(OUR_TRACE)
    separator = "\n"
    for capture, group in groupby(steps, lambda step: step.clock and step.clock.capture):
        for lines in [writer.profile(list(group))] if capture else map(writer.run, group):
            while batch := list(islice(lines, _BATCH)):
                stream.write((separator + ",\n".join(batch)).encode())
                separator = ",\n"
    stream.write(b"\n]}\n")
    return named_warnings(writer.warnings, writer.step_count)


class _Writer:
    def __init__(self, advance: Advance) -> None:
        self.warnings: list[tuple[str, str]] = []
        self.step_count = 0
        self._advance = advance
        # Processes and threads share one series, as a tid equal to a pid marks a main thread.
        self._ids = count(1)
        self._pids: dict[str, int] = {}
        self._lanes: dict[tuple[str, str], str] = {}  # `"pid":1,"tid":2`, by process and name.
        self._new_names: list[str] = []  # Unwritten lines that name new processes and lanes.
        self._flow_ids = count(1)
        self._free_from = 0  # The time after all that is written.

    def run(self, step: StepModel) -> Iterator[str]:
        """The lines of a Session's step, with arrows, and with threads if the trace names any."""
        self._begin(step)
        shift = self._free_from - step.origin
        for device in sorted({track.device for track in step.tracks}):
            self._process(device)
        lane_ids = []  # For each track, the lane of each event.
        for track in step.tracks:
            lanes = flat_lanes(track.events)
            ids = {
                lane: self._lane(track.device, _lane_name(track, *lane))
                for lane in sorted(set(lanes))
            }
            lane_ids.append(list(map(ids.__getitem__, lanes)))
            yield from self._names()
            yield from _slices(track, track.events, lane_ids[-1], shift, str(self.step_count))
        dataflow = Dataflow(step.tracks)
        yield from self._data_flows(step.tracks, dataflow, lane_ids, shift)
        yield from self._critical_path(step, dataflow, shift)
        yield from self._own_memory(step)
        self._free_from += step.span + 1
        self._advance(1)

    def profile(self, steps: list[StepModel]) -> Iterator[str]:
        """The lines of one capture's steps, on their real threads, with the work between steps."""
        by_thread: defaultdict[tuple[str, str, str, int], list[_Placed]] = defaultdict(list)
        offsets = [step.clock.offset if step.clock else 0 for step in steps]
        starts = []
        for step, offset in zip(steps, offsets, strict=True):
            self._begin(step)
            starts += [levels[0][TIME] + offset for levels in step.levels.values()]
            for track, step_number in self._tracks_with_numbers(step):
                starts += [event[START] + offset for event in track.events]
                for event in track.events:
                    key = step.host, track.device, event[THREAD], offset
                    by_thread[key].append((event, track, step_number))
        first = min(starts)
        # Events keep their real times, unless earlier output lies there or the times are negative.
        base = self._free_from - first if self._free_from or first < 0 else 0

        launches: dict[tuple[str, str], tuple[str, int]] = {}  # By host and id: lane and start.
        launched: list[tuple[tuple[str, str], str, int]] = []  # Host and id, lane and start.
        for (host, device, thread, offset), placed in sorted(by_thread.items(), key=_steps_first):
            shift = base + offset
            placed.sort(key=lambda item: (item[0][START], -item[0][DURATION]))
            numbers = nesting_lanes([event for event, _, _ in placed])
            ids = {n: self._lane(device, _numbered(thread, n)) for n in sorted(set(numbers))}
            yield from self._names()
            for (event, track, step_number), number in zip(placed, numbers, strict=True):
                yield from _slices(track, [event], [ids[number]], shift, step_number)
                start, duration, _, _, _, launch, _, _ = event
                self._free_from = max(self._free_from, start + duration + shift + 1)
                if launch and track.kind == "host":
                    launches[host, launch] = ids[number], start + shift
                elif launch:
                    launched.append(((host, launch), ids[number], start + shift))
        for id, lane, start in launched:
            # An arrow leaves at the launch's start, as a kernel can begin before its launch ends.
            # Perfetto drops or turns an arrow that goes back in time, where the clocks disagree.
            source, leaves = launches.get(id, ("", 0))
            if source and leaves <= start:
                ends = f'{source},"ts":{leaves}e-3', f'{lane},"ts":{start}e-3'
                yield self._flow("launch", "launch", *ends)
        for step, offset in zip(steps, offsets, strict=True):
            shift = base + offset
            for allocator, levels in step.levels.items():
                head = self._counter(allocator)
                self._free_from = max(self._free_from, levels[-1][TIME] + shift + 1)
                yield from self._names()
                yield from (
                    f'{head}{time + shift}e-3,"args":{{"bytes":{size}}}}}' for time, size in levels
                )
        self._advance(len(steps))

    def _begin(self, step: StepModel) -> None:
        self.step_count += 1
        self.warnings += [(step.name, warning) for warning in step.warnings]

    def _tracks_with_numbers(self, step: StepModel) -> Iterator[tuple[Track, str]]:
        times, number = (step.origin, step.span, step.span), str(self.step_count)
        marker = (*times, step.name, step.name, "", step.host or "steps", 0)
        yield Track("Steps", "host", [marker], [""]), number
        yield from ((track, number) for track in step.tracks)
        yield from ((track, "null") for track in [*step.outside, *step.context, *step.annotations])

    def _process(self, name: str) -> int:
        if name not in self._pids:
            self._pids[name] = next(self._ids)
            self._new_names.append(_metadata("process_name", name, pid=self._pids[name]))
        return self._pids[name]

    def _lane(self, process: str, name: str) -> str:
        if (process, name) not in self._lanes:
            pid, tid = self._process(process), next(self._ids)
            self._lanes[process, name] = f'"pid":{pid},"tid":{tid}'
            self._new_names.append(_metadata("thread_name", name, pid=pid, tid=tid))
        return self._lanes[process, name]

    def _counter(self, allocator: str) -> str:
        """The JSON of a counter's event, up to where its time goes."""
        return f'{{"ph":"C","name":{quote(allocator)},"pid":{self._process("Memory")},"ts":'

    def _names(self) -> list[str]:
        lines, self._new_names = self._new_names, []
        return lines

    def _flow(self, category: str, name: str, start: str, end: str) -> str:
        flow = f'"cat":"{category}","name":{quote(name)},"id":{next(self._flow_ids)}'
        return f'{{"ph":"s",{flow},{start}}},\n{{"ph":"f","bp":"e",{flow},{end}}}'

    def _data_flows(
        self, tracks: list[Track], dataflow: Dataflow, lane_ids: list[list[str]], shift: int
    ) -> Iterator[str]:
        """The arrows between nodes. `_flow` is inlined, as most lines of a trace are arrows."""
        events = [track.events for track in tracks]
        last_consumer, end = None, ""
        for arrow, id in zip(dataflow.arrows(), self._flow_ids, strict=False):
            (track, position), consumer, name, certain = arrow
            if consumer != last_consumer:  # A node's arrows come one after the other.
                to_track, to_position = last_consumer = consumer
                arrives = events[to_track][to_position][START] + shift
                end = f'{lane_ids[to_track][to_position]},"ts":{arrives}e-3'
            source = events[track][position]
            category = "control" if name[:1] == "^" else "data"
            if not certain:
                category, name = "guess", f"{name} (iteration guessed)"
            # A viewer attaches an arrow to the slice at its time. Arrows leave from the middle of
            # the producer, because the next slice may start right at the end.
            leaves = source[START] + source[DURATION] // 2 + shift
            flow = f'"cat":"{category}","name":{quote(name)},"id":{id}'
            yield (
                f'{{"ph":"s",{flow},{lane_ids[track][position]},"ts":{leaves}e-3}},\n'
                f'{{"ph":"f","bp":"e",{flow},{end}}}'
            )

    def _critical_path(self, step: StepModel, dataflow: Dataflow, shift: int) -> Iterator[str]:
        """The path as async events, which get their own row and do not look like more work."""
        for track, (start, duration, _, node, *_), wait, is_guess in critical_links(step, dataflow):
            pid = self._process(track.device)
            head = f'"cat":"critical","name":"critical path","id2":{{"local":1}},"pid":{pid}'
            arguments = f'"name":{quote(node)},"wait_ns":{wait},"guess":{json.dumps(is_guess)}'
            yield f'{{"ph":"b",{head},"ts":{start + shift}e-3,"args":{{{arguments}}}}}'
            yield f'{{"ph":"e",{head},"ts":{start + duration + shift}e-3}}'

    def _own_memory(self, step: StepModel) -> Iterator[str]:
        for allocator, records in step.allocations.items():
            head = self._counter(allocator)
            yield from self._names()
            live, origin, span, step_start = 0, step.origin, step.span, self._free_from
            for time, size in records:
                live += size
                # Records are truncated to microseconds, and a release can come after the last node.
                if not 0 <= (offset := time - origin) <= span:
                    offset = min(max(offset, 0), span)
                yield f'{head}{step_start + offset}e-3,"args":{{"bytes":{live}}}}}'


def _slices(
    track: Track, events: list[RawEvent], lane_ids: list[str], shift: int, step: str
) -> Iterator[str]:
    kind, detail_at = track.kind, track.details.__getitem__
    for (start, duration, _, node, op, inputs, _, detail), ids in zip(
        events, lane_ids, strict=True
    ):
        if kind == "executor":
            more = f'"inputs":{quote(inputs)},"outputs":"{detail_at(detail)}"'
        else:
            more = f'"label":{quote(detail_at(detail))}'
        yield (
            f'{{"ph":"X","cat":"{kind}","name":{quote(op)},{ids},'
            f'"ts":{start + shift}e-3,"dur":{duration}e-3,'
            f'"args":{{"name":{quote(node)},"step":{step},{more}}}}}'
        )


def _steps_first(item: tuple[tuple[str, str, str, int], object]) -> tuple[bool, str, str]:
    _, device, thread, _ = item[0]
    return device != "Steps", device, thread


def _lane_name(track: Track, thread: str, number: int) -> str:
    if not thread:
        return f"ops (lane {number + 1})"
    suffix = {"kernel": " kernels", "copy": " copies"}.get(track.kind, "")
    return _numbered(thread + suffix, number)


def _numbered(name: str, number: int) -> str:
    return f"{name} (lane {number + 1})" if number else name


def _metadata(kind: str, name: str, **ids: int) -> str:
    return json.dumps(
        {"ph": "M", "name": kind, **ids, "args": {"name": name}}, separators=(",", ":")
    )
