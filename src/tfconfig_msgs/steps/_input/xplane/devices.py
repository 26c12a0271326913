"""The work of a GPU's or a TPU's plane."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter

from tfconfig_msgs._profiles import Events, Group, Line, Plane
from tfconfig_msgs._support.wording import quoted, shortened
from tfconfig_msgs.steps._input.nesting import subtract_nested
from tfconfig_msgs.steps._input.profile import Launched
from tfconfig_msgs.steps._input.xplane.names import hlo_names, node_and_op
from tfconfig_msgs.steps._input.xplane.tracks import (
    Tracks,
    Work,
    launch_ids,
    raw_events,
    threads_of,
)
from tfconfig_msgs.steps._model import START, Track

_INTELS_COPY = "Memory transfered bytes"  # The misspelling is Intel's.
DEVICE_STATS = frozenset(
    {"correlation_id", "tf_op", "level 0", "hlo_op", "hlo_module", "hlo_category", "name"}
    | {"memcpy_details", "kernel_details", _INTELS_COPY}
)
_GPU_WORK = "Stream #", "XPU queue/"
_TPU_WORK = "XLA Ops", "Sparse Core Ops"
# These lines repeat the time of other lines, or show the host's time.
_NO_WORK = frozenset(
    {"Steps", "XLA Ops", "XLA Modules", "Async XLA Ops", "XLA TraceMe", "Tensor Core"}
    | {"TensorFlow Ops", "TensorFlow Name Scope", "Framework Ops", "Framework Name Scope"}
    | {"Sparse Core Modules", "Sparse Core Steps", "Host Runtime Call", "_counters_"}
)
# The profiler gives the lines that it derives from others an id from here on.
_DERIVED_IDS = range(0xDEADBEEF, 0xDEADBEEF + 1000)


def read_gpu(plane: Plane, launched: Launched) -> list[Track]:
    tracks = Tracks(plane.name)
    for thread, line in _working(plane, _GPU_WORK):
        work: Work = defaultdict(list)
        for group in line.groups():
            for events in group.with_stats():
                _add_gpu_work(events, thread, work, tracks, launched)
        for of_kind in work.values():  # Kernels can overlap a little, but do not nest.
            of_kind.sort(key=itemgetter(START))
        tracks.add(work)
    return tracks.finished()


def read_tpu(plane: Plane) -> list[Track]:
    tracks = Tracks(plane.name)
    for thread, line in _working(plane, _TPU_WORK):
        work: Work = defaultdict(list)
        for group in line.groups():
            label = tracks.label(shortened(group.name, 300))
            work["kernel"] += raw_events(
                group.without_stats(), thread, *_tpu_names(group), "", label
            )
        subtract_nested(work["kernel"])
        tracks.add(work)
    return tracks.finished()


def _working(plane: Plane, names: tuple[str, ...]) -> Iterator[tuple[str, Line]]:
    for thread, line in threads_of(plane):
        if line.name.startswith(names):
            yield thread, line
        elif line.events and line.name not in _NO_WORK and line.id % 2**32 not in _DERIVED_IDS:
            plane.problems.add(
                f"the line {quoted(line.name)} of {quoted(plane.name)} is not understood, and is "
                "left out"
            )


def _add_gpu_work(
    events: Events, thread: str, work: Work, tracks: Tracks, launched: Launched
) -> None:
    name, stats = events.name, events.stats
    is_copy = "memcpy_details" in stats or _INTELS_COPY in stats
    is_kernel = "kernel_details" in stats and not is_copy  # Otherwise it is a memset.
    if is_kernel and "hlo_op" in stats:
        scopes = (
            events.column("name") if any(events.column("name")) else events.column("hlo_module")
        )
        # All kernels of a CUDA graph have the graph's op, but keep their own names.
        graphs = {op: name for op in set(stats["hlo_op"]) if str(op).startswith("command_buffer")}
        names = list(map(hlo_names, map(graphs.get, stats["hlo_op"], stats["hlo_op"]), scopes))
    else:
        # The files of 2020 have the owner in `level 0`.
        owners = stats["tf_op"] if any(events.column("tf_op")) else events.column("level 0")
        known = {owner: node_and_op(owner or "") or (name, name) for owner in set(owners)}
        names = list(map(known.__getitem__, owners))
    labels = (
        map(tracks.label, events.column("memcpy_details", name)) if is_copy else tracks.label(name)
    )
    launches = launch_ids(events)
    launched.update(zip(launches, repeat(None)))
    work["copy" if is_copy else "kernel"] += raw_events(
        events,
        thread,
        map(itemgetter(0), names),
        map(itemgetter(1), names) if is_kernel else name,
        launches,
        labels,
    )


def _tpu_names(group: Group) -> tuple[str, str]:
    stats = group.first_stats()
    node, op = hlo_names(group.short_name or group.name, stats.get("tf_op"))
    return node, str(stats.get("hlo_category", op))
