"""Small traces, written by hand."""

import json

from support import DATA, HOSTILE, ROOT
from tfconfig_msgs import NodeExecStats, RunMetadata, StepStats, load, steps

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
GPU = "/job:localhost/replica:0/task:0/device:GPU:0"
TRUTH = json.loads((DATA / "steps/step-stats-truth.json").read_text())
# TensorFlow's own test file, which is not ours to ship.
PUBLIC_GPU_TRACE = ROOT.parent / "shared/data/steps/public-gpu-2017.pb"


def real(name):
    return load(DATA / "steps" / name, RunMetadata)


def run(name):
    """The steps of a recorded run with a planted truth, which tests/data/README.md gives."""
    return steps.load(DATA / "runs" / name)


def entry(name, start, duration, label="", **fields):
    return NodeExecStats(
        node_name=name,
        all_start_micros=start,
        all_end_rel_micros=duration,
        timeline_label=label,
        **fields,
    )


def op(label, start, duration, **fields):
    return entry(label.partition(" = ")[0], start, duration, label, **fields)


def allocating(*records, start=10, duration=5):
    """An op with records of the allocator `cpu`, each a time and signed bytes."""
    listed = [{"alloc_micros": time, "alloc_bytes": size} for time, size in records]
    memory = [{"allocator_name": "cpu", "allocation_records": listed}]
    return op("a = A()", start, duration, memory=memory)


def step(devices):
    return StepStats(
        dev_stats=[{"device": name, "node_stats": entries} for name, entries in devices.items()]
    )


def gpu_step():
    """A launch, a kernel and a copy, each where TensorFlow repeats it, and host threads."""
    kernel, copy = entry("conv1/Conv2D:Conv2D", 1005, 40), entry("x:MEMCPYHtoD", 1002, 2)
    stats = step(
        {
            GPU: [op("x = _Arg()", 1000, 0), op("conv1/Conv2D = Conv2D(x)", 1000, 3)],
            "/device:GPU:0/stream:all": [kernel],
            "/device:GPU:0/stream:7": [copy, kernel],
            "/device:GPU:0/memcpy": [copy],
            "/host:CPU": [
                entry("outer", 1000, 9, thread_id=5),
                entry(HOSTILE, 1001, 2, thread_id=5),
                entry("other", 1000, 1, thread_id=6),
            ],
        }
    )
    stats.dev_stats[-1].thread_names[5] = "tf_Compute"
    return stats
