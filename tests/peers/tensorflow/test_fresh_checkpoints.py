"""Checkpoints and models that this TensorFlow writes now. Every value must equal its own reading."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from tfconfig_msgs import checkpoints, models
from tfconfig_msgs.checkpoints._table import Table

v1 = tf.compat.v1
RANDOM = np.random.default_rng(0)
NUMBERS = "float16 bfloat16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool complex64 complex128"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def floats(*shape):
    return np.asarray(RANDOM.normal(size=shape), "float32")


def require_equal(prefix, count):
    ours, types = (
        checkpoints.load(prefix),
        tf.train.load_checkpoint(prefix).get_variable_to_dtype_map(),
    )
    assert {key: list(entry.shape) for key, entry in ours.entries.items()} == dict(
        tf.train.list_variables(prefix)
    )
    assert {key: entry.dtype for key, entry in ours.entries.items()} == {
        key: one.as_datatype_enum for key, one in types.items()
    }
    assert len(ours) == count
    keys = list(ours)
    theirs = tf.raw_ops.RestoreV2(
        prefix=prefix,
        tensor_names=keys,
        shape_and_slices=[""] * count,
        dtypes=[types[key] for key in keys],
    )
    for key, tensor in zip(keys, theirs, strict=True):
        value = ours[key]
        if tensor.dtype == tf.string:
            assert value.tolist() == np.asarray(tensor.numpy(), object).tolist()
        else:
            assert (value.shape, value.tobytes()) == (tensor.shape, tensor.numpy().tobytes()), key


def test_every_type():
    values = {name: tf.cast(np.abs(floats(3, 5)) * 9, name) for name in NUMBERS.split()}
    if not find_spec("ml_dtypes"):  # As beside TensorFlow 2.10, without the [data] extra.
        del values["bfloat16"]
    values |= {
        "words": tf.constant([b"", b"\0", b"\xff" * 70_000]),
        "empty": tf.zeros([2, 0]),
        "large": floats(700, 999),
    }
    tf.raw_ops.SaveV2(
        prefix="a",
        tensor_names=list(values),
        shape_and_slices=[""] * len(values),
        tensors=list(values.values()),
    )
    require_equal("a", len(values))


def test_an_index_of_several_blocks():
    names = [f"{RANDOM.bytes(60).hex()}/{number}" for number in range(5000)]
    tf.raw_ops.SaveV2(
        prefix="a",
        tensor_names=names,
        shape_and_slices=[""] * 5000,
        tensors=[floats(2) for _ in names],
    )
    assert len(Table("a.index")._handles) > 2
    require_equal("a", 5000)


@pytest.mark.parametrize("version", ["V1", "V2"])
def test_a_saver_with_shards_and_slices(version):
    Path("run").mkdir()
    config = v1.ConfigProto(device_count={"CPU": 2})
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        for number in range(2):
            with tf.device(f"/cpu:{number}"):
                v1.get_variable(
                    f"parts{number}",
                    [300, 400],
                    partitioner=v1.fixed_size_partitioner(3, axis=number),
                )
                v1.get_variable(f"words{number}", initializer=[b"a", b""])
                for name in "float16", "float64", "int8", "int64", "bool", "complex64":
                    v1.get_variable(f"{name}{number}", initializer=(floats(4) * 9).astype(name))
        x = v1.placeholder(tf.float32, [None, 4], "x")
        tf.add(x, v1.get_variable("bias", [4]), "y")
        session.run(v1.global_variables_initializer())
        session.run(v1.report_uninitialized_variables())
        saver = v1.train.Saver(sharded=True, write_version=getattr(v1.train.SaverDef, version))
        prefix = saver.save(session, "run/model")
    assert len(list(Path("run").glob("*-of-*"))) > 1
    require_equal(prefix, 17)
    assert checkpoints.load("run") == checkpoints.load(prefix)
    summary = models.summarize("run/model.meta")
    assert (summary.inputs, summary.outputs, len(summary.variables)) == (["x"], ["y"], 17)


def test_two_exports():
    module = tf.Module()
    module.kernel, module.bias = (
        tf.Variable(np.ones((3, 2), "f4"), name="kernel"),
        tf.Variable(floats(2), name="bias"),
    )
    module.score = tf.function(
        lambda x: x @ module.kernel + module.bias, input_signature=[tf.TensorSpec([None, 3])]
    )
    tf.saved_model.save(module, "served/1", module.score)
    module.kernel.assign_add(np.eye(3, 2, dtype="f4") / 2)
    tf.saved_model.save(module, "served/2", module.score)
    require_equal("served/2/variables/variables", 2)
    summary = models.summarize("served")
    assert (summary.tensorflow_version, summary.ops["MatMul"]) == (tf.__version__, 1)
    assert sorted(entry.name for entry in summary.variables.values()) == ["bias", "kernel"]
    found = models.diff("served/1", "served/2")
    assert (found.signatures, found.ops, found.variables) == ([], [], [])
    assert found.values == {"kernel/.ATTRIBUTES/VARIABLE_VALUE": 0.5}
