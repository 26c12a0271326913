"""From a host's sorted events to its tracks, and to what the account of its time needs."""

import re
from bisect import bisect_right
from operator import itemgetter
from typing import TypeVar, cast

from tfconfig_msgs._profiles import Marker, outermost
from tfconfig_msgs.steps._host_ops import computing, host_ops
from tfconfig_msgs.steps._input.nesting import subtract_nested
from tfconfig_msgs.steps._input.profile import Activity, Compilation, Profile
from tfconfig_msgs.steps._input.xplane.host import Host, Thread
from tfconfig_msgs.steps._intervals import Coverage, Timed, merged
from tfconfig_msgs.steps._model import DURATION, NODE, OP, START, RawEvent

_Timed = TypeVar("_Timed", bound=Timed)
_INFERENCE = re.compile(r"__inference_(.*)_[0-9]+")


def add_host(host: Host, steps: dict[str, list[Marker]], profile: Profile) -> None:
    """Adds a host's tracks and activity to the profile. `steps` has the step markers by thread."""
    in_steps = Coverage(merged(*steps.values()))
    # JAX dispatches without waiting, so the ops of a function that a step called are that step's.
    called = {
        "jit" + _letters(call.name)
        for thread in host.threads
        for call in thread.calls
        if in_steps.encloses(call.start, call.start)
    }
    annotations: list[RawEvent] = []
    on_host: list[RawEvent] = []
    pipelines = {thread: _pipeline(thread, host.pipeline_ids) for thread in host.threads}
    for thread, pipeline in pipelines.items():
        _finish_work(thread, pipeline, host.xla_ends)
        for kind in "executor", "eager", "kernel":
            on_host += _outside(pipeline, host_ops(thread.work.get(kind, [])))
    hosting = Coverage(merged(on_host))
    for thread, pipeline in pipelines.items():
        host.tracks.add(thread.work)
        profile.waits.events += thread.waits
        _add_computing(thread, pipeline, host.xla_ends, called, hosting, profile.activity)
        _add_compiling(thread, profile.activity)
        markers = {marker[:2] for marker in steps.get(thread.name, [])}
        thread.annotations = [event for event in thread.annotations if event[:2] not in markers]
        annotations += thread.annotations + thread.frames + thread.builtins + thread.compilation
    profile.markers += [marker for marks in steps.values() for marker in marks]
    # A host op names its time, and not the Python frames that run inside the op.
    profile.activity.names += _outside(hosting, _names(host.threads, set(steps)))
    profile.activity.names += map(itemgetter(START, DURATION, OP), on_host)
    tracks = host.tracks.finished()
    profile.tracks += tracks
    profile.activity.ops += [computing(t.events, hosting) for t in tracks if t.kind == "executor"]
    annotations.sort(key=itemgetter(START))
    profile.annotations += host.tracks.with_labels("host", annotations)


def _pipeline(thread: Thread, pipeline_ids: set[object]) -> Coverage:
    """The time in which the thread ran a stage of tf.data, or a stage's function."""
    runs = [(start, length) for start, length, id in thread.executor_runs if id in pipeline_ids]
    return Coverage(merged(runs, thread.work.get("stage", [])))


def _finish_work(thread: Thread, pipeline: Coverage, xla_ends: dict[object, int]) -> None:
    work = thread.work
    if pipeline and "executor" in work:
        ops, work["executor"] = work["executor"], []
        for op in ops:
            is_inside = pipeline.encloses(op[START], op[START] + op[DURATION])
            work["input" if is_inside else "executor"].append(op)
    for events in work.values():
        subtract_nested(events)
    # An XLA op can cover only its dispatch. What the thread runs meanwhile is not nested in it.
    longer = {
        (start, node): more
        for start, duration, _, node, _, id in thread.xla_ops
        if (more := xla_ends.get(id, start) - start - duration) > 0
    }
    for index, event in enumerate(work["kernel"] if longer else []):
        if more := longer.get((event[START], event[NODE]), 0):
            start, duration, self_ns, *rest = event
            work["kernel"][index] = cast(RawEvent, (start, duration + more, self_ns + more, *rest))


