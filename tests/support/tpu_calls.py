"""A valid call of each TPU builder, made from its OpDef."""

import inspect
import re

from support import ROOT
from tfconfig_msgs import load, tpu
from tfconfig_msgs.pb import types_pb2
from tfconfig_msgs.pb.op_def_pb2 import OpList

CURRENT, REMOVED = (
    {op.name: op for op in load(ROOT / f"protos/tpu/{name}.pbtxt", OpList).op}
    for name in ("ops", "removed_ops")
)
FUNCTIONS = {
    op: getattr(tpu.ops, name)
    for name, op in re.findall(
        r'\[(\w+)\]\nop = "(\w+)"', (ROOT / "protos/tpu/functions.toml").read_text()
    )
}
# A TPUEmbeddingConfiguration, which that op's shape function reads: one table, and batches of 2.
_ONE_TABLE = bytes.fromhex("0a06 1004 1803 2001  1802")
_BY_TYPE = {
    "bool": True,
    "func": "body",
    "int": 1,
    "list(int)": [1, 0],
    "list(shape)": [[2, None], []],
    "list(string)": ["sum", "mean"],
    "list(type)": [types_pb2.DT_FLOAT, types_pb2.DT_INT32],
    "shape": [3, None],
    "string": "text",
    "type": types_pb2.DT_HALF,
}


def arguments(op, placeholder, with_optional):
    """By name. `placeholder` makes a tensor of a dtype."""
    attrs = {attr.name: attr for attr in op.attr}
    found = {}
    for argument in op.input_arg:
        allowed = attrs[argument.type_attr].allowed_values.list.type if argument.type_attr else []
        dtype = argument.type or (allowed[-1] if allowed else types_pb2.DT_FLOAT)
        is_list = argument.number_attr or argument.type_list_attr
        found[argument.name] = (
            [placeholder(dtype), placeholder(dtype)] if is_list else placeholder(dtype)
        )
    for name, parameter in inspect.signature(FUNCTIONS[op.name]).parameters.items():
        if name in attrs and (with_optional or parameter.default is parameter.empty):
            found[name] = _BY_TYPE[attrs[name].type]
    if op.name == "RecvTPUEmbeddingActivations":
        found["config"] = _ONE_TABLE
    if "table_name" in attrs:
        found["table_id"] = -1 if with_optional else 0
    return found


def build(op, with_optional=False, start=None):
    """The graph whose last node is the op, and what its builder returned."""
    graph = tpu.Graph(start)
    values = arguments(op, lambda dtype: graph.placeholder("x", dtype), with_optional)
    result = FUNCTIONS[op.name](**values, graph=graph)
    return graph.to_graph_def(), result
