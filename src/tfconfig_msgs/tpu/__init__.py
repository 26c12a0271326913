"""Builds the nodes of TensorFlow's TPU ops, without TensorFlow."""

from tfconfig_msgs.tpu import ops
from tfconfig_msgs.tpu._graph import Graph, Node, Tensor

__all__ = ["Graph", "Node", "Tensor", "ops"]
