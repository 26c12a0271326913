"""A graph under construction, and references into it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.tpu._attrs import (
    DType,
    Shape,
    argument_errors,
    as_bytes,
    as_dtype,
    as_shape,
    dtype_name,
)
from tfconfig_msgs.tpu._constants import Nested, tensor_proto

_NODE_NAME = re.compile(r"[A-Za-z0-9.][\w./-]*(?:>[A-Za-z0-9.][\w./-]*)*(?<!/)", re.ASCII)
_TENSOR_NAME = re.compile(r"([^:]+)(?::([0-9]{1,9}))?")
# TensorFlow 1.15's GraphDef version. Without a version, TensorFlow takes a scalar placeholder to
# have an unknown rank.
_PRODUCER_VERSION = 134


def _has_known_dtype(node: NodeDef) -> bool:
    return node.op in ("Placeholder", "Const") and "dtype" in node.attr


@public("tfconfig_msgs.tpu")
@dataclass(frozen=True)
class Node:
    """A node of a `Graph`."""

    graph: "Graph" = field(repr=False)
    name: str


@public("tfconfig_msgs.tpu")
@dataclass(frozen=True)
class Tensor:
    """One output of a node."""

    node: Node
    index: int
    dtype: DType

    @property
    def name(self) -> str:
        """TensorFlow's name for it, such as `total:0`."""
        return f"{self.node.name}:{self.index}"


@dataclass(frozen=True)
class _Scope:
    device: str = ""
    control_inputs: tuple[str, ...] = ()
    cluster: bytes | None = None


@public("tfconfig_msgs.tpu")
class Graph:
    """A `GraphDef` to which nodes are added: an empty one, or a copy of `graph_def`.

    A call that raises leaves the graph as it was. A graph is for one thread at a time.
    """

    _scope = _Scope()

    def __init__(self, graph_def: GraphDef | None = None) -> None:
        self._definition = GraphDef()
        if graph_def is not None:
            self._definition.CopyFrom(adopted(graph_def, GraphDef))
        if not self._definition.node and not self._definition.versions.producer:
            self._definition.versions.producer = _PRODUCER_VERSION
        # The dtypes of each node's outputs, where they are known without its OpDef.
        self._nodes: dict[str, Sequence[DType] | None] = {
            node.name: [node.attr["dtype"].type] if _has_known_dtype(node) else None
            for node in self._definition.node
        }
        self._functions = {f.signature.name for f in self._definition.library.function}
        # For each name in use, in lower case: the next suffix to try.
        self._uses = dict.fromkeys(map(str.lower, self._nodes), 1)

    def __getstate__(self) -> dict[str, object]:
        # A copy is not inside the `with` blocks that are open here.
        return {name: value for name, value in vars(self).items() if name != "_scope"}

    def to_graph_def(self) -> GraphDef:
        """A copy of the graph as it is now."""
        return deepcopy(self._definition)

    def placeholder(self, name: str, dtype: DType, shape: Shape = None) -> Tensor:
        """Adds a value to be fed. A shape of None has an unknown rank, and `()` is a scalar."""
        with argument_errors("Placeholder", "dtype"):
            attrs = {"dtype": AttrValue(type=as_dtype(dtype))}
        with argument_errors("Placeholder", "shape"):
            attrs["shape"] = AttrValue(shape=as_shape(shape))
        return Tensor(self._add("Placeholder", name, [], attrs, [dtype]), 0, dtype)

    def constant(
        self, value: Nested, dtype: DType | None = None, *, name: str | None = None
    ) -> Tensor:
        """Adds a small constant: a bool, number or string, or nested lists of them."""
        with argument_errors("Const", "value"):
            tensor = tensor_proto(value, dtype)
        attrs = {"dtype": AttrValue(type=tensor.dtype), "value": AttrValue(tensor=tensor)}
        return Tensor(self._add("Const", name, [], attrs, [tensor.dtype]), 0, tensor.dtype)

    def node(self, name: str) -> Node:
        """A node that the graph already has."""
        if name not in self._nodes:
            raise ValueError(f"the graph has no node {name!r}")
        return Node(self, name)

    def tensor(self, name: str, dtype: DType) -> Tensor:
        """An output that the graph already has, such as `"x:0"`. A GraphDef lacks its `dtype`."""
        match = _TENSOR_NAME.fullmatch(name)
        if match is None:
            raise ValueError(f"{name!r} is no tensor's name, such as 'x:0'")
        node_name, index = match.groups()
        tensor = Tensor(self.node(node_name), int(index or 0), as_dtype(dtype))
        if (dtypes := self._nodes[node_name]) is not None:
            if tensor.index >= len(dtypes):
                raise ValueError(f"{node_name} has no output {tensor.index}")
            if (actual := dtypes[tensor.index]) != dtype:
                raise TypeError(f"{name} is {dtype_name(actual)}, not {dtype_name(dtype)}")
        return tensor

    def device(self, name: str) -> AbstractContextManager[None]:
        """Nodes added in this block ask for that device alone, such as `/device:TPU:0`."""
        return self._within(device=name)

    def control_inputs(self, *before: Node | Tensor) -> AbstractContextManager[None]:
        """Nodes added in this block run after these, and after those of enclosing blocks."""
        nodes = [item.node if isinstance(item, Tensor) else item for item in before]
        for node in nodes:
            if not isinstance(node, Node):
                raise TypeError(f"a control input is a Node or a Tensor, not {type(node).__name__}")
            if node.graph is not self:
                raise ValueError(f"the control input {node.name} belongs to another graph")
        names = (*self._scope.control_inputs, *(node.name for node in nodes))
        return self._within(control_inputs=names)

    def replicated(self, cluster: str) -> AbstractContextManager[None]:
        """Nodes added in this block are in that replicated cluster: they get `_tpu_replicate`."""
        return self._within(cluster=as_bytes(cluster))

    @contextmanager
    def _within(self, **changes: Any) -> Iterator[None]:
        outer, self._scope = self._scope, replace(self._scope, **changes)
        try:
            yield
        finally:
            self._scope = outer

    def _add(
        self,
        op: str,
        name: str | None,
        inputs: Sequence[Tensor],
        attrs: Mapping[str, AttrValue],
        outputs: Sequence[DType],
    ) -> Node:
        name = op if name is None else name
        if not isinstance(name, str) or not _NODE_NAME.fullmatch(name):
            raise ValueError(f"{op}, argument name: {name!r} is not a valid name for a node")
        node = NodeDef(op=op, device=self._scope.device, attr=attrs)
        node.input.extend(tensor.name.removesuffix(":0") for tensor in inputs)
        # A data input already orders its node first.
        implied = {tensor.node.name for tensor in inputs}
        node.input.extend(f"^{n}" for n in sorted(set(self._scope.control_inputs) - implied))
        if self._scope.cluster is not None:
            node.attr["_tpu_replicate"].s = self._scope.cluster
        node.name = self._unique_name(name)
        self._definition.node.append(node)
        self._nodes[node.name] = outputs
        return Node(self, node.name)

    def _unique_name(self, name: str) -> str:
        """As TensorFlow does it: `a`, `a_1`, `a_2`, with no regard to case."""
        key = name.lower()
        suffix = self._uses.get(key, 0)
        self._uses[key] = suffix + 1
        if not suffix:
            return name
        while f"{key}_{suffix}" in self._uses:
            suffix += 1
        self._uses[key] = suffix + 1  # All lower suffixes are taken.
        self._uses[f"{key}_{suffix}"] = 1
        return f"{name}_{suffix}"
