"""The summary and the trace, against TensorFlow's Timeline."""

import json
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import MEGABYTES, Result, in_fresh_python
from tfconfig_msgs import RunMetadata, StepStats, load

REAL_STEP = Path(__file__).parents[1] / "tests/data/steps/tf2.22-mlp.pb"
# Each figure comes from a process of its own, which has loaded the message before it starts.
MEASURE = """
import time
from pathlib import Path
{imports}
Path({output!r}).unlink(missing_ok=True)
stats = StepStats.FromString(open({path!r}, "rb").read())
open("/proc/self/clear_refs", "w").write("5")  # Forgets the peak so far.
before, start = megabytes("VmRSS"), time.process_time()
{work}
print([time.process_time() - start, megabytes("VmHWM") - before])
"""
OURS = "from tfconfig_msgs import StepStats, steps"
TIMELINE = """from tensorflow.core.framework.step_stats_pb2 import StepStats
from tensorflow.python.client.timeline import Timeline"""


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


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        small, large, output = (f"{folder}/{name}" for name in ("small", "large", "trace.json"))
        Path(small).write_bytes(large_step(100_000))
        Path(large).write_bytes(large_step(1_000_000))
        summarize, trace = "steps.summarize(stats)", f"steps.write_trace({output!r}, stats)"
        timeline = f"open({output!r}, 'w').write(Timeline(stats).generate_chrome_trace_format())"
        jobs = [(TIMELINE, small, timeline)]
        jobs += [(OURS, path, work) for path in (small, large) for work in (summarize, trace)]
        rounds = [[measure(*job, output) for job in jobs] for _ in range(5)]
    # Medians: the best of several short runs finds a quiet moment, and that of long ones cannot.
    peer, summary, traced, large_summary, large_trace = (
        sorted(runs)[len(runs) // 2] for runs in zip(*rounds, strict=True)
    )

    yield Result(
        "Trace, 100,000 entries; peer: `Timeline`", "s", traced[0], peer[0], times_as_fast=4
    )
    yield Result("Its extra memory", "MB", traced[1], peer[1], at_most=1 / 3)
    yield Result("Summary of the same; peer: `Timeline`", "s", summary[0], peer[0], times_as_fast=8)
    tenfold = "1,000,000 entries; peer: 100,000"
    yield Result(f"Trace, {tenfold}", "s", large_trace[0], traced[0], at_most=12)
    yield Result(f"Summary, {tenfold}", "s", large_summary[0], summary[0], at_most=12)


def measure(imports: str, path: str, work: str, output: str) -> list[float]:
    return json.loads(
        in_fresh_python(
            MEGABYTES + MEASURE.format(imports=imports, path=path, work=work, output=output)
        )
    )
