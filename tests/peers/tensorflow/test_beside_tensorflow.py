"""Run against each TensorFlow release that noxfile.py lists."""

import pickle
from importlib import import_module

import pytest
import tensorflow as tf
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from tensorboard.compat.proto import config_pb2 as tensorboard_config
from tensorflow.core.framework import log_memory_pb2

from support import DATA, PINNED_TENSORFLOW, python
from support.docs import PAGES, blocks, run_examples
from support.schema import MESSAGE_CLASSES, UNKNOWN
from support.traces import TRUTH
from tfconfig_msgs import (
    ConfigProto,
    GPUOptions,
    MemoryLogStep,
    RPCOptions,
    RunMetadata,
    RunOptions,
    check,
    diff,
    dumps,
    from_tensorflow,
    pb,
    show,
    sort_key,
    steps,
    to_tensorflow,
    tpu,
)
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.fields import config as C

v1 = tf.compat.v1


def test_only_to_tensorflow_imports_tensorflow():
    source = """
import sys, tfconfig_msgs
for name in dir(tfconfig_msgs): getattr(tfconfig_msgs, name)
print("tensorflow" in sys.modules)"""
    assert python(source) == "False\n"


@pytest.mark.skipif(tf.__version__ != PINNED_TENSORFLOW, reason="protos/ holds another release")
def test_the_schema_is_tensorflows():
    # `gen.py --check` holds these descriptors to what protos/ compiles to.
    for cls in MESSAGE_CLASSES:  # This also loads the files that importing TensorFlow does not.
        assert to_tensorflow(cls()).DESCRIPTOR.full_name == cls.DESCRIPTOR.full_name
    for module in "apis.prediction_service", "apis.model_service":
        import_module(f"tensorflow_serving.{module}_pb2")
    files = {file.name: file for m in pb.__all__ for file in [getattr(pb, m).DESCRIPTOR]}
    files |= {d.name: d for file in files.values() for d in file.dependencies}
    # The options of protobuf's own files differ between its releases.
    files = {name: file for name, file in files.items() if not name.startswith("google/")}
    assert len(files) >= 93
    for name, ours in files.items():
        theirs = descriptor_pool.Default().FindFileByName(name)
        assert FileDescriptorProto.FromString(ours.serialized_pb) == FileDescriptorProto.FromString(
            theirs.serialized_pb
        )


@pytest.mark.parametrize(
    ("message", "their_class"),
    [
        (ConfigProto(device_count={"GPU": 0}), v1.ConfigProto),
        (
            GPUOptions.Experimental.VirtualDevices(priority=[1]),
            v1.GPUOptions.Experimental.VirtualDevices,
        ),
        (RPCOptions(compression_level=1), type(v1.ConfigProto().rpc_options)),
        (MemoryLogStep(step_id=1), log_memory_pb2.MemoryLogStep),
    ],
    ids=lambda value: type(value).__name__,
)
def test_conversion_both_ways(message, their_class):
    message.MergeFromString(UNKNOWN)
    theirs = to_tensorflow(message)
    assert type(theirs) is their_class
    assert from_tensorflow(theirs, type(message)) == message
    assert type(pickle.loads(pickle.dumps(message))) is type(message)


def test_tensorboards_copies_convert():
    theirs = tensorboard_config.RunOptions(timeout_in_ms=5)
    assert from_tensorflow(theirs, RunOptions) == RunOptions(timeout_in_ms=5)


def test_mix_ups_are_refused():
    with pytest.raises(TypeError, match=r"got a tensorflow\.RunOptions"):
        from_tensorflow(v1.RunOptions(), ConfigProto)
    for misuse in (
        lambda: check(v1.RunOptions()),
        lambda: steps.summarize(tensorboard_config.RunOptions()),
        lambda: diff(ConfigProto(), v1.RunOptions()),
        lambda: C.gpuOptions.get(v1.RunOptions()),
        lambda: v1.RunOptions() & C.logDevicePlacement.set(True),
        lambda: ConfigProto() & C.gpuOptions.set(v1.RunOptions()),
    ):
        with pytest.raises(TypeError, match="RunOptions"):
            misuse()


def test_to_tensorflow_passes_tensorflows_own_through():
    metadata = v1.RunMetadata()
    assert to_tensorflow(metadata) is metadata
    assert to_tensorflow(tensorboard_config.RunOptions(timeout_in_ms=5)) == v1.RunOptions(
        timeout_in_ms=5
    )


@pytest.mark.parametrize("library", [v1, tensorboard_config], ids=["TensorFlow", "TensorBoard"])
def test_every_reader_takes_their_messages(library, tmp_path):
    ours = ConfigProto(intra_op_parallelism_threads=-1)
    theirs = library.ConfigProto(intra_op_parallelism_threads=-1)
    findings = check(theirs, library.RunOptions(inter_op_thread_pool=1))
    assert [finding.rule for finding in findings] == ["intra-op-negative", "run-pool-missing"]
    assert diff(ours, theirs) == diff(theirs, ours) == []
    assert [change.path for change in diff(theirs, ConfigProto())] == [
        "intra_op_parallelism_threads"
    ]
    assert show(theirs) == "{intra_op_parallelism_threads: -1}"
    assert sort_key(theirs) < sort_key(library.ConfigProto())
    assert all(dumps(theirs, format) == dumps(ours, format) for format in FORMATS)

    assert C.intraOpParallelismThreads.get(theirs) == -1
    changed = theirs & C.gpuOptions.set(library.GPUOptions(allow_growth=True))
    assert (type(changed), changed.gpu_options.allow_growth) == (library.ConfigProto, True)
    assert not theirs.HasField("gpu_options")

    metadata = library.RunMetadata.FromString((DATA / "steps/tf2.22-mlp.pb").read_bytes())
    for stats in metadata, metadata.step_stats:
        assert steps.summarize(stats).span_us == TRUTH["tf2.22-mlp.pb"]["span_nanos"] / 1000
    steps.write_trace(tmp_path / "trace.json", metadata)
    assert (tmp_path / "trace.json").read_text().count('"ph":"X"') == 37
    graph_def = metadata.partition_graphs.add(node=[{"name": "x"}])
    assert tpu.Graph(graph_def).node("x").name == "x"


def test_a_session_takes_our_config_and_its_trace_reads_back():
    config = ConfigProto() & C.deviceCount.at("CPU").set(3)
    options = RunOptions() & C.traceLevel.set(RunOptions.FULL_TRACE)
    metadata = v1.RunMetadata()
    with tf.Graph().as_default(), v1.Session(config=to_tensorflow(config)) as session:
        x = v1.placeholder(tf.float32)
        with tf.device("/cpu:2"):
            y = tf.square(x, name="squared")
        assert session.run(y, {x: 3}, to_tensorflow(options), metadata) == 9
        assert [device.device_type for device in session.list_devices()] == ["CPU"] * 3

    ours = from_tensorflow(metadata, RunMetadata)
    devices = C.stepStats.devStats.each
    assert any(name.endswith("CPU:2") for name in devices.device.collect(ours))
    assert "squared" in devices.nodeStats.each.nodeName.collect(ours)


def test_the_examples_of_the_docs_that_need_tensorflow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = [page for page in PAGES if page.name not in ("data.md", "models.md")]  # Run whole.
    examples = [
        b for page in pages for b in blocks(page.read_text()) if "import tensorflow" in b[1]
    ]
    assert examples
    run_examples(examples)
