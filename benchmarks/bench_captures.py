"""The memory in a profile, against xprof, and how that grows with the input."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from beside_xprof import against_xprof, saved, work_seconds
from harness import Result
from profile_inputs import DATA, repeated
from tfconfig_msgs import load
from tfconfig_msgs.pb.xplane_pb2 import XSpace

JOB = "memory.profile({path!r})"
COMMAND = """import sys; sys.argv[1:] = "memory", {path!r}
from tfconfig_msgs.cli import main; main()"""


def with_memory_events(count: int) -> bytes:
    sample = load(DATA / "memory/profiles/tf2.22-fit-bfc.xplane.pb.gz", XSpace)
    names = [
        plane.event_metadata[event.metadata_id].name
        for plane in sample.planes
        for line in plane.lines
        for event in line.events
    ]
    own = names.count("MemoryAllocation") + names.count("MemoryDeallocation")
    return repeated(sample, count * len(names) // own).SerializeToString()


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        whole = saved(Path(folder, "whole"), with_memory_events(1_000_000))
        tenth = saved(Path(folder, "tenth"), with_memory_events(100_000))
        jobs = {
            "`memory.profile`, 1,000,000 memory events; peer: xprof": (
                f"from tfconfig_msgs import memory; {JOB}"
            ),
            "The same with `tfmsgs memory`": COMMAND,
        }
        yield from against_xprof("memory_profile", whole, jobs, 1, 1)
        yield Result("Ten times the events", "s", *work_seconds(JOB, whole, tenth), at_most=12)
