"""TensorFlow 2.12 emits the modules; the server runs in the environment of XLA_SERVER_PYTHON."""

import sys

import numpy as np
import pytest
import tensorflow as tf

from support import ROOT, hlo, run
from tfconfig_msgs import xla


def loop(x, n):
    return tf.while_loop(lambda i, h: i < n, lambda i, h: (i + 1, tf.tanh(h @ x)), [0, x])[1]


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(dtype)


CASES = {
    "arithmetic": (lambda x, y: x * 2 + y, normal(5), normal(2, 5)),
    "matmul": (lambda x, y: tf.nn.softmax(x @ y), normal(4, 3), normal(3, 6)),
    "convolution": (
        lambda x, k: tf.nn.max_pool(tf.nn.conv2d(x, k, 1, "SAME"), 2, 2, "VALID"),
        normal(2, 8, 8, 3),
        normal(3, 3, 3, 4),
    ),
    "while loop": (loop, normal(3, 3), np.int32(5)),
    "several outputs": (lambda x: (tf.sort(x), tf.argmax(x), x > 0), normal(9)),
    "float64": (lambda x: x + 1e-12, normal(4, dtype=np.float64)),
}


@pytest.fixture(scope="module")
def address():
    with hlo.server() as process:
        yield process.address


@pytest.mark.parametrize("case", CASES)
def test_the_server_gives_tensorflows_results(address, case):
    function, *arguments = CASES[case]
    tensors = [tf.constant(argument) for argument in arguments]
    module = tf.function(function, jit_compile=True).experimental_get_compiler_ir(*tensors)(
        stage="hlo_serialized"
    )
    with xla.Client(address) as client:
        results = tf.nest.flatten(client.run(module, *arguments))
    for result, expected in zip(results, tf.nest.flatten(function(*tensors)), strict=True):
        assert result.dtype == expected.numpy().dtype
        tolerance = 1e-5 if result.dtype == np.float32 else 0
        np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance)


def test_the_example(address):
    assert "agrees" in run(sys.executable, ROOT / "examples/xla_from_tensorflow.py", address)
