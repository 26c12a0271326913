"""TensorFlow 2.6 needs a Python older than ours, so it runs in that of OLD_TENSORFLOW_PYTHON."""

import os

from support import run
from support.tpu_calls import REMOVED, build
from tfconfig_msgs import dumps

IMPORT = """
import sys, tensorflow as tf
for line in sys.stdin:
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(bytes.fromhex(line.strip())))
    print(graph.get_operations()[-1].type)
"""


def test_the_removed_ops_import():
    graphs = "\n".join(dumps(build(op)[0], "hex") for op in REMOVED.values())
    assert run(os.environ["OLD_TENSORFLOW_PYTHON"], "-c", IMPORT, input=graphs).split() == list(
        REMOVED
    )
