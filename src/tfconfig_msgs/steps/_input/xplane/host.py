"""Sorts the events of a host's threads: work, steps, waits, compilation and annotations."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import compress
from operator import itemgetter
from typing import Any

from tfconfig_msgs._profiles import (
    ALLOCATION,
    DEALLOCATION,
    MARKER_STATS,
    Events,
    Group,
    Marker,
    Markers,
    Plane,
    allocator_name,
    grouped,
)
from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._input.xplane.names import Programs, node_and_op
from tfconfig_msgs.steps._input.xplane.tracks import (
    Tracks,
    Work,
    launch_ids,
    raw_events,
    threads_of,
)
from tfconfig_msgs.steps._model import DEVICE_PREFETCH, RawEvent

HOST_STATS = MARKER_STATS | {
    *("correlation_id", "eager_op", "is_func", "epoch_num", "id", "parent_id", "name"),
    *("hlo_op", "hlo_module", "program_id", "_p", "_c", "allocator_name", "bytes_allocated"),
}
_PLAIN_STATS = {"id", "name", "_p", "_c"}
_WAITS = "IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute"
_EXECUTOR_RUN = "ExecutorState::Process"
_PIPELINE_FUNCTION = "InstantiatedCapturedFunction::"
# Most events of a host have these names. None is work, so their stats are not opened.
_NOISE = re.compile(r"(ExecutorState::|ThreadpoolListener::).*|ExecutorDoneCallback|FunctionRun")
_EAGER_NOISE = re.compile(
    r"TFE_\w+|Eager(KernelExecute|CopyToDevice|LocalExecute: .*)|ValidateInputTypeAndPlacement"
    r"|KernelAndDevice(Func|Op)::Run"
)
_COMPILING = re.compile(
    r"tf\.function-graph_building|trace_to_jaxpr_dynamic|lower_sharding_computation"
    r"|backend_compile(_and_load)?|CpuCompiler::RunBackend|GpuCompiler::\w+|HLO Transforms:.*"
)
# Nothing marks an annotation as the user's, so these are the names that are the frameworks' own.
_RUNTIME = re.compile(
    r".*::.*|TFE_.*|Eager.*|Executor[A-Z].*|SessionRun|ValidateInputTypeAndPlacement|RemoteCall.*"
    r"|(Prefetch|Parallel\w+)(Consume|Produce)|convert_to_tensor|tf\.constant|ParseArguments"
    r"|Handle (in|out)put.*|Wait for .* holds|AllocateOutputBuffer.*|BlockUntilReady|DevicePut.*"
    r"|[bB]atched_?[cC]opy.*|shard_args|ExecuteReplicated.*|_Send input .*|.*:XLA GPU module"
)
_JAX_CALL = re.compile(r"PjitFunction\((.*)\)")
_FRAME = re.compile(r"\$\S+:[0-9]+ (.*)")


@dataclass(eq=False)
class Thread:
    """What one line holds. The lists are in no order."""

    name: str
    is_nameless: bool
    work: Work = field(default_factory=lambda: defaultdict(list))
    waits: list[RawEvent] = field(default_factory=list)
    annotations: list[RawEvent] = field(default_factory=list)
    frames: list[RawEvent] = field(default_factory=list)  # Calls of Python functions.
    builtins: list[RawEvent] = field(default_factory=list)
    compilation: list[RawEvent] = field(default_factory=list)
    calls: list[Marker] = field(default_factory=list)
    tracing: set[int] = field(default_factory=set)  # The starts of the calls that traced.
    dispatches: list[int] = field(default_factory=list)  # When a call began to run its graph.
    executor_runs: list[tuple[int, int, object]] = field(default_factory=list)  # Start, length, id.
    # The start, the duration, the module, the node, the op, and the id of its `end:` event.
    xla_ops: list[tuple[int, int, object, str, str, object]] = field(default_factory=list)


class Host:
    def __init__(self, plane: Plane, programs: Programs, profile: Profile) -> None:
        self.tracks, self.markers = Tracks(plane.name), Markers()
        self.pipeline_ids: set[object] = set()
        self.xla_ends: dict[object, int] = {}
        self.calls_xla = False
        self._programs, self._profile = programs, profile
        # Common events that matter only in some profiles are skipped in the others.
        self._has_pipeline_functions = plane.mentions(_PIPELINE_FUNCTION.encode())
        self._has_tracing = plane.mentions(b"traced-")
        self._has_strategy = plane.mentions(DEVICE_PREFETCH.encode())
        self._has_launches = "correlation_id" in plane.stats.names.values()
        self._device_stages: set[object] = set()
        self._stages: list[tuple[Thread, Events]] = []
        self.threads = []
        for name, line in threads_of(plane):
            self.threads.append(Thread(name, not line.name))
            for group in line.groups(self._is_wanted):
                self._read(group, self.threads[-1])
        for thread, events in self._stages:
            self._add_stage(events, thread)

    def _is_wanted(self, name: str) -> bool:
        return not _NOISE.fullmatch(name) or (
            name == _EXECUTOR_RUN and self._has_pipeline_functions
        )

    def _read(self, group: Group, thread: Thread) -> None:
        name = group.name
        if name == _EXECUTOR_RUN:
            for events in group.with_stats():
                runs = zip(events.starts, events.durations, events.column("id"), strict=True)
                thread.executor_runs += runs
        elif name == "EagerKernelExecute" and self._has_tracing:
            thread.dispatches += group.without_stats().starts
        elif _EAGER_NOISE.fullmatch(name) and not group.first_stats():
            return  # With stats, an event of such a name is the user's annotation.
        elif name.startswith("$"):
            frame = _FRAME.fullmatch(name)
            events, label = group.without_stats(), self.tracks.label("Python")
            calls = raw_events(
                events, thread.name, name[1:], frame[1] if frame else name[1:], "", label
            )
            (thread.frames if frame else thread.builtins).extend(calls)
        elif name in _WAITS:
            thread.waits += raw_events(
                group.without_stats(), thread.name, name, "waiting for input"
            )
        elif name.startswith("Iterator::"):
            self._read_stage(group, thread)
        elif (names := node_and_op(name)) and self._is_plain(group):
            thread.work["executor"] += raw_events(group.without_stats(), thread.name, *names)
        else:
            for events in group.with_stats():
                self._read_by_stats(events, thread)

    def _is_plain(self, group: Group) -> bool:
        """Whether an op cannot be a launch or the like, so that its stats can stay unopened."""
        return not self._has_launches and group.first_stats().keys() <= _PLAIN_STATS

    def _read_by_stats(self, events: Events, thread: Thread) -> None:
        name, stats = events.name, events.stats
        if name in (ALLOCATION, DEALLOCATION):
            self._add_levels(events)
        elif name.startswith(_PIPELINE_FUNCTION):
            self.pipeline_ids.update(events.column("id"))
        elif "correlation_id" in stats and "step_num" not in stats:
            self._add_launches(events, thread)  # A launch can have its kernel's name and stats.
        elif self.markers.add(events, thread.name):
            self._add_marker(events, thread)
        elif "hlo_op" in stats:
            self._add_xla_ops(events, thread)
        elif name == "EagerExecute":
            ops = list(map(str, stats.get("eager_op", [])))
            flagged = zip(
                raw_events(events, thread.name, ops, ops), events.column("is_func"), strict=False
            )
            thread.work["eager"] += [event for event, is_function in flagged if not is_function]
        elif names := node_and_op(name):
            thread.work["executor"] += raw_events(events, thread.name, *names)
        elif name.startswith("end: "):
            ends = map(int.__add__, events.starts, events.durations)
            self.xla_ends.update(zip(stats.get("_c", []), ends, strict=False))
        elif call := _JAX_CALL.fullmatch(name):
            self._profile.traits.add("jax")
            thread.calls += [Marker(*times, call[1]) for times in _times(events)]
        elif _COMPILING.fullmatch(name):
            label = self.tracks.label("compilation")
            thread.compilation += raw_events(events, thread.name, name, name, "", label)
        elif name.startswith("NVTX:") or not _RUNTIME.fullmatch(name):
            self._add_annotation(events, thread)

    def _add_launches(self, events: Events, thread: Thread) -> None:
        """Keeps the launches that have device work. Other calls of the driver have an id too."""
        ids, launched = launch_ids(events), self._profile.launched_at
        have_work = list(map(launched.__contains__, ids))
        launched.update(compress(zip(ids, events.starts, strict=True), have_work))
        launches = raw_events(events, thread.name, events.name, "launch", ids)
        self._profile.launches.events += compress(launches, have_work)

    def _add_marker(self, events: Events, thread: Thread) -> None:
        name = events.name
        if "epoch_num" in events.stats or name.startswith(("Profiled batch", "one_step_on_data")):
            self._profile.traits.add("keras")
        if "step_num" in events.stats or "tf_function_call" not in events.stats:
            self._add_annotation(events, thread)  # `add_host` takes out the real steps.
            return
        thread.calls += [Marker(*times, name) for times in _times(events)]
        for start, how in zip(events.starts, events.stats["tf_function_call"], strict=True):
            self.calls_xla |= str(how).endswith("-xla")
            if str(how).startswith("traced"):
                thread.tracing.add(start)

    def _add_annotation(self, events: Events, thread: Thread) -> None:
        label = self.tracks.label("annotation")
        thread.annotations += raw_events(events, thread.name, events.name, events.name, "", label)

    def _add_xla_ops(self, events: Events, thread: Thread) -> None:
        modules = events.column("hlo_module")
        names = list(
            map(self._programs.names, events.column("program_id"), modules, events.stats["hlo_op"])
        )
        nodes, ops = (list(map(itemgetter(index), names)) for index in (0, 1))
        thread.work["kernel"] += raw_events(events, thread.name, nodes, ops)
        columns = events.starts, events.durations, modules, nodes, ops, events.column("_p")
        thread.xla_ops += zip(*columns, strict=True)

    def _read_stage(self, group: Group, thread: Thread) -> None:
        if not self._has_strategy:
            self._add_stage(group.without_stats(), thread)
            return
        for events in group.with_stats():  # Added later, once the strategy's stages are known.
            self._stages.append((thread, events))
            named = zip(events.column("id"), events.column("name"), strict=True)
            self._device_stages.update(id for id, name in named if id and name == DEVICE_PREFETCH)

    def _add_stage(self, events: Events, thread: Thread) -> None:
        labels: Any = 0
        if self._device_stages:
            ids = zip(events.column("id"), events.column("parent_id"), strict=True)
            label = self.tracks.label(DEVICE_PREFETCH)
            labels = [0 if self._device_stages.isdisjoint(pair) else label for pair in ids]
        op = events.name.rpartition("::")[2]
        thread.work["stage"] += raw_events(events, thread.name, events.name, op, "", labels)

    def _add_levels(self, events: Events) -> None:
        allocators, sizes = map(events.stats.get, ("allocator_name", "bytes_allocated"))
        if not (allocators and sizes):
            return
        if set(map(type, sizes)) != {int}:
            sizes = [size if isinstance(size, int) else 0 for size in sizes]
        for name, levels in grouped(allocators, zip(events.starts, sizes, strict=True)).items():
            self._profile.levels.setdefault(allocator_name(name), []).extend(levels)


def _times(events: Events) -> "zip[tuple[int, int]]":
    return zip(events.starts, events.durations, strict=True)
