"""The summary and the trace, against TensorFlow's Timeline."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from harness import GROWTH_ROUNDS, MEGABYTES, Result, fastest, in_fresh_python
from tfconfig_msgs import RunMetadata, StepStats, load
from tfconfig_msgs.pb.step_stats_pb2 import DeviceStepStats

REAL_STEP = Path(__file__).parents[1] / "tests/data/steps/tf2.22-mlp.pb"
# Each figure comes from a process of its own, which has loaded the message before it starts.
MEASURE = """
import time
from pathlib import Path
{imports}
output = Path({output!r})
output.unlink(missing_ok=True)
stats = StepStats.FromString(open({path!r}, "rb").read())
open("/proc/self/clear_refs", "w").write("5")  # Forgets the peak so far.
before, start = megabytes("VmRSS"), time.process_time()
{work}
print([time.process_time() - start, megabytes("VmHWM") - before])
"""
IN_TURNS = """
import time
from pathlib import Path
from tensorflow.core.framework import step_stats_pb2
from tensorflow.python.client.timeline import Timeline
from tfconfig_msgs import StepStats, steps
data, output, rounds = Path({path!r}).read_bytes(), Path({output!r}), []
ours, theirs = StepStats.FromString(data), step_stats_pb2.StepStats.FromString(data)
for _ in range(15):
    start = time.process_time()
    steps.write_trace(output, ours)
    middle = time.process_time()
    output.write_text(Timeline(theirs).generate_chrome_trace_format())
    rounds.append([middle - start, time.process_time() - middle])
print(rounds)
"""


class Job(NamedTuple):
    imports: str
    work: str


class Cost(NamedTuple):
    seconds: float
    megabytes: float


OURS = "from tfconfig_msgs import StepStats, steps"
TRACE = Job(OURS, "steps.write_trace(output, stats)")
SUMMARY = Job(OURS, "steps.summarize(stats)")
TIMELINE = Job(
    "from tensorflow.core.framework.step_stats_pb2 import StepStats\n"
    "from tensorflow.python.client.timeline import Timeline",
    "output.write_text(Timeline(stats).generate_chrome_trace_format())",
)


def large_step(size: int) -> bytes:
    """A real training step, outputs and allocations included, repeated under distinct names."""
    (real,) = load(REAL_STEP, RunMetadata).step_stats.dev_stats
    stats = StepStats(dev_stats=[{"device": real.device}])
    for index in range(size):
        copy, position = divmod(index, len(real.node_stats))
        entry = stats.dev_stats[0].node_stats.add()
        entry.CopyFrom(real.node_stats[position])
        entry.node_name = f"c{copy}/{entry.node_name}"
        entry.timeline_label = re.sub(
            r"(^|\] |\(|, )(\^?)(?=\w)", rf"\1\2c{copy}/", entry.timeline_label
        )
        entry.all_start_micros += copy * 1000
        entry.all_start_nanos += copy * 1_000_000
        for use in entry.memory:
            for record in use.allocation_records:
                record.alloc_micros += copy * 1000
    return stats.SerializeToString()


def many_devices(count: int) -> bytes:
    """Each node takes an input from the last device, and one that has no entry anywhere."""
    stats = StepStats()
    for number in range(count):
        device = stats.dev_stats.add(device=f"/job:worker/replica:0/task:{number}/device:CPU:0")
        for node in range(10):
            call = f"Add(d{count - 1}/n0/_{number}, d{number}/constant)"
            add_entry(device, f"d{number}/n{node}", call, 10 * (count - number) + node)
    return stats.SerializeToString()


def many_merges(count: int) -> bytes:
    """A node that runs `count` times, and as many Merges that take its output."""
    stats = StepStats(dev_stats=[{"device": "/job:localhost/replica:0/task:0/device:CPU:0"}])
    for number in range(count):
        add_entry(stats.dev_stats[0], "body", "Identity()", 3 * number)
        add_entry(stats.dev_stats[0], f"enter{number}", "Enter()", 3 * number + 1)
        call = f"Merge(body, enter{number})"
        add_entry(stats.dev_stats[0], f"merge{number}", call, 3 * number + 2)
    return stats.SerializeToString()


def add_entry(device: DeviceStepStats, node: str, call: str, time: int) -> None:
    device.node_stats.add(
        node_name=node,
        timeline_label=f"{node} = {call}",
        all_start_micros=1 + time,
        all_end_rel_micros=1,
    )


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for size in 10_000, 50_000, 100_000:
            step = large_step(size)
            jobs = [(TIMELINE, step), (TRACE, step), (SUMMARY, step)]
            peer, trace, summary = medians(folder, jobs, rounds=5)
            work = f"Trace, {size:,} entries; peer: `Timeline`"
            yield Result(work, "s", trace.seconds, peer.seconds, times_as_fast=4)
        yield Result("Its extra memory", "MB", trace.megabytes, peer.megabytes, at_most=1 / 3)
        work = "Summary of the same; peer: `Timeline`"
        yield Result(work, "s", summary.seconds, peer.seconds, times_as_fast=8)

        yield in_one_process(folder)

        million = large_step(1_000_000)
        for work, job, *sizes in (
            ("Trace, 1,000,000 entries; peer: 100,000", TRACE, million, step),
            ("Summary, 1,000,000 entries; peer: 100,000", SUMMARY, million, step),
            ("Trace, 5,000 devices; peer: 500", TRACE, many_devices(5000), many_devices(500)),
            ("Trace, 30,000 Merges; peer: 3,000", TRACE, many_merges(30_000), many_merges(3000)),
        ):
            large, small = medians(folder, [(job, data) for data in sizes], rounds=GROWTH_ROUNDS)
            yield Result(work, "s", large.seconds, small.seconds, at_most=12)


def in_one_process(folder: Path) -> Result:
    """Warm, and with TensorFlow loaded, which favours the peer."""
    path = folder / "step.pb"
    path.write_bytes(large_step(50_000))
    source = IN_TURNS.format(path=str(path), output=str(folder / "trace.json"))
    costs = map(median_low, zip(*json.loads(in_fresh_python(source)), strict=True))
    return Result("Trace, 50,000 entries, in turns in one process", "s", *costs, times_as_fast=4)


def medians(folder: Path, jobs: list[tuple[Job, bytes]], rounds: int) -> list[Cost]:
    """The best of several short runs would find a quiet moment, and that of long ones cannot."""
    sources = []
    for number, (job, data) in enumerate(jobs):
        path = folder / f"{number}.pb"
        path.write_bytes(data)
        paths = {"path": str(path), "output": str(folder / "trace.json")}
        sources.append(MEGABYTES + MEASURE.format(**job._asdict(), **paths))
    timers = [lambda s=source: Cost(*json.loads(in_fresh_python(s))) for source in sources]
    return fastest(*timers, rounds=rounds, pick=median_low)
