"""What people come to a model to ask."""

from dataclasses import dataclass, field

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import copy_of
from tfconfig_msgs.checkpoints import Entry
from tfconfig_msgs.models._graph import constant_bytes, ends, op_counts
from tfconfig_msgs.models._model import Model, meta_graphs
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.meta_graph_pb2 import SignatureDef, TensorInfo
from tfconfig_msgs.pb.node_def_pb2 import NodeDef

ONLY_FOR_THE_LOADER = "__saved_model_init_op", "__saved_model_train_op"


@public("tfconfig_msgs.models")
@dataclass(frozen=True)
class Summary:
    """A model, a graph or a checkpoint. Of several meta graphs, the ops are those of `serve`.

    `ops` counts those of the graph and its functions, the commonest first. `inputs` are the
    placeholders, with their types and shapes in `placeholders`, and `outputs` the nodes that
    nothing reads. Both leave out what only saves, restores or initializes, and are empty where
    there are signatures. `variables` are the arrays of the checkpoint beside the graph, by key.
    """

    signatures: dict[str, SignatureDef]
    ops: dict[str, int]
    inputs: list[str]
    outputs: list[str]
    variables: dict[str, Entry]
    placeholders: dict[str, TensorInfo] = field(default_factory=dict)
    constant_bytes: int | None = None
    tensorflow_version: str | None = None


def summary_of(model: Model) -> Summary:
    checkpoint = model.checkpoint
    variables = {key: checkpoint.entries[key] for key in checkpoint} if checkpoint else {}
    if model.message is None:
        return Summary({}, {}, [], [], variables)
    metas = meta_graphs(model.message)
    graph = metas[0].graph_def if metas else model.message
    if not isinstance(graph, GraphDef):  # A SavedModel without a meta graph.
        graph = GraphDef()
    signatures: dict[str, SignatureDef] = {}
    for meta in metas:
        for name in sorted(set(meta.signature_def).difference(ONLY_FOR_THE_LOADER)):
            signatures.setdefault(name, copy_of(meta.signature_def[name]))
    savers = [meta.saver_def for meta in metas[:1]]
    saver_nodes = (name for one in savers for name in (one.save_tensor_name, one.restore_op_name))
    placeholders, outputs = ([], []) if signatures else ends(graph, saver_nodes)
    return Summary(
        signatures,
        op_counts(graph),
        [node.name for node in placeholders],
        outputs,
        variables,
        {node.name: _info(node, graph) for node in placeholders},
        constant_bytes(graph),
        (metas[0].meta_info_def.tensorflow_version or None) if metas else None,
    )


def _info(placeholder: NodeDef, graph: GraphDef) -> TensorInfo:
    info = TensorInfo(name=f"{placeholder.name}:0")
    info.tensor_shape.unknown_rank = True
    if "dtype" in placeholder.attr:
        info.dtype = placeholder.attr["dtype"].type
    if "shape" in placeholder.attr:
        shape = placeholder.attr["shape"].shape
        # Up to this version of graphs, an empty shape was also how an unknown one was written.
        if shape.dim or placeholder.op != "Placeholder" or graph.versions.producer > 21:
            info.tensor_shape.CopyFrom(shape)
    return info
