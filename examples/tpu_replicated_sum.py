"""Builds a graph that sums a vector over two TPU replicas, and prints it as text.

TensorFlow imports the graph anywhere; running it takes a TPU.
"""

from tfconfig_msgs import dumps, tpu
from tfconfig_msgs.pb import types_pb2

graph = tpu.Graph()
shards = [graph.placeholder(f"x{replica}", types_pb2.DT_FLOAT, [8]) for replica in range(2)]
x = tpu.ops.tpu_replicated_input(shards, name="x")

with graph.replicated("cluster"):
    metadata = tpu.ops.tpu_replicate_metadata(num_replicas=2, graph=graph)
    with graph.control_inputs(metadata):
        groups = graph.constant([[0, 1]], name="groups")
        total = tpu.ops.cross_replica_sum(x, groups, name="total")

tpu.ops.tpu_replicated_output(total, num_replicas=2, name="totals")
print(dumps(graph.to_graph_def(), "text"))