def _add_computing(
    thread: Thread,
    pipeline: Coverage,
    xla_ends: dict[object, int],
    called: set[str],
    hosting: Coverage,
    activity: Activity,
) -> None:
    """Adds the thread's waits and ops. The pipeline's are left out, as only waiting costs time."""
    # A wait that begins together with a stage is around it, not inside.
    waits = ((start, duration) for start, duration, *_ in thread.waits)
    activity.waits += (wait for wait in waits if not pipeline.encloses(wait[0] - 1, sum(wait)))
    eager = _outside(pipeline, thread.work["eager"])
    activity.ops.append(computing(eager, hosting))
    modules = {module for _, _, module, _, _, _ in thread.xla_ops}
    is_called = {module: _letters(module) in called for module in modules}
    spans: dict[bool, list[tuple[int, int]]] = {True: activity.issued, False: []}
    for start, duration, module, _, _, id in computing(_outside(pipeline, thread.xla_ops), hosting):
        spans[is_called[module]].append((start, max(duration, xla_ends.get(id, start) - start)))
    activity.ops.append(spans[False])


def _add_compiling(thread: Thread, activity: Activity) -> None:
    """Adds compilations. Only a part of each has events, so each starts where its call does."""
    if not thread.compilation and not thread.tracing:
        return
    ops = (Marker(op[START], op[DURATION], _function(op[NODE])) for op in thread.work["executor"])
    calls = outermost([*thread.calls, *ops])
    starts = [call.start for call in calls]

    def around(start: int, end: int) -> Marker | None:
        call = calls[index] if (index := bisect_right(starts, start) - 1) >= 0 else None
        return call if call and end <= call.start + call.duration else None

    ends: dict[Marker, int] = {}
    for start, duration, *_ in thread.compilation:
        call = around(start, start + duration) or Marker(start, duration, "")
        ends[call] = max(ends.get(call, start), start + duration)
    # After tracing, the graph is optimised until it is dispatched.
    for start in thread.dispatches:
        if (traced := around(start, start)) and traced.start in thread.tracing:
            ends[traced] = max(ends.get(traced, start), start)
    activity.compilations += (
        Compilation(call.start, end - call.start, call.name, call.start in thread.tracing)
        for call, end in ends.items()
    )


def _names(threads: list[Thread], with_steps: set[str]) -> list[tuple[int, int, str]]:
    """The events that can name the time in which the program's own thread computes nothing."""
    main_names = with_steps or {thread.name for thread in threads if thread.calls or thread.frames}
    main = [thread for thread in threads if thread.name in main_names]
    events = [
        e for thread in main for e in (*thread.annotations, *thread.frames, *thread.work["eager"])
    ]
    has_frames = any(thread.frames for thread in main)
    for thread in threads:
        if thread.name not in main_names:
            events += (event for event in thread.annotations if event[NODE].startswith("NVTX:"))
            # TensorFlow 2.12 puts Python's frames on a line of their own.
            events += thread.frames if thread.is_nameless and not has_frames else []
    names = list(map(itemgetter(START, DURATION, OP), events))
    return names + [call for thread in main for call in thread.calls]


def _outside(times: Coverage, events: list[_Timed]) -> list[_Timed]:
    if not times:
        return events
    return [e for e in events if not times.encloses(e[START], e[START] + e[DURATION])]


def _function(node: str) -> str:
    match = _INFERENCE.fullmatch(node)
    return match[1] if match else node


def _letters(name: object) -> str:
    """A name's letters and digits, to match a function to its module: `<lambda>`, `jit__lambda`."""
    return re.sub("[^A-Za-z0-9]", "", str(name))
