"""Records, Examples and tensors, written by one side and read by the other."""

import numpy as np
import pytest
import tensorflow as tf

from support import ROOT
from support.docs import blocks, run_examples
from tfconfig_msgs import features, records, tensors
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.pb.tensor_pb2 import TensorProto


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_page(name):
    examples = blocks((ROOT / "docs" / name).read_text())
    return run_examples(one for one in examples if "import torch" not in one[1])


def test_tensorflow_runs_the_edited_graph():
    assert run_page("models.md")["session"].graph.get_operation_by_name("bias")


def test_tensorflow_reads_the_pages_data_set():
    assert run_page("data.md")["parsed"]["label"].numpy().tolist() == [0, 1, 2]


@pytest.mark.parametrize("compression", [None, "gzip", "zlib"])
def test_records_go_both_ways(compression):
    theirs = tf.train.Example()
    theirs.features.feature["a"].bytes_list.value.append(bytes(range(256)) * 1000)
    assert features.from_example(theirs) == {"a": [bytes(range(256)) * 1000]}
    payloads, name = [theirs.SerializeToString(), b""], (compression or "").upper()
    records.write("ours", [theirs, Example()], compression=compression)
    assert list(tf.data.TFRecordDataset("ours", name).as_numpy_iterator()) == payloads
    with tf.io.TFRecordWriter("theirs", name) as writer:
        for payload in payloads:
            writer.write(payload)
    assert list(records.read("theirs", bytes)) == payloads
    assert next(records.read("theirs", tf.train.Example)) == theirs


def test_a_feature_with_no_kind_is_missing_and_an_empty_one_is_not():
    def parsed(given):
        spec = {"a": tf.io.FixedLenFeature([], tf.int64, default_value=7)}
        data = features.to_example({"a": given}).SerializeToString()
        return tf.io.parse_single_example(data, spec)["a"].numpy()

    assert (parsed(None), parsed([]), parsed(True)) == (7, 7, 1)
    with pytest.raises(tf.errors.InvalidArgumentError):
        parsed(np.zeros(0, int))


def test_tensorflow_parses_a_sequence():
    data = features.to_sequence_example({}, {"a": [[1], None, [2, 3]]}).SerializeToString()
    spec = {"a": tf.io.RaggedFeature(tf.int64)}
    _, lists = tf.io.parse_single_sequence_example(data, sequence_features=spec)
    assert lists["a"].to_list() == [[1], [], [2, 3]]


@pytest.mark.parametrize(
    "dtype", ["f2", "f4", "f8", "c8", "c16", "?", "i1", "u2", "i4", "i8", "u8", "O"]
)
def test_tensors_go_both_ways(dtype):
    array = np.arange(-50, 50).reshape(10, 10).T
    array = array.astype("S").astype(dtype) if dtype == "O" else array.astype(dtype)
    ours = tensors.from_numpy(array)
    assert (tf.io.parse_tensor(ours.SerializeToString(), ours.dtype).numpy() == array).all()
    from_cpp = TensorProto.FromString(tf.io.serialize_tensor(tf.constant(array)).numpy())
    for theirs in tf.make_tensor_proto(array), from_cpp:
        assert tensors.to_numpy(theirs).dtype == array.dtype
        assert (tensors.to_numpy(theirs) == array).all()
