"""The signatures of a model, which are what most people open it for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._support.wording import counted, printable
from tfconfig_msgs.models._internal import ONLY_FOR_THE_LOADER, ModelMessage, meta_graphs
from tfconfig_msgs.pb.meta_graph_pb2 import TensorInfo
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel
from tfconfig_msgs.pb.types_pb2 import DataType

_MOST_TENSORS = 9  # Of one signature's inputs, or of its outputs.
_ENCODINGS = {"coo_sparse": " (sparse)", "composite_tensor": " (composite)"}


def signature_lines(message: ModelMessage | None, most_lines: int | None) -> list[str]:
    """The first signature is always shown, and further ones while they fit."""
    signatures = [
        (graph, name)
        for graph in meta_graphs(message)
        for name in sorted(graph.signature_def, key=lambda name: (name != "serving_default", name))
        if name not in ONLY_FOR_THE_LOADER
    ]
    lines = ["It has no signatures."] if isinstance(message, SavedModel) and not signatures else []
    for number, (graph, name) in enumerate(signatures):
        own = [f"Signature {name} (tags: {', '.join(graph.meta_info_def.tags) or 'none'})"]
        signature = graph.signature_def[name]
        for side, tensors in ("input", signature.inputs), ("output", signature.outputs):
            own += _tensor_lines(side, tensors, most_lines and _MOST_TENSORS)
        if lines and most_lines is not None and len(lines) + len(own) >= most_lines:
            lines.append(f"... {counted(len(signatures) - number, 'more signature')}")
            break
        lines += own
    return list(map(printable, lines))


def tensor_type(info: TensorInfo) -> str:
    shape = str([dimension.size for dimension in info.tensor_shape.dim])
    if info.tensor_shape.unknown_rank or not info.HasField("tensor_shape"):
        shape = "of unknown rank"
    encoding = _ENCODINGS.get(info.WhichOneof("encoding") or "", "")
    return f"{name_or_number(DataType, info.dtype)} {shape}{encoding}"


def _tensor_lines(side: str, tensors: Any, most: int | None) -> Iterator[str]:
    for key in islice(sorted(tensors), most):
        yield f"  {side:6} {key}: {tensor_type(tensors[key])}"
    if most and len(tensors) > most:
        yield f"  ... {counted(len(tensors), side)} in all"
