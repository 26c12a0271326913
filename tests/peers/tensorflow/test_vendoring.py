"""saved_model.proto, which we do not ship, vendored from the installed TensorFlow's own files."""

from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf import json_format, text_format
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from support import PINNED_TENSORFLOW
from support.checkout import Checkout

USE = """
from pathlib import Path
from tfconfig_msgs import dump, load, to_tensorflow
from tfconfig_msgs.fields import saved_model as S
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel

model = load("../model.pb", SavedModel)
print(S.metaGraphs.each.metaInfoDef.tags.each.collect(model))
print(load("../theirs.json", SavedModel) == load("../theirs.pbtxt", SavedModel) == model)
dump(model, "../ours.json")
dump(model, "../ours.pbtxt")
print(type(to_tensorflow(model)).__module__)
"""


@pytest.mark.skipif(tf.__version__ != PINNED_TENSORFLOW, reason="protos/ holds another release")
def test_a_real_saved_model_goes_both_ways(tmp_path):
    pytest.importorskip("grpc_tools", reason="needs the `generate` dependency group")
    installed = Path(tf.__file__).parent
    paths = [*installed.rglob("*_pb2.py"), installed / "libtensorflow_framework.so.2"]
    checkout = Checkout(tmp_path)
    checkout.use_core_wheel({str(p.relative_to(installed.parent)): p.read_bytes() for p in paths})
    checkout.add_root("tensorflow/core/protobuf/saved_model.proto")
    for command in checkout.vendor, checkout.gen:
        done = command()
        assert done.returncode == 0, done.stderr

    module = tf.Module()
    module.weight = tf.Variable(2.0)
    tf.saved_model.save(module, str(tmp_path / "saved"))
    model = SavedModel.FromString((tmp_path / "saved/saved_model.pb").read_bytes())
    model.meta_graphs[0].meta_info_def.any_info.Pack(tf.compat.v1.RunOptions(timeout_in_ms=5))
    (tmp_path / "model.pb").write_bytes(model.SerializeToString())
    (tmp_path / "theirs.json").write_text(json_format.MessageToJson(model))
    (tmp_path / "theirs.pbtxt").write_text(text_format.MessageToString(model))

    assert checkout.python(USE).splitlines() == ["['serve']", "True", SavedModel.__module__]
    assert json_format.Parse((tmp_path / "ours.json").read_text(), SavedModel()) == model
    assert text_format.Parse((tmp_path / "ours.pbtxt").read_text(), SavedModel()) == model
