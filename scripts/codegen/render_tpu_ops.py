"""Renders `tpu.ops`: for each op a typed signature, and one call of the written builder."""

from codegen.model import Builder, Parameter, TpuOps
from codegen.source import Files, bytes_literal, docstring, dunder_all, indented, python_file

_IMPORTS = [
    "from collections.abc import Sequence",
    "from typing import NamedTuple",
    "",
    "from tfconfig_msgs.tpu._attrs import DType, Function, Shape, Text",
    "from tfconfig_msgs.tpu._builder import add_op",
    "from tfconfig_msgs.tpu._graph import Graph, Node, Tensor",
]
_ANNOTATIONS = {
    "func": "Function",
    "shape": "Shape",
    "string": "Text",
    "tensor": "Tensor",
    "type": "DType",
}
_REMOVED_NOTE = "\n\nTensorFlow has removed this op, so recent releases cannot import it.\n"


def render_tpu_ops(ops: TpuOps) -> Files:
    return {
        "tfconfig_msgs/tpu/ops.py": python_file(
            docstring(
                "A function for each TPU op: it adds a node to a graph, and gives its outputs."
            ),
            _IMPORTS,
            dunder_all(builder.name for builder in ops.builders),
            *(["", *block] for builder in ops.builders for block in _definitions(builder)),
        ),
        "tfconfig_msgs/tpu/_op_defs.py": python_file(
            docstring("The tensorflow.OpList of the TPU ops."),
            ["SERIALIZED = (", *indented(bytes_literal(ops.op_list)), ")"],
        ),
    }


def _definitions(builder: Builder) -> list[list[str]]:
    """The function, after a class for its result if the op has several outputs."""
    outputs = builder.outputs
    blocks = []
    if not outputs:
        result, value = "Node", "added.node"
    elif len(outputs) > 1:
        result = f"_{builder.op}Outputs"
        value = f"{result}(*added.outputs)"
        blocks.append(
            [f"class {result}(NamedTuple):", *indented(f"{o.name}: Tensor" for o in outputs)]
        )
    elif outputs[0].kind == "tensor":
        result, value = "Tensor", "added.outputs[0]"
    else:
        result, value = "list[Tensor]", "added.outputs"

    has_inputs = any("tensor" in parameter.kind for parameter in builder.parameters)
    signature = [*map(_parameter, builder.parameters), "*", "name: str | None = None"]
    signature.append("graph: Graph | None = None" if has_inputs else "graph: Graph")
    arguments = [
        f'"{builder.op}", name, graph',
        *(f"{p.name}={p.name}" for p in builder.parameters),
    ]
    doc = builder.doc
    if builder.removed:
        doc += _REMOVED_NOTE
    body = [
        *docstring(doc),
        "added = add_op(",
        *indented(f"{argument}," for argument in arguments),
        ")",
        f"return {value}",
    ]
    heading = [f"def {builder.name}(", *indented(f"{p}," for p in signature), f") -> {result}:"]
    return [*blocks, heading + indented(body)]


def _parameter(parameter: Parameter) -> str:
    element = parameter.kind.removeprefix("list(").removesuffix(")")
    annotation = _ANNOTATIONS.get(element, element)
    if parameter.kind.startswith("list("):
        annotation = f"Sequence[{annotation}]"
    if parameter.default is None:
        return f"{parameter.name}: {annotation}"
    return f"{parameter.name}: {annotation} = {parameter.default}"
