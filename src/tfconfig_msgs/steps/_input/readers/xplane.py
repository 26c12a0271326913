"""Reads an XSpace: the `.xplane.pb` that the profiler of TensorFlow 2 or JAX writes for a host."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any

from google.protobuf.message import DecodeError as ProtobufError

from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.wording import quoted, shortened
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.pb.xplane_pb2 import XEvent, XLine, XPlane, XSpace, XStat
from tfconfig_msgs.steps._input.limits import require_few_events
from tfconfig_msgs.steps._input.nesting import subtract_nested
from tfconfig_msgs.steps._input.profile import Marker, Profile
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._input.threads import thread_labels
from tfconfig_msgs.steps._intervals import Coverage, in_order
from tfconfig_msgs.steps._model import DURATION, INPUTS, START, THREAD, TIME, Kind, RawEvent, Track

_TF_OP = re.compile(r"(?P<node>[A-Za-z0-9._][\w./>-]*):(?P<op>[A-Z_]\w*)")
_WAITS = "IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute"
_KERAS_ON_JAX = re.compile(r"Profiled batch [0-9]+")
_PIPELINE_FUNCTION = "InstantiatedCapturedFunction::"
# Most events of a host. They are never work, so their stats are not opened.
_NOISE = re.compile(r"(ExecutorState::|ThreadpoolListener::|\$).*|ExecutorDoneCallback|FunctionRun")
_EAGER_NOISE = re.compile(
    r"TFE_\w+|Eager(KernelExecute|CopyToDevice|LocalExecute: .*)|ValidateInputTypeAndPlacement"
    r"|KernelAndDevice(Func|Op)::Run"
)
_STATS = frozenset(
    {"step_num", "tf_function_call", "correlation_id", "eager_op", "is_func", "id"}
    | {"hlo_op", "hlo_module", "hlo_category", "program_id", "Hlo Proto", "name"}
    | {"tf_op", "level 0", "memcpy_details", "kernel_details", "profile_start_time"}
    | {"allocator_name", "bytes_allocated"}
)
# Field 1 within field 1 has a length. In an XSpace it is a number.
_STARTS_AS_STEP = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\n(?<!\x00\n)").match
_NO_WORK = (
    "this profile holds no op and no step; run the model between the profiler's start and stop, "
    "and with Keras choose a profile_batch that is reached"
)
_CACHED_NAMES = 1 << 16  # Every step repeats the names, and its events can share their strings.
_Reader = Callable[[XEvent, int, int], None]  # Takes an event, its start and its duration.


def read(source: Source) -> Profile | None:
    space = _as_xspace(source.data)
    if space is None:
        return None
    del source.data
    profile = _profile(space, source.name.partition(".xplane")[0], source.notes)
    if not profile.tracks and not profile.markers:
        raise DecodeError("; ".join([_NO_WORK, *source.notes]))
    return profile


def _as_xspace(data: bytes) -> XSpace | None:
    if _STARTS_AS_STEP(data):  # Parsing it as an XSpace would have protobuf 3.19 log an error.
        return None
    require_few_events(data, 1, 3, 4)  # planes, lines, events
    try:
        space = parse_binary(data, XSpace)
    except DecodeError:
        return None
    # A RunMetadata parses as an XSpace too, but as one plane without a name.
    names = "/host:", "/device:", "Task Environment"
    return space if any(plane.name.startswith(names) for plane in space.planes) else None


def _profile(space: XSpace, default_host: str, notes: list[str]) -> Profile:
    complaints = [*space.errors, *space.warnings]
    notes += [f"the profiler says: {shortened(text, 300)}" for text in complaints[:10]]
    profile = Profile(space.hostnames[0] if space.hostnames else default_host)
    programs = _Programs()
    hosts = []
    problems: set[str] = set()
    for plane in space.planes:
        if plane.name == "/host:metadata":
            programs.add(_Plane(plane, problems))
        elif plane.name == "Task Environment":
            profile.epoch = _integer(
                _Plane(plane, problems).stats(plane.stats).get("profile_start_time")
            )
        elif plane.name.startswith("/host:"):
            hosts.append(_HostPlane(plane, problems, programs, profile))
        elif plane.name.startswith("/device:GPU:"):
            profile.tracks += _GpuPlane(plane, problems).read()
        elif plane.name.startswith("/device:TPU:"):
            profile.tracks += _TpuPlane(plane, problems).read()
        elif any(line.events for line in plane.lines):
            problems.add(f"{quoted(plane.name)} is no CPU, GPU or TPU, and is left out")

    launched = {event[INPUTS] for track in profile.tracks for event in track.events}
    for host in hosts:
        profile.tracks += host.read()
    # Other calls of the driver, such as a synchronization, have an id too.
    profile.launches.events = [e for e in profile.launches.events if e[INPUTS] in launched]
    for track in profile.waits, profile.launches:
        track.events.sort(key=itemgetter(START))
    for samples in profile.levels.values():
        samples.sort(key=itemgetter(TIME))
    markers = [marker for host in hosts for marker in host.markers]
    profile.markers = sorted(markers or [call for host in hosts for call in host.calls])
    notes += sorted(problems)
    return profile


class _Plane:
    """Reads lines. What to do with an event is chosen once for each of the plane's names."""

    def __init__(self, plane: XPlane, problems: set[str]) -> None:
        self.plane = plane
        self._problems = problems
        self._strings = {id: metadata.name for id, metadata in plane.stat_metadata.items()}
        self._stat_names = {id: name for id, name in self._strings.items() if name in _STATS}
        self._readers: dict[int, _Reader | None] = {}
        self._details: dict[str, int] = {"": 0}
        self._thread = ""
        self._events: defaultdict[Kind, list[RawEvent]] = defaultdict(list)  # Of the line in hand.

    def read(self) -> list[Track]:
        lines = self._read_lines(line for line in self.plane.lines if self._holds_work(line))
        return self._tracks(lines)

    def stats(self, stats: Sequence[XStat]) -> dict[str, Any]:
        """Those that matter here, by name."""
        found = {}
        for stat in stats[:]:  # A slice is faster to iterate than the field itself.
            if name := self._stat_names.get(stat.metadata_id):
                which = stat.WhichOneof("value")
                if which == "ref_value":
                    found[name] = self._strings.get(stat.ref_value, "")
                else:
                    found[name] = getattr(stat, which) if which else ""
        return found

    def _holds_work(self, line: XLine) -> bool:
        return True

    def _reader_for(self, name: str, metadata: Any, first: XEvent) -> _Reader | None:
        raise NotImplementedError

    def _finish_line(self) -> None:
        for events in self._events.values():
            subtract_nested(events)

    def _read_lines(self, chosen: Iterable[XLine]) -> list[dict[Kind, list[RawEvent]]]:
        lines, readers, found = list(chosen), self._readers, []
        threads = thread_labels({line.id: line.display_name or line.name for line in lines})
        for line in lines:
            self._thread, self._events = threads[line.id], defaultdict(list)
            origin = line.timestamp_ns
            for event in line.events:
                try:
                    reader = readers[event.metadata_id]
                except KeyError:
                    reader = readers[event.metadata_id] = self._choose_reader(event)
                if reader is None:
                    continue
                offset, duration = event.offset_ps, event.duration_ps
                if not offset and event.num_occurrences:
                    self._problems.add(
                        "events that sum up several runs have no start, and are left out"
                    )
                    continue
                if duration < 0:
                    self._problems.add("some events end before they start, and count as 0")
                    duration = 0
                # Both ends are rounded, so that what was nested stays nested.
                start = (offset + 500) // 1000
                reader(event, origin + start, (offset + duration + 500) // 1000 - start)
            self._finish_line()
            found.append(dict(self._events))
        return found

    def _choose_reader(self, first: XEvent) -> _Reader | None:
        metadata = self.plane.event_metadata.get(first.metadata_id)
        if metadata is None:
            self._problems.add("some events have no name in the file, and are left out")
            return None
        return self._reader_for(metadata.name, metadata, first)

    def _add(
        self,
        kind: Kind,
        start: int,
        duration: int,
        node: str,
        op: str,
        launch: str = "",
        label: str = "",
    ) -> None:
        detail = self._details.setdefault(label, len(self._details))
        self._events[kind].append(
            (start, duration, duration, node, op, launch, self._thread, detail)
        )

    def _tracks(self, lines: list[dict[Kind, list[RawEvent]]]) -> list[Track]:
        by_kind: defaultdict[Kind, list[list[RawEvent]]] = defaultdict(list)
        for line in lines:
            for kind, events in line.items():
                if events:
                    by_kind[kind].append(events)
        details = list(self._details)
        return [
            Track(self.plane.name, kind, in_order(own), details) for kind, own in by_kind.items()
        ]


class _GpuPlane(_Plane):
    def _holds_work(self, line: XLine) -> bool:
        return line.name.startswith("Stream #")  # The others are derived from these.

    def _reader_for(self, name: str, metadata: Any, first: XEvent) -> _Reader:
        return partial(self._read_work, name, self.stats(metadata.stats))

    def _read_work(
        self, name: str, common: dict[str, Any], event: XEvent, start: int, duration: int
    ) -> None:
        stats = common | self.stats(event.stats)
        # The files of 2020 have the owner in `level 0`.
        node, op = _node_and_op(stats.get("tf_op") or stats.get("level 0") or "") or (name, name)
        kind: Kind = "kernel"
        label = name
        if "memcpy_details" in stats:
            kind, op, label = "copy", name, str(stats["memcpy_details"])
        elif "kernel_details" not in stats:  # A memset.
            op = name
        elif "hlo_op" in stats:
            node, op = _hlo_names(stats, stats.get("name"))
        self._add(kind, start, duration, node, op, str(stats.get("correlation_id", "")), label)

    def _finish_line(self) -> None:
        for events in self._events.values():  # Kernels can overlap a little, but do not nest.
            events.sort(key=itemgetter(START))


class _TpuPlane(_Plane):
    def _holds_work(self, line: XLine) -> bool:
        return line.name == "XLA Ops"  # The others show the same time again.

    def _reader_for(self, name: str, metadata: Any, first: XEvent) -> _Reader:
        stats = self.stats([*metadata.stats, *first.stats])
        node, op = _hlo_names({"hlo_op": metadata.display_name or name}, stats.get("tf_op"))
        op, label = str(stats.get("hlo_category", op)), shortened(name, 300)
        return lambda _, start, duration: self._add("kernel", start, duration, node, op, "", label)


class _HostPlane(_Plane):
    def __init__(
        self, plane: XPlane, problems: set[str], programs: "_Programs", profile: Profile
    ) -> None:
        super().__init__(plane, problems)
        self.markers: list[Marker] = []
        self.calls: list[Marker] = []
        self._programs, self._profile = programs, profile
        self._line_markers: list[Marker] = []
        self._line_calls: list[Marker] = []
        # An op is the input pipeline's if the executor ran it for one of the pipeline's functions.
        names = (metadata.name for metadata in plane.event_metadata.values())
        self._has_pipeline_functions = any(name.startswith(_PIPELINE_FUNCTION) for name in names)
        self._pipeline_ids: set[object] = set()
        self._executor_runs: defaultdict[str, list[tuple[int, int, object]]] = defaultdict(list)
        self._has_launches = "correlation_id" in self._stat_names.values()

    def read(self) -> list[Track]:
        self._profile.waits.device = self._profile.launches.device = self.plane.name
        lines = self._read_lines(self.plane.lines)
        for line in lines:
            self._separate_pipeline_ops(line)
            for events in line.values():
                subtract_nested(events)
        return self._tracks(lines)

    def _finish_line(self) -> None:
        self.markers += _outermost(self._line_markers)
        self.calls += _outermost(self._line_calls)
        self._line_markers, self._line_calls = [], []

    def _reader_for(self, name: str, metadata: Any, first: XEvent) -> _Reader | None:
        if name == "ExecutorState::Process" and self._has_pipeline_functions:
            return self._read_executor_run
        if _NOISE.fullmatch(name):
            return None
        if _EAGER_NOISE.fullmatch(name) and not self.stats(first.stats):  # Else it is a user's.
            return None
        if name in ("MemoryAllocation", "MemoryDeallocation"):
            return self._read_memory
        if name in _WAITS:
            return partial(self._read_wait, name)
        if name.startswith(_PIPELINE_FUNCTION):
            return lambda event, *_: self._pipeline_ids.add(self.stats(event.stats).get("id"))
        if name.startswith("Iterator::"):
            return partial(self._read_named, "stage", name, name.rpartition("::")[2])
        common = self.stats(metadata.stats)
        # An op's stats are opened only if it could be something else, such as a launch.
        is_plain = (
            not self._has_launches and not common and not self.stats(first.stats).keys() - {"id"}
        )
        if is_plain and (names := _node_and_op(name)):
            return partial(self._read_named, "executor", *names)
        return partial(self._read_by_stats, name, common)

    def _read_named(
        self, kind: Kind, node: str, op: str, _: XEvent, start: int, duration: int
    ) -> None:
        self._events[kind].append((start, duration, duration, node, op, "", self._thread, 0))

    def _read_by_stats(
        self, name: str, common: dict[str, Any], event: XEvent, start: int, duration: int
    ) -> None:
        stats = common | self.stats(event.stats)
        if "step_num" in stats:
            self._line_markers.append(Marker(start, duration, f"{name} {stats['step_num']}"))
        elif "tf_function_call" in stats:
            self._line_calls.append(Marker(start, duration, name))
        elif "correlation_id" in stats:  # It can bear the name and the stats of its kernel.
            launch = (
                start,
                duration,
                duration,
                name,
                "launch",
                str(stats["correlation_id"]),
                self._thread,
                0,
            )
            self._profile.launches.events.append(launch)
        elif "hlo_op" in stats:
            self._add("kernel", start, duration, *_hlo_names(stats, self._programs.scope(stats)))
        elif name == "EagerExecute":
            if "eager_op" in stats and not stats.get("is_func"):
                self._add("eager", start, duration, str(stats["eager_op"]), str(stats["eager_op"]))
        elif names := _node_and_op(name):
            self._read_named("executor", *names, event, start, duration)
        elif name.startswith("Profiled") and _KERAS_ON_JAX.fullmatch(name):
            self._line_markers.append(Marker(start, duration, name))

    def _read_wait(self, name: str, _: XEvent, start: int, duration: int) -> None:
        wait = start, duration, duration, name, "waiting for input", "", self._thread, 0
        self._profile.waits.events.append(wait)

    def _read_executor_run(self, event: XEvent, start: int, duration: int) -> None:
        self._executor_runs[self._thread].append(
            (start, duration, self.stats(event.stats).get("id"))
        )

    def _read_memory(self, event: XEvent, start: int, _: int) -> None:
        stats = self.stats(event.stats[:3])  # They are usually among the first of a dozen.
        if len(stats) < 2:
            stats = self.stats(event.stats)
        if "allocator_name" in stats and "bytes_allocated" in stats:
            samples = self._profile.levels.setdefault(str(stats["allocator_name"]), [])
            samples.append((start, _integer(stats["bytes_allocated"])))

    def _separate_pipeline_ops(self, line: dict[Kind, list[RawEvent]]) -> None:
        if "executor" not in line:
            return
        ops = line["executor"]
        runs = self._executor_runs[ops[0][THREAD]]
        spans = [(start, duration) for start, duration, id in runs if id in self._pipeline_ids]
        spans += [(stage[START], stage[DURATION]) for stage in line.get("stage", [])]
        if spans:
            pipeline = Coverage(sorted(spans))
            line["executor"], line["input"] = [], []
            for op in ops:
                inside = pipeline.encloses(op[START], op[START] + op[DURATION])
                line["input" if inside else "executor"].append(op)


class _Programs:
    """The scopes of XLA's ops on a CPU. Only the programs that the profile holds have them."""

    def __init__(self) -> None:
        self._serialized: dict[object, bytes] = {}
        self._scopes: dict[object, dict[str, str]] = {}

    def add(self, plane: _Plane) -> None:
        for metadata in plane.plane.event_metadata.values():
            stats = plane.stats(metadata.stats)
            if isinstance(program := stats.get("Hlo Proto"), bytes):
                self._serialized[stats.get("program_id")] = program

    def scope(self, stats: dict[str, Any]) -> str | None:
        id = stats.get("program_id")
        if id not in self._scopes:
            self._scopes[id] = _op_names(self._serialized.get(id, b""))
        return self._scopes[id].get(stats["hlo_op"])


def _op_names(hlo_proto: bytes) -> dict[str, str]:
    """By instruction, the name in the user's program, such as `jit(f)/dense/dot_general`."""
    try:
        modules = parsed(_hlo_class(), hlo_proto).module
    except (ProtobufError, UnicodeDecodeError):
        return {}
    instructions = (i for module in modules for c in module.computations for i in c.instructions)
    return {"".join(i.name): "".join(i.metadata[0].op_name) for i in instructions if i.metadata}


@cache
def _hlo_class() -> Any:
    return partial_class(
        HloProto={1: ("module", "Module")},
        Module={3: ("computations", "Computation")},
        Computation={2: ("instructions", "Instruction")},
        Instruction={1: ("name", "string"), 7: ("metadata", "OpMetadata")},
        OpMetadata={2: ("op_name", "string")},
    )


@lru_cache(maxsize=_CACHED_NAMES)
def _node_and_op(name: object) -> tuple[str, str] | None:
    match = _TF_OP.fullmatch(str(name))
    return (match["node"], match["op"]) if match else None


def _hlo_names(stats: dict[str, Any], scope: object) -> tuple[str, str]:
    """The node and the op of an XLA op: `jit(f)/dense/dot_general/fusion.3` and `fusion`."""
    return _scoped(str(stats["hlo_op"]), str(scope or stats.get("hlo_module", "")))


@lru_cache(maxsize=_CACHED_NAMES)
def _scoped(instruction: str, scope: str) -> tuple[str, str]:
    prefix = scope.partition(":")[0]
    node = f"{prefix}/{instruction}" if prefix else instruction
    parts = instruction.split(".")
    while len(parts) > 1 and parts[-1].isdigit():
        parts.pop()
    return node, ".".join(parts)


def _outermost(markers: Sequence[Marker]) -> list[Marker]:
    found: list[Marker] = []
    for marker in sorted(markers, key=lambda marker: (marker.start, -marker.duration)):
        if not found or marker.start + marker.duration > found[-1].start + found[-1].duration:
            found.append(marker)
    return found


def _integer(value: object) -> int:
    return value if isinstance(value, int) else 0
