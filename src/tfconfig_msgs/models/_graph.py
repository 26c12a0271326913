"""What a graph is made of, and where its data enters and leaves."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.pb.types_pb2 import DT_STRING, DataType

PLACEHOLDERS = {"Placeholder", "PlaceholderV2", "PlaceholderWithDefault"}
VARIABLES = {"Variable", "VariableV2", "VarHandleOp"}
_SAVING = re.compile(r"(?:Save|Restore)(?:V2|Slices?)?|MergeV2Checkpoints")
_INITIALIZING = re.compile(
    r"VarIsInitializedOp|IsVariableInitialized|InitializeTable\w*|LookupTableImport(?:V2)?"
    r"|DisableCopyOnRead"
)
_ON_A_VARIABLE = {"Assign", "AssignVariableOp", "ReadVariableOp", "Identity"}
_SIZES = {"FLOAT": 4, "DOUBLE": 8, "HALF": 2, "BOOL": 1}  # The other types name their bits.


def all_nodes(graph: GraphDef) -> Iterator[NodeDef]:
    yield from graph.node
    for function in graph.library.function:
        yield from function.node_def


def op_counts(graph: GraphDef) -> dict[str, int]:
    functions = {function.signature.name for function in graph.library.function}
    counts = Counter(node.op for node in all_nodes(graph) if node.op not in functions)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def constant_bytes(graph: GraphDef) -> int:
    """What the constants take as arrays. A file can hold a filled one in a few bytes."""
    total = 0
    for node in all_nodes(graph):
        if node.op == "Const" and "value" in node.attr:
            tensor = node.attr["value"].tensor
            if tensor.dtype == DT_STRING:
                total += len(tensor.tensor_content) + sum(map(len, tensor.string_val))
            else:
                count = math.prod(max(side.size, 0) for side in tensor.tensor_shape.dim)
                total += count * item_size(tensor.dtype)
    return total


def item_size(dtype: int) -> int:
    """0 for a type that has no fixed size."""
    value = DataType.DESCRIPTOR.values_by_number.get(dtype)
    name = value.name.removeprefix("DT_") if value else ""
    bits = re.search("[0-9]+", name)
    return max(int(bits[0]) // 8, 1) if bits else _SIZES.get(name, 0)


def ends(graph: GraphDef, saver_nodes: Iterable[str]) -> tuple[list[NodeDef], list[str]]:
    """The placeholders and the outputs, without what only saves, restores or initializes."""
    nodes = {node.name: node for node in graph.node}
    inputs = {name: set(map(_node_name, node.input)) for name, node in nodes.items()}
    readers = defaultdict(set)
    for name, sources in inputs.items():
        for source in sources:
            readers[source].add(name)
    chores = _chores(nodes, inputs, readers, set(map(_node_name, saver_nodes)))
    outputs = [
        name
        for name, node in nodes.items()
        if not readers[name] and name not in chores and node.op not in ("Const", *PLACEHOLDERS)
    ]
    needed = _reached(outputs, inputs)
    placeholders = (node for node in nodes.values() if node.op in PLACEHOLDERS)
    return [one for one in placeholders if one.name in needed or not readers[one.name]], outputs


def _chores(
    nodes: dict[str, NodeDef],
    inputs: dict[str, set[str]],
    readers: dict[str, set[str]],
    saver_nodes: set[str],
) -> set[str]:
    saving = (name for name, node in nodes.items() if _SAVING.fullmatch(node.op))
    chores = _reached([*saver_nodes, *saving], readers)
    variables = {name for name, node in nodes.items() if node.op in VARIABLES}
    for name, node in nodes.items():
        # TensorFlow makes `v/Assign`, `v/read` and `v/Read/ReadVariableOp` with each variable `v`.
        owners = name.rsplit("/", 1)[0], name.rsplit("/", 2)[0]
        is_a_variables_own = node.op in _ON_A_VARIABLE and not variables.isdisjoint(owners)
        is_report = "report_uninitialized_" in name
        if is_a_variables_own or is_report or name in variables or _INITIALIZING.fullmatch(node.op):
            chores.add(name)
    # A group of chores, such as `init`, is one too.
    pending = {name: len(inputs[name] - chores) for name in nodes if nodes[name].op == "NoOp"}
    groups = [name for name, others in pending.items() if not others and name not in chores]
    for group in groups:
        for reader in (one for one in readers[group] if one in pending and one not in chores):
            pending[reader] -= 1
            if not pending[reader]:
                groups.append(reader)
    return chores.union(groups)


def _reached(starts: list[str], neighbors: dict[str, set[str]]) -> set[str]:
    found, queue = set(starts), list(starts)
    for name in queue:
        new = neighbors.get(name, set()) - found
        found |= new
        queue += new
    return found


def _node_name(tensor: str) -> str:
    """`^a` and `a:1` are of the node `a`."""
    return tensor.removeprefix("^").partition(":")[0]
