"""Reads [config, run options] pairs in hex as JSON, and prints whether TensorFlow ran each.

Thread pools belong to the process and some mistakes abort it, so each pair runs in a fork.
"""

import json
import os
import resource
import signal
import sys

import tensorflow as tf

v1 = tf.compat.v1


def run(config, options):
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [2, 2])
        y = tf.nn.relu(tf.matmul(x, tf.eye(2)) + 1)
        session = v1.Session(config=v1.ConfigProto.FromString(config))
        session.run(y, {x: [[1, 2], [3, 4]]}, v1.RunOptions.FromString(options), v1.RunMetadata())


def succeeds(pair):
    child = os.fork()
    if child == 0:
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.alarm(60)
            os.dup2(2, 1)
            run(*map(bytes.fromhex, pair))
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


v1.disable_eager_execution()
print(json.dumps([succeeds(pair) for pair in json.load(sys.stdin)]))
