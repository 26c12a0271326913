import inspect
import random
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import gen_tpu_ops

from support import PINNED_TENSORFLOW, ROOT, run
from support.tpu_calls import CURRENT, FUNCTIONS, arguments, build
from tfconfig_msgs import from_tensorflow, loads, to_tensorflow, tpu
from tfconfig_msgs.pb.graph_pb2 import GraphDef

pytestmark = pytest.mark.skipif(
    tf.__version__ != PINNED_TENSORFLOW, reason="the OpDefs are another release's"
)


def imported(graph_def):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(to_tensorflow(graph_def), name="")
    return graph


@pytest.mark.parametrize("with_optional", [False, True], ids=["defaults", "all arguments"])
@pytest.mark.parametrize("op", CURRENT.values(), ids=list(CURRENT))
def test_nodes_equal_those_of_raw_ops(op, with_optional):
    with tf.Graph().as_default() as theirs:
        body = tf.function(lambda x, y: (x, 1)).get_concrete_function(*[tf.TensorSpec(None)] * 2)
        body.add_to_graph(theirs)
        start = from_tensorflow(theirs.as_graph_def(), GraphDef)
        start.library.function[0].signature.name = "body"
        values = arguments(
            op, lambda dtype: tf.compat.v1.placeholder(tf.as_dtype(dtype), name="x"), with_optional
        )
        getattr(tf.raw_ops, op.name)(**values | ({"f": body} if "f" in values else {}))
    expected = from_tensorflow(theirs.as_graph_def(), GraphDef)
    if "f" in values:
        expected.node[-1].attr["f"].func.name = "body"

    ours, result = build(op, with_optional, start)
    assert list(ours.node) == list(expected.node)
    outputs = (
        []
        if isinstance(result, tpu.Node)
        else [result]
        if isinstance(result, tpu.Tensor)
        else result
    )
    their_outputs = imported(ours).get_operation_by_name(op.name).outputs
    assert [(t.name, t.dtype) for t in outputs] == [
        (t.name, t.dtype.as_datatype_enum) for t in their_outputs
    ]


@pytest.mark.parametrize("op", CURRENT)
def test_signatures_are_tensorflows(op):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [
            (p.name, [] if p.default == () else p.default) for p in parameters if p.name != "graph"
        ]

    assert described(FUNCTIONS[op]) == described(getattr(gen_tpu_ops, FUNCTIONS[op].__name__))


def test_names_are_made_unique_as_tensorflow_does():
    names = random.Random(1).choices(["a", "A", "a_1", "a_2", "A_3", "a_1_1", "s/a"], k=60)
    ours, theirs = tpu.Graph(), tf.Graph()
    assert [ours.constant(0, name=name).node.name for name in names] == [
        theirs.unique_name(name) for name in names
    ]


@pytest.mark.parametrize(
    "value",
    [7, [[0, 1], [2, 3]], [2**40], [1, 2.5], [True], "text", [b"\xff", b""], [], [[], []]],
    ids=repr,
)
def test_constants_are_those_of_tf_constant(value):
    graph = tpu.Graph()
    graph.constant(value)
    with tf.compat.v1.Session(graph=imported(graph.to_graph_def())) as session:
        result = session.run("Const:0")
    np.testing.assert_array_equal(result, tf.constant(value).numpy(), strict=True)


def test_a_scalar_placeholder_stays_scalar():
    graph = tpu.Graph()
    graph.placeholder("x", 1, ())
    assert imported(graph.to_graph_def()).get_tensor_by_name("x:0").shape.rank == 0


def test_the_example_imports():
    graph = imported(loads(run(sys.executable, ROOT / "examples/tpu_replicated_sum.py"), GraphDef))
    assert [output.shape for output in graph.get_operation_by_name("totals").outputs] == [[8], [8]]
    assert graph.get_operation_by_name("total").get_attr("_tpu_replicate") == b"cluster"
