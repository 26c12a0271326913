"""Large profiles, made by repeating a small one."""

from pathlib import Path

from tfconfig_msgs import load
from tfconfig_msgs.pb.xplane_pb2 import XLine, XPlane, XSpace, XStat

DATA = Path(__file__).parents[1] / "tests/data"
# These join events. If copies shared them, each event would be joined to those of every copy.
_LINKS = frozenset({"_p", "_c", "id", "step_id", "element_id", "correlation_id"})


def keras_sample() -> XSpace:
    """Four real steps on a CPU. Most of its events are the runtime's, and no work."""
    (path,) = (DATA / "profiles/tf2.22-keras").rglob("*.xplane.pb")
    return load(path, XSpace)


def gpu_sample() -> XSpace:
    """A made-up step in which no event can be skipped: 300 ops, each with a launch and a kernel."""
    space = XSpace()
    host, gpu = space.planes.add(name="/host:CPU"), space.planes.add(name="/device:GPU:0")
    thread, stream = host.lines.add(name="python"), gpu.lines.add(name="Stream #13(Compute)")
    _add_event(host, thread, "train", 0, 9100, step_num=0, _r=1)
    for number in range(1, 301):
        op, start = f"model/layer_{number}/Op:Op{number % 20}", 30 * number
        _add_event(host, thread, op, start, 20)
        _add_event(host, thread, "cuLaunchKernel", start + 5, 8, device_id=0, correlation_id=number)
        details = "regs:32 static_shared:0 dynamic_shared:0 grid:64,1,1 block:256,1,1 occ_pct:100"
        stats = {"correlation_id": number, "context_id": "$$1", "kernel_details": details}
        _add_event(gpu, stream, f"kernel_{number % 40}", start + 15, 25, **stats, tf_op=op)
    return space


def repeated(sample: XSpace, size: int) -> XSpace:
    """The sample end to end, up to `size` events. Each copy has its own step numbers and links."""
    lines = [line for plane in sample.planes for line in plane.lines]
    times = [
        line.timestamp_ns * 1000 + event.offset_ps + length
        for line in lines
        for event in line.events
        for length in (0, event.duration_ps)
    ]
    period = max(times) - min(times) + 10**9
    copies = -(-size // sum(len(line.events) for line in lines))
    space = XSpace.FromString(sample.SerializeToString())
    for plane in space.planes:
        for line in plane.lines:
            copy = XLine(events=line.events)
            events, counters = list(copy.events), _counters(plane, copy)
            for _ in range(copies - 1):
                for event in events:
                    event.offset_ps += period
                for stat, field, increment in counters:
                    setattr(stat, field, getattr(stat, field) + increment)
                line.MergeFromString(copy.SerializeToString())
    return space


def with_longer_steps(space: XSpace, factor: int) -> XSpace:
    """A copy in which each `factor` steps are one."""
    space = XSpace.FromString(space.SerializeToString())
    for plane in space.planes:
        ids = {id for id, name in plane.event_metadata.items() if name.name == "Profiled batch"}
        for line in plane.lines:
            markers = [event for event in line.events if event.metadata_id in ids]
            for position in range(0, len(markers), factor):
                first, *others = group = markers[position : position + factor]
                first.duration_ps = group[-1].offset_ps + group[-1].duration_ps - first.offset_ps
                for other in others:
                    other.ClearField("stats")  # Without its number, it marks no step.
    return space


def _counters(plane: XPlane, line: XLine) -> list[tuple[XStat, str, int]]:
    """The stats that differ between copies, each with its field and its increment."""
    found = []
    for event in line.events:
        is_stage = plane.event_metadata[event.metadata_id].name.startswith("Iterator::")
        for stat in event.stats:
            name, field = plane.stat_metadata[stat.metadata_id].name, stat.WhichOneof("value")
            if name == "step_num":
                found.append((stat, field, 100))
            elif name in _LINKS and not is_stage and (stat.int64_value or stat.uint64_value):
                found.append((stat, field, 1000))
    return found


def _add_event(
    plane: XPlane, line: XLine, name: str, start_us: int, duration_us: int, **stats: int | str
) -> None:
    event = line.events.add(offset_ps=start_us * 10**6, duration_ps=duration_us * 10**6)
    event.metadata_id = _id_of(name, plane.event_metadata)
    for key, value in stats.items():
        stat = event.stats.add(metadata_id=_id_of(key, plane.stat_metadata))
        if isinstance(value, str):
            stat.ref_value = _id_of(value, plane.stat_metadata)
        else:
            stat.int64_value = value


def _id_of(name: str, table) -> int:
    id = next((id for id in table if table[id].name == name), len(table) + 1)
    table[id].id, table[id].name = id, name
    return id
