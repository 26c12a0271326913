"""Profiles that are captured now, against `get_memory_info` and a planted leak."""

import json
import os
import subprocess
import sys

import pytest

from support import tfmsgs
from tfconfig_msgs import memory

BFC = "bfc_cpu_allocator_for_gpu"
SETTINGS = {"TF_ENABLE_ONEDNN_OPTS": "0", "TF_CPU_ALLOCATOR_USE_BFC": "true"}
PROGRAM = """
import json, sys, tensorflow as tf
x, w, kept = tf.ones([96, 40]), tf.Variable(tf.ones([40, 1000])), []

def healthy(x):
    return tf.reduce_sum(tf.matmul(tf.tanh(x @ w), w, transpose_b=True))

widened = tf.function(lambda x: tf.matmul(x, w, name="kept"))
programs = {
    "eager": healthy,
    "jit": tf.function(healthy, jit_compile=True),
    "leak": lambda x: kept.append(widened(x)),
    "eager leak": lambda x: kept.append(x @ w),
}
peaks = {}
for name, step in programs.items():
    step(x)
    tf.config.experimental.reset_memory_stats("CPU:0")
    with tf.profiler.experimental.Profile(f"{sys.argv[1]}/{name}"):
        for number in range(10):
            with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
                step(x)
    peaks[name] = tf.config.experimental.get_memory_info("CPU:0")["peak"]
print(json.dumps(peaks))
"""


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    command = [sys.executable, "-c", PROGRAM, folder]
    return folder, json.loads(subprocess.check_output(command, env=os.environ | SETTINGS))


@pytest.mark.parametrize(
    ("name", "op"), [("eager", None), ("jit", None), ("leak", "kept"), ("eager leak", "MatMul")]
)
def test_the_peak_is_tensorflows_and_only_a_leak_grows(captured, name, op):
    folder, peaks = captured
    allocator = memory.profile(folder / name).allocators[BFC]
    assert allocator.peak_bytes == peaks[name] > allocator.start_bytes > 0
    assert allocator.growth == ([memory.Growth(op, (96, 1000), 96 * 1000 * 4)] if op else [])


def test_the_command_names_the_leak(captured):
    report = tfmsgs("memory", captured[0] / "leak").out
    assert "grows by 375 KiB a step: kept [96, 1000]" in report
