"""A real SavedModel in our formats, and one more file from the installed TensorFlow's own."""

from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import json_format, text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from support import PINNED_TENSORFLOW
from support.checkout import Checkout
from tfconfig_msgs import dump, load, pb, to_tensorflow

USE = """
from tfconfig_msgs import to_tensorflow
from tfconfig_msgs.fields import op_performance_data as P
from tfconfig_msgs.pb.op_performance_data_pb2 import OpInfo

theirs = to_tensorflow(OpInfo() & P.device.type.set("CPU"))
print(type(theirs).__module__, theirs.device.type)
"""


@pytest.mark.skipif(tf.__version__ != PINNED_TENSORFLOW, reason="protos/ holds another release")
def test_one_more_file(tmp_path):
    pytest.importorskip("grpc_tools", reason="needs the `generate` dependency group")
    installed = Path(tf.__file__).parent
    paths = [*installed.rglob("*_pb2.py"), installed / "libtensorflow_framework.so.2"]
    checkout = Checkout(tmp_path)
    checkout.use_core_wheel({str(p.relative_to(installed.parent)): p.read_bytes() for p in paths})
    checkout.add_root("tensorflow/core/grappler/costs/op_performance_data.proto")
    for command in checkout.vendor, checkout.gen:
        done = command()
        assert done.returncode == 0, done.stderr
    assert checkout.python(USE) == "tensorflow.core.grappler.costs.op_performance_data_pb2 CPU\n"


def test_a_real_saved_model_goes_both_ways(tmp_path):
    module = tf.Module()
    module.weight = tf.Variable(2.0)
    tf.saved_model.save(module, str(tmp_path / "saved"))
    model = SavedModel.FromString((tmp_path / "saved/saved_model.pb").read_bytes())
    model.meta_graphs[0].meta_info_def.any_info.Pack(tf.compat.v1.RunOptions(timeout_in_ms=5))
    (tmp_path / "model.pb").write_bytes(model.SerializeToString())
    (tmp_path / "theirs.json").write_text(json_format.MessageToJson(model))
    (tmp_path / "theirs.pbtxt").write_text(text_format.MessageToString(model))

    ours = load(tmp_path / "model.pb", pb.saved_model_pb2.SavedModel)
    assert to_tensorflow(ours) == model
    for ending in "json", "pbtxt":
        assert load(tmp_path / f"theirs.{ending}", type(ours)) == ours
        dump(ours, tmp_path / f"ours.{ending}")
    assert json_format.Parse((tmp_path / "ours.json").read_text(), SavedModel()) == model
    assert text_format.Parse((tmp_path / "ours.pbtxt").read_text(), SavedModel()) == model
