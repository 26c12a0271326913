"""Adds one op to a graph, as its OpDef describes it. Every function of `ops` calls this."""

from collections.abc import Mapping
from typing import NamedTuple

from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.op_def_pb2 import OpDef, OpList
from tfconfig_msgs.tpu._attrs import (
    DType,
    argument_errors,
    as_list,
    attr_value,
    dtype_name,
    require_minimum,
)
from tfconfig_msgs.tpu._graph import Graph, Node, Tensor
from tfconfig_msgs.tpu._op_defs import SERIALIZED

OP_DEFS = {op.name: op for op in parsed(OpList, SERIALIZED).op}
_MAX_OUTPUTS = 1 << 20
_REFERENCE_OFFSET = 100  # DT_FLOAT_REF is DT_FLOAT + 100, and is accepted as a DT_FLOAT.


class Added(NamedTuple):
    node: Node
    outputs: list[Tensor]


def add_op(op_name: str, name: str | None, graph: Graph | None, /, **arguments: object) -> Added:
    op = OP_DEFS[op_name]
    definitions = {attr.name: attr for attr in op.attr}
    attrs: dict[str, AttrValue] = {}
    inputs: list[Tensor] = []
    if graph is not None and not isinstance(graph, Graph):
        raise TypeError(f"{op_name}, argument graph: expected a Graph, got {type(graph).__name__}")
    for argument in op.input_arg:
        with argument_errors(op_name, argument.name):
            tensors = _tensors(argument, arguments[argument.name])
            for tensor in tensors:
                graph = graph or tensor.node.graph
                if tensor.node.graph is not graph:
                    raise ValueError(f"{tensor.name} belongs to another graph")
            _infer(argument, tensors, definitions, attrs)
        inputs += tensors
    if graph is None:
        raise TypeError(f"{op_name}, argument graph: an op without inputs must be told its graph")

    for key, definition in definitions.items():
        if key not in attrs:
            with argument_errors(op_name, key):
                attrs[key] = attr_value(definition, arguments[key])
                if definition.type == "func" and attrs[key].func.name not in graph._functions:
                    raise ValueError(
                        f"the graph's library has no function {attrs[key].func.name!r}"
                    )
    _require_consistent(op_name, attrs)
    dtypes = [dtype for output in op.output_arg for dtype in _output_dtypes(op_name, output, attrs)]
    node = graph._add(op_name, name, inputs, attrs, dtypes)
    return Added(node, [Tensor(node, index, dtype) for index, dtype in enumerate(dtypes)])


def _tensors(argument: OpDef.ArgDef, value: object) -> list[Tensor]:
    tensors = as_list(value if argument.number_attr or argument.type_list_attr else [value])
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"expected a Tensor, got {type(tensor).__name__}")
    return tensors


def _infer(
    argument: OpDef.ArgDef,
    tensors: list[Tensor],
    definitions: Mapping[str, OpDef.AttrDef],
    attrs: dict[str, AttrValue],
) -> None:
    """Sets the attrs that an input implies, which must agree with those of earlier inputs."""
    dtypes = [tensor.dtype % _REFERENCE_OFFSET for tensor in tensors]
    if count_attr := argument.number_attr:
        require_minimum(definitions[count_attr], len(tensors), is_length=True)
        expected = attrs.setdefault(count_attr, AttrValue(i=len(tensors))).i
        if expected != len(tensors):
            raise ValueError(f"its length is {len(tensors)}, but an earlier list's is {expected}")
    if list_attr := argument.type_list_attr:
        attrs[list_attr] = attr_value(definitions[list_attr], dtypes)
        return
    for dtype in dtypes:
        wanted = argument.type
        if type_attr := argument.type_attr:
            wanted = attrs.setdefault(type_attr, attr_value(definitions[type_attr], dtype)).type
        if dtype != wanted:
            raise TypeError(f"expected {dtype_name(wanted)}, got {dtype_name(dtype)}")


def _require_consistent(op_name: str, attrs: Mapping[str, AttrValue]) -> None:
    """The rules that are not in the OpDefs."""
    if "table_name" in attrs:
        has_id, has_name = attrs["table_id"].i >= 0, bool(attrs["table_name"].s)
        if has_id == has_name:
            raise ValueError(
                f"{op_name}: give exactly one of the arguments table_id and table_name"
            )
    if "shapes" in attrs:
        shapes, tensors = len(attrs["shapes"].list.shape), len(attrs["dtypes"].list.type)
        if shapes != tensors:
            raise ValueError(f"{op_name}, argument shapes: {shapes} given for {tensors} tensors")


def _output_dtypes(
    op_name: str, output: OpDef.ArgDef, attrs: Mapping[str, AttrValue]
) -> list[DType]:
    if output.type_list_attr:
        return list(attrs[output.type_list_attr].list.type)
    count = attrs[output.number_attr].i if output.number_attr else 1
    if count > _MAX_OUTPUTS:
        raise ValueError(f"{op_name}, argument {output.number_attr}: the limit is {_MAX_OUTPUTS}")
    dtype = attrs[output.type_attr].type if output.type_attr else output.type
    return [dtype] * count
