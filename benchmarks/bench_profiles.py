"""Loading and summarizing profiles, against xprof, and how that grows with the input."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from beside_xprof import against_xprof, saved, work_seconds
from harness import Result
from profile_inputs import DATA, gpu_sample, keras_sample, repeated, with_longer_steps
from tfconfig_msgs import load
from tfconfig_msgs.pb.xplane_pb2 import XSpace

TOOL = "framework_op_stats"
JOB = "steps.summarize(*steps.load({path!r}))"
OURS = f"from tfconfig_msgs import steps; {JOB}"
COMMAND = """import sys; sys.argv[1:] = "steps", {path!r}
from tfconfig_msgs.cli import main; main()"""


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        space = repeated(keras_sample(), 1_000_000)
        keras = saved(folder / "keras", space.SerializeToString())
        long_steps = saved(folder / "long", with_longer_steps(space, 10).SerializeToString())
        del space
        gpu = saved(folder / "gpu", repeated(gpu_sample(), 1_000_000).SerializeToString())
        tenth = saved(folder / "tenth", repeated(keras_sample(), 100_000).SerializeToString())

        jobs = {"Keras on a CPU, 1,000,000 events; peer: xprof": OURS}
        jobs["The same with `tfmsgs steps`"] = COMMAND
        yield from against_xprof(TOOL, keras, jobs, 1.5, 0.75)
        jobs = {"Kernels on a GPU, 1,000,000 events; peer: xprof": OURS}
        yield from against_xprof(TOOL, gpu, jobs, 1.5, 0.75)
        if real := os.environ.get("GPU_PROFILE"):
            space = repeated(load(real, XSpace), 1_000_000)
            jobs = {"A real GPU profile, repeated to 1,000,000 events; peer: xprof": OURS}
            path = saved(folder / "real", space.SerializeToString())
            del space
            yield from against_xprof(TOOL, path, jobs, 0.6, None)
        small, longer, more = work_seconds(JOB, tenth, long_steps, keras)
        yield Result("Ten times the events, in as many steps", "s", longer, small, at_most=12)
        yield Result("Ten times the events and the steps", "s", more, small, at_most=12)
        for work, write, count in (
            ("200 hosts; peer: 20", write_hosts, 20),
            ("A folder of 5,000 step files; peer: 500", write_step_files, 500),
            ("An event file, repeated 2,000 times; peer: 200", write_event_file, 200),
        ):
            paths = [write(Path(tempfile.mkdtemp(dir=folder)), n) for n in (10 * count, count)]
            yield Result(work, "s", *work_seconds(JOB, *paths), at_most=12)


def write_hosts(folder: Path, count: int) -> Path:
    space = repeated(keras_sample(), 3000)
    for number in range(count):
        space.hostnames[:] = [f"host{number}"]
        (folder / f"host{number}.xplane.pb").write_bytes(space.SerializeToString())
    return folder


def write_step_files(folder: Path, count: int) -> Path:
    step = (DATA / "steps/tf2.22-mlp.pb").read_bytes()
    for number in range(count):
        (folder / f"step{number}.pb").write_bytes(step)
    return folder


def write_event_file(folder: Path, count: int) -> Path:
    path = folder / "events.out.tfevents"
    path.write_bytes((DATA / "profiles/tf2.22-session.tfevents").read_bytes() * count)
    return path
