import json
import os
import subprocess
import sys

import pytest
from tensorflow.python.client.timeline import Timeline

from support.traces import TRUTH, real
from tfconfig_msgs import memory, steps, to_tensorflow


@pytest.mark.parametrize("name", TRUTH)
def test_names_and_times_are_timelines(name, tmp_path):
    stats = real(name).step_stats
    steps.write_trace(tmp_path / "trace.json", stats)
    ours, theirs = (
        sorted(
            (e["args"]["name"], e["name"], e["ts"], e["dur"])
            for e in json.loads(text)["traceEvents"]
            if e["ph"] == "X"
        )
        for text in (
            (tmp_path / "trace.json").read_text(),
            Timeline(to_tensorflow(stats)).generate_chrome_trace_format(),
        )
    )
    origin = min(event[2] for event in theirs)
    assert [event[:2] for event in ours] == [event[:2] for event in theirs]
    for (_, _, start, duration), (_, _, their_start, their_duration) in zip(
        ours, theirs, strict=True
    ):
        # Timeline has whole microseconds.
        assert (start, duration) == pytest.approx((their_start - origin, their_duration), abs=1)


TRAINING = """
import tensorflow as tf
v1 = tf.compat.v1
with tf.Graph().as_default():
    x = v1.placeholder(tf.float32, [32, 50])
    w = tf.Variable(tf.random.normal([50, 300]))
    train = v1.train.MomentumOptimizer(0.01, 0.9).minimize(tf.reduce_mean(tf.tanh(x @ w) ** 2))
    session = v1.Session(config=v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1))
    session.run(v1.global_variables_initializer())
for _ in range(4):
    session.run(train, {x: [[1.0] * 50] * 32})
print(tf.config.experimental.get_memory_info("CPU:0")["peak"])
"""


def test_the_peak_of_a_fresh_log_is_get_memory_infos(tmp_path):
    # Only the BFC allocator keeps statistics on a CPU.
    settings = {
        "TF_CPP_VMODULE": "log_memory=2",
        "TF_CPP_MIN_LOG_LEVEL": "0",
        "TF_ENABLE_ONEDNN_OPTS": "0",
        "TF_CPU_ALLOCATOR_USE_BFC": "true",
    }
    with (tmp_path / "log").open("wb") as log:
        peak = int(
            subprocess.check_output(
                [sys.executable, "-c", TRAINING], stderr=log, env=os.environ | settings
            )
        )
    profile = memory.profile(tmp_path / "log")
    assert profile.allocators["bfc_cpu_allocator_for_gpu"].peak_bytes == peak > 100_000
    assert profile.bad_lines == 0
    assert len({type(record.message) for record in memory.read(tmp_path / "log")}) >= 4
