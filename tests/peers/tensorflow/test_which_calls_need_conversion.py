"""The table of docs/tensorflow.md, and what reads TensorFlow's and TensorBoard's own messages."""

import json

import pytest
import tensorflow as tf
from tensorboard.compat.proto import config_pb2 as tensorboard_config
from tensorflow.python.client.timeline import Timeline
from tensorflow.python.training import server_lib

from tfconfig_msgs import (
    ConfigProto,
    RunMetadata,
    RunOptions,
    check,
    diff,
    dumps,
    from_tensorflow,
    show,
    steps,
    to_tensorflow,
    tpu,
)
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.pb.cluster_pb2 import ClusterDef

v1 = tf.compat.v1
THEIR_MODULES = pytest.mark.parametrize("theirs", [v1, tensorboard_config], ids=["tf", "tb"])


def run_traced(metadata):
    with tf.Graph().as_default() as graph, v1.Session() as session:
        x = v1.placeholder(tf.float32)
        options = RunOptions(trace_level=RunOptions.FULL_TRACE)
        session.run(tf.square(x, name="squared"), {x: 3}, options=options, run_metadata=metadata)
    return graph


def node_names(metadata):
    return [node.node_name for d in metadata.step_stats.dev_stats for node in d.node_stats]


@pytest.fixture(scope="module")
def traced():
    metadata = RunMetadata()
    return run_traced(metadata), metadata


def test_run_takes_our_options_and_fills_our_metadata(traced):
    assert "squared" in node_names(traced[1])


def test_run_fills_a_converted_copy_and_not_ours():
    metadata = RunMetadata()
    copy = to_tensorflow(metadata)
    run_traced(copy)
    assert "squared" in node_names(copy)
    assert metadata == RunMetadata()


def test_timeline_takes_ours(traced):
    trace = json.loads(Timeline(traced[1].step_stats).generate_chrome_trace_format())
    assert "Square" in [event["name"] for event in trace["traceEvents"]]


def test_a_file_writer_takes_ours(traced, tmp_path):
    with tf.Graph().as_default(), v1.summary.FileWriter(str(tmp_path)) as writer:
        writer.add_run_metadata(traced[1], "step")
    (path,) = tmp_path.iterdir()
    *_, event = v1.train.summary_iterator(str(path))
    assert "squared" in node_names(
        v1.RunMetadata.FromString(event.tagged_run_metadata.run_metadata)
    )


def test_the_profiler_takes_ours(traced):
    graph, metadata = traced
    builder = v1.profiler.ProfileOptionBuilder
    options = builder(builder.time_and_memory(0, 0)).with_empty_output().build()
    with graph.as_default():
        profile = v1.profiler.profile(graph, run_meta=metadata, options=options)
    assert {node.name: node.run_count for node in profile.children}["squared"] == 1


@pytest.mark.parametrize(
    "create",
    [
        lambda config: v1.Session(config=config),
        lambda config: v1.train.ChiefSessionCreator(config=config).create_session(),
    ],
    ids=["Session", "ChiefSessionCreator"],
)
# A Session that refused its config also fails in its `__del__`.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_session_needs_a_converted_config(create):
    config = ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), pytest.raises(TypeError):
        create(config)
    with tf.Graph().as_default(), create(to_tensorflow(config)) as session:
        assert len(session.list_devices()) == 2


def test_a_server_needs_a_converted_config(monkeypatch):
    # Even a server that is not started would open a port.
    monkeypatch.setattr(server_lib.c_api, "TF_NewServer", lambda server_def: None)
    monkeypatch.setattr(server_lib.Server, "__del__", lambda server: None)

    def server(config):
        return tf.distribute.Server({"local": ["localhost:0"]}, config=config, start=False)

    config = ConfigProto(device_count={"CPU": 2})
    with pytest.raises(TypeError):
        server(config)
    assert server(to_tensorflow(config)).server_def.default_session_config.device_count["CPU"] == 2


def test_a_cluster_needs_conversion_both_ways():
    cluster = ClusterDef(job=[{"name": "worker", "tasks": {0: "localhost:1"}}])
    with pytest.raises(TypeError):
        tf.train.ClusterSpec(cluster)
    spec = tf.train.ClusterSpec(to_tensorflow(cluster))
    assert spec.as_dict() == {"worker": ["localhost:1"]}
    with pytest.raises(TypeError):
        ConfigProto(cluster_def=spec.as_cluster_def())
    config = ConfigProto(cluster_def=from_tensorflow(spec.as_cluster_def(), ClusterDef))
    assert config.cluster_def == cluster


def test_import_graph_def_needs_a_converted_graph():
    graph = tpu.Graph()
    graph.constant(1, name="one")
    with tf.Graph().as_default() as imported:
        with pytest.raises(TypeError):
            tf.import_graph_def(graph.to_graph_def())
        tf.import_graph_def(to_tensorflow(graph.to_graph_def()), name="")
    assert [operation.name for operation in imported.get_operations()] == ["one"]


def test_messages_of_two_pools_are_never_equal():
    assert ConfigProto() != v1.ConfigProto()
    assert to_tensorflow(ConfigProto()) == v1.ConfigProto()


def test_to_tensorflow_passes_tensorflows_own_through():
    config = v1.ConfigProto()
    assert to_tensorflow(config) is config


@THEIR_MODULES
def test_their_config_is_read(theirs):
    config = theirs.ConfigProto(intra_op_parallelism_threads=-1)
    assert [finding.path for finding in check(config)] == ["intra_op_parallelism_threads"]
    assert [change.path for change in diff(ConfigProto(), config)] == [
        "intra_op_parallelism_threads"
    ]
    assert dumps(config, "hex").strip() == config.SerializeToString().hex()
    assert show(config) == f"{{{str(config).strip()}}}"
    assert C.intraOpParallelismThreads.get(config) == -1
    assert config & C.placementPeriod.set(2) == theirs.ConfigProto(
        intra_op_parallelism_threads=-1, placement_period=2
    )


@THEIR_MODULES
def test_their_trace_is_read(theirs, traced):
    metadata = theirs.RunMetadata.FromString(traced[1].SerializeToString())
    assert "Square" in [row.op for row in steps.summarize(metadata).ops]
    assert C.stepStats.devStats.each.nodeStats.each.nodeName.collect(metadata) == node_names(
        metadata
    )
