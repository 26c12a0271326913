"""The signatures of a model, which are what most people open it for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._support.wording import counted, printable
from tfconfig_msgs.pb.types_pb2 import DataType

_ONLY_FOR_THE_LOADER = "__saved_model_init_op", "__saved_model_train_op"
_MOST_TENSORS = 12  # Of one signature's inputs, or of its outputs.


def signature_lines(message: Any, most_lines: int | None) -> list[str]:
    """No lines for a message that is neither a SavedModel nor a MetaGraphDef."""
    kind = message.DESCRIPTOR.name
    graphs = message.meta_graphs if kind == "SavedModel" else [message] * (kind == "MetaGraphDef")
    signatures = [
        (graph, name)
        for graph in graphs
        for name in sorted(graph.signature_def, key=lambda name: (name != "serving_default", name))
        if name not in _ONLY_FOR_THE_LOADER
    ]
    lines = ["It has no signatures."] if kind == "SavedModel" and not signatures else []
    for number, (graph, name) in enumerate(signatures):
        if most_lines is not None and len(lines) >= most_lines:
            lines.append(f"... {counted(len(signatures) - number, 'more signature')}")
            break
        lines.append(f"Signature {name} (tags: {', '.join(graph.meta_info_def.tags) or 'none'})")
        signature = graph.signature_def[name]
        for side, tensors in ("input", signature.inputs), ("output", signature.outputs):
            lines += _tensor_lines(side, tensors, most_lines and _MOST_TENSORS)
    return list(map(printable, lines))


def _tensor_lines(side: str, tensors: Any, most: int | None) -> Iterator[str]:
    for key in islice(sorted(tensors), most):
        info = tensors[key]
        encoding = {"coo_sparse": " (sparse)", "composite_tensor": " (composite)"}
        kind = encoding.get(info.WhichOneof("encoding"), "")
        yield f"  {side:6} {key}: {name_or_number(DataType, info.dtype)} {_shape(info)}{kind}"
    if most and len(tensors) > most:
        yield f"  ... {counted(len(tensors), side)} in all"


def _shape(info: Any) -> str:
    if info.tensor_shape.unknown_rank or not info.HasField("tensor_shape"):
        return "of unknown rank"
    return str([dimension.size for dimension in info.tensor_shape.dim])
