import inspect

import pytest

from support.tpu_calls import CURRENT, FUNCTIONS, REMOVED, build
from tfconfig_msgs import ConfigProto, loads, show, tpu
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.types_pb2 import (
    DT_BOOL,
    DT_FLOAT,
    DT_FLOAT_REF,
    DT_INT32,
    DT_INT64,
    DT_STRING,
)
from tfconfig_msgs.tpu import ops

LIBRARY = loads('library { function { signature { name: "body" } } }', GraphDef)


def last(graph):
    return graph.to_graph_def().node[-1]


def test_there_are_50_current_ops_and_14_removed():
    assert (len(CURRENT), len(REMOVED), len(ops.__all__)) == (50, 14, 64)
    assert {op for op, function in FUNCTIONS.items() if "has removed" in function.__doc__} == set(
        REMOVED
    )


@pytest.mark.parametrize("op", [*CURRENT.values(), *REMOVED.values()], ids=lambda op: op.name)
def test_each_node_fits_its_op_def(op):
    graph_def, result = build(op, start=LIBRARY)
    *inputs, node = graph_def.node
    assert (node.op, node.name, node.input) == (op.name, op.name, [n.name for n in inputs])
    assert set(node.attr) == {attr.name for attr in op.attr}
    parameters = inspect.signature(FUNCTIONS[op.name]).parameters
    for attr in op.attr:
        if attr.HasField("default_value") and attr.name in parameters and attr.name != "table_id":
            assert node.attr[attr.name] == attr.default_value
    assert [p for p in parameters if parameters[p].kind is inspect.Parameter.KEYWORD_ONLY] == [
        "name",
        "graph",
    ]

    if len(op.output_arg) > 1:
        assert result._fields == tuple(output.name for output in op.output_arg)
        assert [tensor.name for tensor in result] == [f"{op.name}:{i}" for i in range(len(result))]
    else:
        is_list = any(output.number_attr or output.type_list_attr for output in op.output_arg)
        assert type(result) is (list if is_list else tpu.Tensor if op.output_arg else tpu.Node)


def test_inferred_attrs_outputs_and_input_names():
    graph = tpu.Graph()
    copies = ops.tpu_replicated_output(graph.placeholder("x", DT_INT64), 2, name="out")
    assert ops.tpu_replicated_input(copies).dtype == DT_INT64
    node = last(graph)
    assert (node.input, node.attr["N"].i, node.attr["T"].type) == (["out", "out:1"], 2, DT_INT64)


def test_shapes_lists_and_strings_keep_their_presence():
    graph = tpu.Graph()
    for shape, text in (
        ((), "{shape { }}"),
        (None, "{shape { unknown_rank: true }}"),
        ([None, 0], "{shape { dim { size: -1 } dim { } }}"),
    ):
        ops.infeed_dequeue(DT_FLOAT, shape, graph=graph)
        assert show(last(graph).attr["shape"]) == text
    ops.send_tpu_embedding_gradients([graph.constant(1.0)], [], ConfigProto(placement_period=200))
    assert (last(graph).attr["config"].s, show(last(graph).attr["NN"])) == (
        b"\x18\xc8\x01",
        "{i: 0}",
    )


def test_an_existing_graph_is_copied_and_can_be_referred_to():
    start = loads('node { name: "V" op: "VariableV2" } node { name: "v_1" op: "NoOp" }', GraphDef)
    graph = tpu.Graph(start)
    with graph.control_inputs(graph.node("v_1")):
        ops.outfeed_enqueue(graph.tensor("V:0", DT_FLOAT_REF), name="v")
    node = last(graph)
    assert (node.name, node.input, node.attr["dtype"].type, len(start.node)) == (
        "v_2",
        ["V", "^v_1"],
        DT_FLOAT,
        2,
    )


def test_references_to_added_ops_are_checked():
    graph = tpu.Graph(GraphDef())
    selected = ops.tpu_ordinal_selector(graph=graph, name="s")
    assert graph.tensor("s:0", DT_INT32) == selected
    with pytest.raises(TypeError, match="s:0 is DT_INT32"):
        graph.tensor("s:0", DT_FLOAT)
    assert graph.to_graph_def().versions.producer > 21  # Or a scalar's rank would be unknown.


def test_scopes_nest_and_end():
    graph = tpu.Graph()
    a, b = graph.constant(1, name="a"), graph.constant(2, name="b")
    with (
        graph.device("/device:TPU:0"),
        graph.replicated("c"),
        graph.control_inputs(a),
        graph.control_inputs(b.node),
    ):
        ops.outfeed_enqueue(a)
    assert (last(graph).device, last(graph).input, last(graph).attr["_tpu_replicate"].s) == (
        "/device:TPU:0",
        ["a", "^b"],
        b"c",
    )
    ops.shutdown_distributed_tpu(graph=graph)
    assert show(last(graph)) == '{name: "ShutdownDistributedTPU" op: "ShutdownDistributedTPU"}'


