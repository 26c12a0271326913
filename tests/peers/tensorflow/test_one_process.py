"""A whole use beside TensorFlow, in a fresh process, on each backend that its protobuf has."""

import os

import pytest
from google.protobuf.internal import api_implementation

from support import python

OURS = """
from tfconfig_msgs import *
import tfconfig_msgs.fields.config as C, tfconfig_msgs.pb.log_memory_pb2, tfconfig_msgs.xla.pb.xla_pb2"""
THEIRS = "import tensorflow as tf, tensorboard.compat.proto.config_pb2"
USE = """
import pickle
from tfconfig_msgs import steps
v1 = tf.compat.v1
def classes():
    config = v1.ConfigProto()
    return [type(config.gpu_options), type(config.graph_options.rewrite_options), type(v1.RunMetadata().step_stats)]
before = classes()

config = ConfigProto() & C.deviceCount.at("CPU").set(2) & C.gpuOptions.allowGrowth.set(True)
theirs = to_tensorflow(config)
assert type(theirs) is v1.ConfigProto and type(theirs.gpu_options) is v1.GPUOptions
assert from_tensorflow(theirs, ConfigProto) == config
assert to_tensorflow(GPUOptions(allow_growth=True)).allow_growth is True
for message in config, theirs, GPUOptions.Experimental.VirtualDevices(priority=[1]):
    copy = pickle.loads(pickle.dumps(message))
    assert type(copy) is type(message) and copy == message

traces = RunMetadata(), v1.RunMetadata()
with tf.Graph().as_default(), v1.Session(config=theirs) as session:
    x = v1.placeholder(tf.float32)
    y = tf.square(x, name="squared")
    for trace in traces:
        assert session.run(y, {x: 3}, RunOptions(trace_level=RunOptions.FULL_TRACE), trace) == 9
        stats = from_tensorflow(trace, RunMetadata).step_stats
        assert "squared" in [node.node_name for device in stats.dev_stats for node in device.node_stats]
        assert steps.summarize(trace).ops
    assert classes() == before
    print(len(session.list_devices()))"""


@pytest.mark.parametrize("backend", sorted({api_implementation.Type(), "python"}))
@pytest.mark.parametrize("imports", [(OURS, THEIRS), (THEIRS, OURS)], ids=["before", "after"])
def test_a_session_a_trace_pickles_and_conversions(imports, backend):
    settings = {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend, "CUDA_VISIBLE_DEVICES": ""}
    assert python("\n".join([*imports, USE]), env=os.environ | settings) == "2\n"
