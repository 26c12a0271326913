"""Loading and summarizing profiles, against xprof, and how that grows with the input."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import GROWTH_ROUNDS, MEGABYTES, Result, fastest, in_fresh_python
from profile_inputs import DATA, gpu_sample, keras_sample, repeated, with_longer_steps

ROUNDS = 3
OURS = "from tfconfig_msgs import steps; steps.summarize(*steps.load({path!r}))"
COMMAND = """import sys; sys.argv[1:] = "steps", {path!r}
from tfconfig_msgs.cli import main; main()"""
XPROF = """from xprof.convert.raw_to_tool_data import xspace_to_tool_data
assert xspace_to_tool_data([{path!r}], "framework_op_stats", {{"use_saved_result": False}})[0]"""
PRINT_PEAK = MEGABYTES + 'import atexit; atexit.register(lambda: print(megabytes("VmHWM")))\n'
WITHOUT_IMPORTS = """import time
from tfconfig_msgs import steps
start = time.process_time()
steps.summarize(*steps.load({path!r}))
print(time.process_time() - start)"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        space = repeated(keras_sample(), 1_000_000)
        keras = saved(folder / "keras", space.SerializeToString())
        long_steps = saved(folder / "long", with_longer_steps(space, 10).SerializeToString())
        del space
        gpu = saved(folder / "gpu", repeated(gpu_sample(), 1_000_000).SerializeToString())
        tenth = saved(folder / "tenth", repeated(keras_sample(), 100_000).SerializeToString())

        yield from against_xprof(keras, gpu)
        small, longer, more = work_seconds(tenth, long_steps, keras)
        yield Result("Ten times the events, in as many steps", "s", longer, small, at_most=12)
        yield Result("Ten times the events and the steps", "s", more, small, at_most=12)
        for work, write, count in (
            ("200 hosts; peer: 20", write_hosts, 20),
            ("A folder of 5,000 step files; peer: 500", write_step_files, 500),
            ("An event file, repeated 2,000 times; peer: 200", write_event_file, 200),
        ):
            paths = [write(Path(tempfile.mkdtemp(dir=folder)), n) for n in (10 * count, count)]
            yield Result(work, "s", *work_seconds(*paths), at_most=12)


def against_xprof(keras: Path, gpu: Path) -> Iterator[Result]:
    xprof = os.environ.get("XPROF_PYTHON", sys.executable)
    jobs = [
        (XPROF, keras, xprof),
        (OURS, keras),
        (COMMAND, keras),
        (XPROF, gpu, xprof),
        (OURS, gpu),
    ]
    rounds = [[whole_process(*job) for job in jobs] for _ in range(ROUNDS)]
    peer, ours, command, gpu_peer, gpu_ours = (
        Cost(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    )
    for work, own, other in (
        ("Keras on a CPU, 1,000,000 events; peer: xprof", ours, peer),
        ("The same with `tfmsgs steps`", command, peer),
        ("Kernels on a GPU, 1,000,000 events; peer: xprof", gpu_ours, gpu_peer),
    ):
        yield Result(work, "s", own.cpu, other.cpu, times_as_fast=1.5)
        yield Result("Its wall time", "s", own.wall, other.wall, times_as_fast=1.5)
        yield Result("Its peak memory", "MB", own.megabytes, other.megabytes, at_most=0.75)


def whole_process(source: str, path: Path, python: str = sys.executable) -> Cost:
    def cpu_of_children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu, wall = cpu_of_children(), time.perf_counter()
    output = in_fresh_python(PRINT_PEAK + source.format(path=str(path)), python)
    return Cost(cpu_of_children() - cpu, time.perf_counter() - wall, float(output.split()[-1]))


def work_seconds(*paths: Path) -> list[float]:
    """Without start-up, which would flatter the ratio of two sizes."""
    sources = [WITHOUT_IMPORTS.format(path=str(path)) for path in paths]
    timers = [lambda source=source: float(in_fresh_python(source)) for source in sources]
    return fastest(*timers, rounds=GROWTH_ROUNDS, pick=median)


def saved(folder: Path, profile: bytes) -> Path:
    """In a folder of its own, as xprof writes beside its input."""
    folder.mkdir()
    path = folder / "host.xplane.pb"
    path.write_bytes(profile)
    return path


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
