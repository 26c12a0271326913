"""Reads a case a line as JSON, makes its sessions in a fork, and prints what each one did.

A case has `configs` and `options` in hex, the name of a `graph`, `environment` and `close`.
"""

import json
import os
import resource
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import tensorflow as tf

v1 = tf.compat.v1


def plain(x):
    """Has a Sqrt to fold, a Sin to share, a CheckNumerics to strip and a StopGradient to prune."""
    y = tf.add(x, tf.sqrt([1.0, 4.0]), name="watched")
    return tf.cos(tf.stop_gradient(tf.debugging.check_numerics(tf.sin(y) + tf.sin(y), "")))


def reshaped(x):
    """Only the AGGRESSIVE arithmetic pass trusts a feed's shape, and drops this Reshape."""
    return tf.cos(tf.sin(tf.reshape(x, [2])))


def compiled(x):
    return tf.function(lambda value: value * 2, jit_compile=True)(x)


def long(x):
    """Has enough ops for XLA to make a cluster."""
    return tf.exp(tf.tanh(tf.cos(tf.sin(x) * x) + x) - x)


GRAPHS = {
    "long": long,
    "plain": plain,
    "growing": plain,
    "reshaped": reshaped,
    "compiled": compiled,
}


def threads():
    """The ids of the other threads, once all sleep: one that is ending is listed for a moment."""
    while True:
        ids = {task.name for task in Path("/proc/self/task").iterdir()} - {str(os.getpid())}
        with suppress(OSError):
            stats = [Path("/proc/self/task", id, "stat").read_text() for id in ids]
            if all(stat.rpartition(") ")[2].startswith("S") for stat in stats):
                return ids
        time.sleep(0.002)


def observe(config, case, sessions):
    before, metadata = threads(), v1.RunMetadata()
    options = v1.RunOptions.FromString(bytes.fromhex(case["options"]))
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [2])
        y = GRAPHS[case["graph"]](x)
        sessions.append(session := v1.Session(config=v1.ConfigProto.FromString(config)))
        session.run(y, {x: [1, 2]}, options, metadata)
        if case["graph"] == "growing":
            session.run(tf.tan(y), {x: [1, 2]})
    return {
        "ran": True,
        "ops": sorted(node.op for graph in metadata.partition_graphs for node in graph.node),
        "traced": bool(metadata.step_stats.dev_stats),
        "new_threads": len(threads() - before),
        "cpus": sum(device.device_type == "CPU" for device in session.list_devices()),
    }


def report(case, output):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(60)
    os.dup2(2, 1)
    os.environ.update(case["environment"])
    sessions = []
    for config in case["configs"]:
        try:
            seen = observe(bytes.fromhex(config), case, sessions)
        except (tf.errors.OpError, ValueError):
            seen = {"ran": False, "aborted": False}
        print(json.dumps(seen), file=output, flush=True)
        if case["close"]:
            sessions.pop().close()


def in_fork(case):
    with tempfile.TemporaryFile("w+") as output:
        if (child := os.fork()) == 0:
            try:
                report(case, output)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        output.seek(0)
        seen = [json.loads(line) for line in output]
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) != signal.SIGALRM:
        return [*seen, {"ran": False, "aborted": True}]
    return None if status else seen


v1.disable_eager_execution()
for line in sys.stdin:
    print(json.dumps(in_fork(json.loads(line))), flush=True)
