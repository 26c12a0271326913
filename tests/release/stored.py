"""What users may have stored. Run it to write this version's files, for later ones to open."""

import io
import pickle
from dataclasses import replace
from pathlib import Path

from release import public_fields
from tfconfig_msgs import (
    ConfigProto,
    GPUOptions,
    MemoryLogStep,
    RPCOptions,
    RunOptions,
    StepStats,
    __version__,
    check,
    check_together,
    checkpoints,
    diff,
    dump,
    events,
    features,
    memory,
    models,
    pb,
    records,
    steps,
    xla,
)
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.steps._model import capture_id

FOLDER = Path(__file__).parents[1] / "data/stored"
CONFIG = ConfigProto(
    device_count={"GPU": 1, "CPU": 2},
    intra_op_parallelism_threads=-1,
    device_filters=['"é"'],
    gpu_options={"experimental": {"virtual_devices": [{"memory_limit_mb": [0.1, 2048]}]}},
    graph_options={"optimizer_options": {"opt_level": "L0"}},
)
EXAMPLES = [features.to_example({"a": [1, -2], "b": "é", "c": 0.5}), features.to_example({})]
_LOG = b"__LOG_MEMORY__ MemoryLogRawAllocation { step_id: 1 allocation_id: 1 num_bytes: 8 }"
_OOM = b"OOM when allocating tensor with shape[3,5] and type float on /GPU:0 by allocator GPU_0_bfc"


def objects():
    stats = StepStats(
        dev_stats=[
            {"device": "/cpu:0", "node_stats": [{"node_name": "a", "all_end_rel_micros": 2}]}
        ]
    )
    session = steps.load(FOLDER.parent / "steps/tf2.22-two-cpus.pb")
    profile = steps.load(FOLDER.parent / "profiles/tf2.12-jit.xplane.pb")
    for step in profile:  # It knows its capture by a path, which differs between clones.
        step._model.clock = replace(step._model.clock, capture=capture_id("capture"))
    devices = C.deviceCount.at("GPU")
    return {
        "config": CONFIG,
        "nested": GPUOptions.Experimental.VirtualDevices(priority=[1]),
        "unknown field": MemoryLogStep.FromString(b"\x08\x01\xf8\x07\x05"),
        "moved": RPCOptions(compression_level=1),
        "stats": stats,
        "xla": xla.pb.xla_data_pb2.LiteralProto(f32s=[1]),
        "changes": diff(RunOptions(), RunOptions(timeout_in_ms=1)),
        "findings": check(ConfigProto(intra_op_parallelism_threads=-1)),
        "summary": steps.summarize(stats),
        "records": list(memory.read(io.BytesIO(_LOG))),
        "profile": memory.profile(io.BytesIO(_LOG)),
        "failures": memory.failures(io.BytesIO(_OOM)),
        "growth": memory.Growth("a", (2, 3), 24, None),
        "lens": devices,
        "traversal": C.deviceFilters.each.where(bool),
        "update": devices.set(1) & C.deviceFilters.append("a") & C.placementPeriod.modify(abs),
        "comparison": steps.compare([stats], [stats]),
        "path": steps.critical_path(session[0]),
        "steps of a session": session,
        "steps of a profile": profile,
        "example": EXAMPLES[0],
        "request": pb.serving_predict_pb2.PredictRequest(model_spec={"version": {"value": 2}}),
        "spec": {"a": features.Dense(int, (2,), 7), "b": features.Ragged(bytes)},
        "skipping lens": C.maybe_gpuOptions.present.allowGrowth,
    }


def results():
    """Results of real inputs, in which the later fields are not at their defaults."""
    data = FOLDER.parent
    stalled = steps.load(data / "profiles/tf2.22-stall.xplane.pb")
    session = steps.load(data / "steps/tf2.22-two-cpus.pb")
    return {
        "profile's summary": steps.summarize(*stalled),
        "session's summary": steps.summarize(*session, by="node"),
        "comparison": steps.compare(steps.load(data / "runs/before"), steps.load(data / "runs/after")),
        "leak": memory.profile(data / "memory/keras/tf2.22-log-leak-bfc.log.gz"),
        "failures": memory.failures(data / "memory/oom/tf2.22-oom-regions-bfc.log.gz"),
        "capture": memory.profile(data / "memory/profiles/tf2.12-leak-bfc.xplane.pb.gz"),
        "program": memory.failures(data / "memory/texts/xla-buffers-dump.txt"),
        "retracing": steps.summarize(*steps.load(data / "account/tf-retracing.xplane.pb.gz")),
        "starved": steps.summarize(*steps.load(data / "verdicts/fit-generator.pb.gz")).account,
        "unlike steps": steps.compare(steps.load(data / "verdicts/one-call.pb.gz"), steps.load(data / "verdicts/two-calls.pb.gz")),
        "rare leak": memory.profile(data / "verdicts/leak-every-eighth.pb.gz"),
        "entries": checkpoints.load(data / "checkpoints/scorer/2").entries,
        "model": models.summarize(data / "checkpoints/scorer/2"),
        "difference": models.diff(data / "checkpoints/scorer/1", data / "checkpoints/scorer/2"),
        "scalars": events.scalars(data / "events/logs", tags=["loss"]),
        "sizes": events.sizes(data / "events/logs"),
        "findings": check_together(ConfigProto(intra_op_parallelism_threads=2), ConfigProto(intra_op_parallelism_threads=8)),
    }  # fmt: skip


if __name__ == "__main__":
    folder = FOLDER / __version__
    folder.mkdir(parents=True)
    for format in FORMATS:
        dump(CONFIG, folder / f"config.as-{format}", format)
    dump(CONFIG, folder / "config.pb.gz")
    for name in "examples.tfrecord", "examples.tfrecord.gz":
        records.write(folder / name, EXAMPLES)
    for name, values in ("objects", objects()), ("results", results()):
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(values, protocol=4))
        public_fields.write(folder / f"{name}.fields.json.gz", values)
