"""All that a profile, or a log folder's newest capture, shows of memory."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from tfconfig_msgs._io import Contents, files_below, opened
from tfconfig_msgs._profiles import (
    DAMAGED,
    IN_RIEGELI,
    RIEGELI,
    distinct_hosts,
    read_capture,
    space_of,
)
from tfconfig_msgs._support.collector import collector_paused
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.memory._model.analysis import Analysis, Timeline
from tfconfig_msgs.memory._model.replay import Replay, Steps
from tfconfig_msgs.memory._model.tracker import MAX_ALLOCATORS
from tfconfig_msgs.memory._results import Allocator, Profile
from tfconfig_msgs.memory._xplane.changes import STATS, HostMemory, host_memory, read_shape
from tfconfig_msgs.memory._xplane.levels import batches, break_ties, level_before

_NO_PROFILE = (
    "this folder holds no profile; with Keras, pass TensorBoard(log_dir, profile_batch=(10, 20)) "
    "to a fit that reaches those batches, or give the file of a log or an error"
)
_WITH_BFC = "run the program with TF_ENABLE_ONEDNN_OPTS=0 and TF_CPU_ALLOCATOR_USE_BFC=true"
_NO_EVENTS = (
    f"this profile has no memory events. For TensorFlow on a CPU, {_WITH_BFC}. On a GPU, run it "
    "without cuda_malloc_async. JAX writes none on a CPU"
)
_ONLY_LARGE = "mklcpu shows only buffers of 256 KiB or more"


@collector_paused()
def analyzed_profile(contents: Contents) -> Analysis:
    host = _read(contents)
    return _analysis({"": host}, host.notes)


@collector_paused()
def analyzed_folder(folder: Path) -> Analysis:
    notes: list[str] = []
    hosts = read_capture(files_below(folder), _read_file, notes)
    if not hosts:
        raise DecodeError(_NO_PROFILE)
    notes += [f"{path}: {note}" for path, host in hosts.items() for note in host.notes]
    names = distinct_hosts({path: host.name for path, host in hosts.items()})
    prefixed = {f"{names[path]} " * (len(hosts) > 1): host for path, host in hosts.items()}
    return _analysis(prefixed, notes)


def _read_file(path: Path) -> HostMemory:
    with opened(path) as contents:
        return _read(contents)


def _read(contents: Contents) -> HostMemory:
    data = contents.message_bytes()
    space = space_of(data, STATS)
    if space is None:
        raise DecodeError(IN_RIEGELI if data.startswith(RIEGELI) else DAMAGED)
    try:
        host = host_memory(space)
    except MALFORMED:
        raise DecodeError(DAMAGED) from None
    if len(host.histories) > MAX_ALLOCATORS:
        raise DecodeError(f"the profile has over {MAX_ALLOCATORS} allocators, which is the limit")
    return host


def _analysis(hosts: dict[str, HostMemory], notes: list[str]) -> Analysis:
    """The analysis of all hosts. Each key of `hosts` is the prefix of that host's allocators."""
    allocators: dict[str, Allocator] = {}
    timelines = [
        _replayed(host, key, allocators, notes) for key, host in hosts.items() if host.histories
    ]
    blind = [_ONLY_LARGE] if any("mklcpu" in host.histories for host in hosts.values()) else []
    notes = notes + [f"{reason}; for all, {_WITH_BFC}" for reason in blind]
    steps = min((len(host.step_starts) for host in hosts.values() if host.histories), default=0)
    profile = Profile(allocators, 0, 0, 0, 0, notes, calls=steps, steps=steps, blind_spots=blind)
    emptiness = None if allocators else "; ".join([_NO_EVENTS, *notes])
    return Analysis(profile, timelines, emptiness, is_capture=True)


def _replayed(
    host: HostMemory, prefix: str, allocators: dict[str, Allocator], notes: list[str]
) -> Timeline:
    """Replays a host's events and gives its timeline. Adds to `allocators` and to `notes`."""
    histories = {prefix + name: host.histories[name] for name in sorted(host.histories)}
    changes = [history.changes for history in histories.values()]
    for series in changes:
        break_ties(series)
    times = [*host.step_starts, *(series[end][0] for series in changes for end in (0, -1))]
    # What is older than the capture comes before all else.
    origin = min(times) - 1
    end, events = max(times) - origin, partial(batches, changes, host.step_starts, origin)
    count = len(host.step_starts)
    replay = Replay(len(histories), Steps(count, count, end, lambda _: "main"), read_shape)
    replay.run(events(), [])
    peaks = {}
    for (name, history), tracker in zip(histories.items(), replay.trackers, strict=True):
        allocator = tracker.result(0, is_capture=True)
        peaks[name] = allocator.peak_line
        older = tracker.older_at_peak_bytes
        if min(older, tracker.older_bytes) < 0:
            notes.append(f"some frees of {quoted(name)} are missing, so its ops seem to hold more")
        allocators[name] = replace(
            allocator,
            peak_line=0,
            limit_bytes=history.limit,
            start_bytes=level_before(history.changes[0]),
            lifetime_peak_bytes=history.lifetime_peak,
            older_at_peak_bytes=older if older >= 0 else None,
        )
    numbers = {name: number for number, name in enumerate(histories)}
    return Timeline(events, numbers, peaks, replay.call_starts, end)
