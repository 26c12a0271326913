"""Our stubs against the servicers of tensorflow-serving-api, which run a real SavedModel."""

import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
import tensorflow as tf

from support import PINNED_TENSORFLOW, ROOT
from support.docs import blocks
from support.messages import MESSAGES
from tfconfig_msgs import from_tensorflow, pb, tensors, to_tensorflow

pytestmark = pytest.mark.skipif(
    tf.__version__ != PINNED_TENSORFLOW, reason="Serving's wheel needs a recent TensorFlow"
)
PAGE = (ROOT / "docs/serving.md").read_text()
RECIPE, *LATER_RECIPES = (text for kind, text in blocks(PAGE) if kind == "python")


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, Path(__file__).with_name("serve_model.py"), MESSAGES / "model"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:
        address = server.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield address


def test_the_recipe(address):
    names = {}
    exec(RECIPE.replace("127.0.0.1:8500", address), names)
    assert names["reply"].ByteSize() > 4 << 20
    # Ones times [[1, 2], [3, 4], [5, 6]], plus a half.
    assert (names["scores"] == [9.5, 12.5]).all()
    assert set(tensors.to_numpy(names["reply"].outputs["label"])) == {b"yes"}


def test_the_later_recipes(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(MESSAGES / "models.config", ".")
    Path("model").mkdir()
    names = {}
    for recipe in RECIPE, *LATER_RECIPES:
        exec(recipe.replace("127.0.0.1:8500", address), names)
    assert len(names["versions"]) == 1
    theirs = type(to_tensorflow(pb.serving_prediction_log_pb2.PredictionLog()))
    written = tf.data.TFRecordDataset("model/assets.extra/tf_serving_warmup_requests")
    requests = [theirs.FromString(one.numpy()).predict_log.request for one in written]
    assert [tf.make_ndarray(one.inputs["x"]).shape for one in requests] == [(1, 3), (32, 3)]


def test_the_recipe_needs_its_option(address):
    with pytest.raises(grpc.RpcError, match="RESOURCE_EXHAUSTED"):
        exec(RECIPE.replace('"127.0.0.1:8500", options', repr(address)), {})


def test_the_model_service(address):
    request = pb.serving_get_model_status_pb2.GetModelStatusRequest()
    request.model_spec.version.value = 2
    with grpc.insecure_channel(address) as channel:
        stub = pb.serving_model_service_pb2_grpc.ModelServiceStub(channel)
        (status,) = stub.GetModelStatus(request, timeout=60).model_version_status
    assert (status.version, status.state) == (2, status.AVAILABLE)
    theirs = to_tensorflow(request)
    assert type(theirs).__module__ == "tensorflow_serving.apis.get_model_status_pb2"
    assert from_tensorflow(theirs, type(request)) == request
