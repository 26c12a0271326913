"""Programs that run now, with the only allocator that keeps statistics on a CPU."""

import os
import subprocess
import sys
from importlib.metadata import version

import pytest

from support import tfmsgs
from support.logs import MIB
from tfconfig_msgs import memory

KERAS = tuple(map(int, version("keras").split(".")[:2]))
BFC = "bfc_cpu_allocator_for_gpu"
SETTINGS = {
    "TF_CPP_VMODULE": "log_memory=2",
    "TF_CPP_MIN_LOG_LEVEL": "0",
    "TF_ENABLE_ONEDNN_OPTS": "0",
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
    "TF_CPU_BFC_MEM_LIMIT_IN_MB": "64",
}
FRAME = """
import numpy as np, tensorflow as tf
# With more threads, records can be written in another order than that of their events.
tf.config.threading.set_inter_op_parallelism_threads(1)
tf.config.threading.set_intra_op_parallelism_threads(1)
%s
print(tf.config.experimental.get_memory_info("CPU:0")["peak"])
"""
SESSION = """
v1 = tf.compat.v1
with tf.Graph().as_default():
    x = v1.placeholder(tf.float32, [32, 50])
    w = tf.Variable(tf.random.normal([50, 300]))
    train = v1.train.MomentumOptimizer(0.01, 0.9).minimize(tf.reduce_mean(tf.tanh(x @ w) ** 2))
    session = v1.Session(config=v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1))
    session.run(v1.global_variables_initializer())
for _ in range(4):
    session.run(train, {x: [[1.0] * 50] * 32})
"""
ADAM = """
layers = tf.keras.layers
model = tf.keras.Sequential([tf.keras.Input([600]), layers.Dense(900, "relu"), layers.Dense(4)])
model.compile("adam", "mse", jit_compile=False)
model.fit(np.ones((320, 600), "f"), np.ones((320, 4), "f"), batch_size=32, verbose=0)
"""
LEAK = """
@tf.function
def step(row):
    with tf.name_scope("leak"):
        return tf.tile(row, [256, 1])
row = tf.ones([1, 1024])
kept = [step(row) for _ in range(20)]
"""
FRAGMENTATION = """
def mebibytes(count):
    return tf.fill([count, 256, 1024], 1.0)
mebibytes(61)  # The pool takes its limit in one region.
kept = [mebibytes(6) for _ in range(10)]
del kept[::2]
try:
    mebibytes(20)
except tf.errors.ResourceExhaustedError:
    pass
"""


@pytest.fixture
def logged(tmp_path):
    def log_and_peak(program):
        path = tmp_path / "log"
        with path.open("wb") as log:
            command = [sys.executable, "-c", FRAME % program]
            peak = subprocess.check_output(command, stderr=log, env=os.environ | SETTINGS)
        return path, int(peak)

    return log_and_peak


def test_the_peak_of_a_session_is_exact(logged):
    path, peak = logged(SESSION)
    profile = memory.profile(path)
    assert profile.allocators[BFC].peak_bytes == peak > 100_000
    assert profile.bad_lines == 0
    assert len({type(record.message) for record in memory.read(path)}) >= 4


@pytest.mark.skipif(KERAS < (2, 11), reason="its optimizers are the legacy ones")
def test_a_fit_with_adam_shows_its_peak_and_does_not_grow(logged):
    path, peak = logged(ADAM)
    profile = memory.profile(path)
    assert 0.99 * peak <= profile.allocators[BFC].peak_bytes <= peak
    assert (profile.calls, profile.caveats, profile.allocators[BFC].growth) == (10, [], [])


@pytest.mark.skipif(KERAS >= (3, 0), reason="it has no legacy optimizers")
def test_a_legacy_optimizer_gets_a_caveat(logged):
    path, peak = logged(ADAM.replace('"adam"', "tf.keras.optimizers.legacy.Adam()"))
    profile = memory.profile(path)
    assert 0.4 * peak < profile.allocators[BFC].peak_bytes < 0.7 * peak
    assert "updates its slots in place" in profile.caveats[0]


def test_a_planted_leak_is_named(logged):
    path, _ = logged(LEAK)
    assert "grows by 1 MiB a call: leak/Tile [256, 1024]" in tfmsgs("memory", path).out


def test_a_planted_fragmentation_is_called_that(logged):
    path, _ = logged(FRAGMENTATION)
    (failure,) = memory.failures(path)
    assert (failure.cause, failure.op, failure.requested_bytes) == ("fragmented", "Fill", 20 * MIB)
    assert (failure.limit_bytes, failure.largest_free_bytes) == (64 * MIB, 6 * MIB)
