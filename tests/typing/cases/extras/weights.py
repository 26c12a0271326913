"""Checked with the [data] extra, never run. Exactly the lines marked `rejected` must be errors."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from typing_extensions import assert_type

from tfconfig_msgs import ConfigProto, checkpoints, models
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.meta_graph_pb2 import SignatureDef
from tfconfig_msgs.pb.types_pb2 import DataType

weights = checkpoints.load(Path("model"))
assert_type(dict(weights), dict[str, NDArray[Any]])
assert_type(DataType.Name(weights.entries["a"].dtype), str)
weights["a"] = weights["b"]  # rejected

assert_type(models.summarize(GraphDef()).signatures["a"], SignatureDef)
assert_type(models.diff("old", Path("new")).values, dict[str, float])
models.summarize(ConfigProto())  # rejected