MISTAKES = {
    "CrossReplicaSum, argument input: DT_BOOL is not allowed": lambda g, x: ops.cross_replica_sum(x[DT_BOOL], x[DT_INT32]),
    "CrossReplicaSum, argument group_assignment: expected DT_INT32, got DT_FLOAT": lambda g, x: ops.cross_replica_sum(x[DT_FLOAT], x[DT_FLOAT]),
    "group_assignment: expected a Tensor, got list": lambda g, x: ops.cross_replica_sum(x[DT_FLOAT], [[0]]),
    "TPUReplicatedInput, argument inputs: expected DT_FLOAT, got DT_INT32": lambda g, x: ops.tpu_replicated_input([x[DT_FLOAT], x[DT_INT32]]),
    "argument embedding_indices: its length is 2": lambda g, x: ops.enqueue_tpu_embedding_sparse_batch([x[DT_INT32]], [x[DT_INT32]] * 2, [x[DT_FLOAT]], x[DT_STRING]),
    "TPUReplicatedInput, argument inputs: its length must be at least 1": lambda g, x: ops.tpu_replicated_input([], graph=g),
    "argument inputs: its length must be at least 1": lambda g, x: ops.outfeed_enqueue_tuple([], graph=g),
    "argument num_replicas: it must be at least 1": lambda g, x: ops.tpu_replicated_output(x[DT_FLOAT], 0),
    "argument num_replicas: the limit": lambda g, x: ops.tpu_replicated_output(x[DT_FLOAT], 10**12),
    "argument num_replicas: expected an int": lambda g, x: ops.tpu_replicated_output(x[DT_FLOAT], True),
    "argument group_assignment: Const:0 belongs to another graph": lambda g, x: ops.cross_replica_sum(x[DT_FLOAT], tpu.Graph().constant(0)),
    "argument input: x:0 belongs to another graph": lambda g, x: ops.outfeed_enqueue(x[DT_FLOAT], graph=tpu.Graph()),
    "ADAMParameters: give exactly one of": lambda g, x: ops.retrieve_tpu_embedding_adam_parameters(1, 0, graph=g),
    "table_id and table_name": lambda g, x: ops.retrieve_tpu_embedding_adam_parameters(1, 0, 0, "t", graph=g),
    "TPUPartitionedCall, argument f: the graph's library has no function 'f'": lambda g, x: ops.tpu_partitioned_call([], x[DT_INT32], [], "f"),
    "argument host_compute_core: expected a list": lambda g, x: ops.tpu_replicate_metadata(1, host_compute_core="ab", graph=g),
    "argument shapes: 0 given for 1": lambda g, x: ops.infeed_dequeue_tuple([DT_FLOAT], [], graph=g),
    "argument shape: -2 is no size": lambda g, x: ops.infeed_dequeue(DT_FLOAT, [-2], graph=g),
    "argument dtype: expected a dtype": lambda g, x: g.placeholder("x", 99),
    "argument name": lambda g, x: ops.outfeed_enqueue(x[DT_FLOAT], name="a b"),
    "must be told its graph": lambda g, x: ops.tpu_ordinal_selector(graph=None),
    "Const, argument value: the lists are not all": lambda g, x: g.constant([[1], [2, 3]]),
    "Const, argument value: .*range": lambda g, x: g.constant(2**31, DT_INT32),
    "Const, argument value: expected an int": lambda g, x: g.constant(1.5, DT_INT32),
    "no node 'y'": lambda g, x: g.tensor("y:0", DT_FLOAT),
    "x:0 is DT_FLOAT, not DT_BOOL": lambda g, x: g.tensor("x:0", DT_BOOL),
    "x has no output 1": lambda g, x: g.tensor("x:1", DT_FLOAT),
    "argument name: 'a>'": lambda g, x: g.constant(0, name="a>"),
    "control input Const belongs to another": lambda g, x: g.control_inputs(tpu.Graph().constant(0)),
}  # fmt: skip


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(message):
    graph = tpu.Graph()
    tensors = {
        dtype: graph.placeholder("x", dtype) for dtype in (DT_FLOAT, DT_INT32, DT_BOOL, DT_STRING)
    }
    before = graph.to_graph_def()
    with pytest.raises((TypeError, ValueError), match=message):
        MISTAKES[message](graph, tensors)
    assert graph.to_graph_def() == before
    assert ops.cross_replica_sum(tensors[DT_FLOAT], tensors[DT_INT32]).name == "CrossReplicaSum:0"
