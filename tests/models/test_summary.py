"""What a model holds."""

import pickle
import shutil

import pytest

from support import DATA
from support.checkpoints import CHECKPOINTS, TRUTH
from support.messages import MESSAGES
from tfconfig_msgs import ConfigProto, DecodeError, FormatWarning, dump, load, models
from tfconfig_msgs.pb import types_pb2 as types
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.meta_graph_pb2 import MetaGraphDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel
from tfconfig_msgs.pb.tensor_shape_pb2 import TensorShapeProto


def graph(text):
    """Each line is a name, an op, and inputs."""
    rows = (line.split() for line in text.strip().splitlines())
    return GraphDef(node=[{"name": name, "op": op, "input": rest} for name, op, *rest in rows])


def test_a_saved_model():
    summary = models.summarize(CHECKPOINTS / "scorer")
    assert sorted(summary.signatures) == ["serve", "serving_default"]
    assert [side.size for side in summary.signatures["serve"].inputs["x"].tensor_shape.dim] == [
        -1,
        3,
    ]
    assert (summary.inputs, summary.outputs, summary.tensorflow_version) == ([], [], "2.22.0")
    # Two dense layers, of which the first has an activation.
    assert [summary.ops[op] for op in ("MatMul", "BiasAdd", "Relu", "VarHandleOp")] == [2, 2, 1, 4]
    assert list(summary.ops.values()) == sorted(summary.ops.values(), reverse=True)
    named = {key: one["name"] for key, one in TRUTH["scorer"]["entries"].items() if "name" in one}
    assert {key: entry.name for key, entry in summary.variables.items()} == named
    assert pickle.loads(pickle.dumps(summary)) == summary


def test_a_message_or_an_open_file_has_no_variables():
    path = CHECKPOINTS / "scorer/2/saved_model.pb"
    message, whole = load(path, SavedModel), models.summarize(path)
    with path.open("rb") as stream:
        for model in message, message.meta_graphs[0], stream:
            summary = models.summarize(model)
            assert (summary.signatures, summary.ops, summary.variables) == (
                whole.signatures,
                whole.ops,
                {},
            )
    assert models.summarize(SavedModel()).ops == {}


def test_a_frozen_graph():
    summary = models.summarize(DATA / "faults/frozen.pb")
    assert (summary.inputs, summary.outputs) == (["pixels"], ["probabilities"])
    assert (summary.placeholders["pixels"].dtype, summary.tensorflow_version) == (
        types.DT_FLOAT,
        None,
    )
    assert summary.constant_bytes == 6 * 3 * 3 * 4


@pytest.mark.parametrize(
    "path", [CHECKPOINTS / "saver/model.ckpt-1001.meta", MESSAGES / "training/model.ckpt-100.meta"]
)
def test_a_graph_of_only_variables_and_a_saver_has_no_ends(path):
    summary = models.summarize(path)
    assert (summary.inputs, summary.outputs) == ([], [])
    assert len(summary.variables) == (4 if "saver" in path.parts else 0)


def test_a_bare_checkpoint():
    summary = models.summarize(CHECKPOINTS / "training")
    assert (summary.ops, summary.constant_bytes, len(summary.variables)) == ({}, None, 9)
    with pytest.warns(FormatWarning, match="which is gone"):
        assert len(models.summarize(CHECKPOINTS / "saver").variables) == 4


def test_ends_leave_out_only_the_chores():
    summary = models.summarize(
        graph("""
        init NoOp ^init_1 ^table/init
        x Placeholder
        unused Placeholder
        rate PlaceholderWithDefault half
        half Const
        spare Const
        v VariableV2
        v/Assign Assign v half
        v/read Identity v
        w VarHandleOp
        w/Read/ReadVariableOp ReadVariableOp w
        w/IsInitialized/VarIsInitializedOp VarIsInitializedOp w
        table/init InitializeTableV2 half
        init_1 NoOp ^v/Assign
        parts Split x rate
        first Relu parts:1
        check Assert x
        scores Identity parts ^check
        step ApplyGradientDescent v x
        train NoOp ^step ^v/Assign
        Assign Assign v x
        save/Const PlaceholderWithDefault half
        save/SaveV2 SaveV2 save/Const v
        save/control_dependency Identity save/Const ^save/SaveV2
        save/RestoreV2 RestoreV2 save/Const
        save/Assign Assign v save/RestoreV2
        save/restore_all NoOp ^save/Assign
        report_uninitialized_variables/Gather GatherV2 half
    """)
    )
    assert summary.inputs == ["x", "unused", "rate"]
    assert summary.outputs == ["first", "scores", "train", "Assign"]


def test_a_saver_of_functions_is_known_by_its_saver_def():
    nodes = graph(
        "name Placeholder\nsave StatefulPartitionedCall name\nrestore StatefulPartitionedCall name"
    )
    meta = MetaGraphDef(
        graph_def=nodes, saver_def={"save_tensor_name": "save:0", "restore_op_name": "restore"}
    )
    assert models.summarize(nodes).outputs == ["save", "restore"]
    assert (models.summarize(meta).inputs, models.summarize(meta).outputs) == ([], [])


def test_a_call_by_name_is_no_op():
    model = graph("a f\nb Relu a\nc Abs a")
    model.library.function.add(signature={"name": "f"}, node_def=graph("a Relu").node)
    assert list(models.summarize(model).ops.items()) == [("Relu", 2), ("Abs", 1)]


@pytest.mark.parametrize(
    ("tensor", "size"),
    [
        (
            {
                "dtype": "DT_DOUBLE",
                "tensor_shape": {"dim": [{"size": 10}, {"size": 3}]},
                "double_val": [1],
            },
            240,
        ),
        *(
            ({"dtype": f"DT_{name}"}, size)
            for name, size in {
                "HALF": 2,
                "BOOL": 1,
                "INT4": 1,
                "BFLOAT16": 2,
                "COMPLEX128": 16,
                "FLOAT8_E5M2": 1,
            }.items()
        ),
        ({"dtype": "DT_STRING", "string_val": [b"abc", b"de"]}, 5),
        ({"dtype": 999}, 0),
    ],
)
def test_the_size_of_constants(tensor, size):
    model = graph("a Const\nb Other")
    for node in model.node:
        node.attr["value"].tensor.CopyFrom(type(node.attr["value"].tensor)(**tensor))
    assert models.summarize(model).constant_bytes == size


@pytest.mark.parametrize(
    ("op", "sizes", "producer", "is_unknown"),
    [
        ("Placeholder", [], 0, True),
        ("Placeholder", [], 21, True),
        ("Placeholder", [], 22, False),
        ("Placeholder", [3], 21, False),
        ("PlaceholderV2", [], 21, False),
    ],
)
def test_an_empty_shape_was_once_an_unknown_one(op, sizes, producer, is_unknown):
    model = graph(f"x {op}")
    model.versions.producer = producer
    model.node[0].attr["shape"].shape.MergeFrom(TensorShapeProto(dim=[{"size": n} for n in sizes]))
    assert models.summarize(model).placeholders["x"].tensor_shape.unknown_rank == is_unknown


def test_the_meta_graph_for_serving_counts():
    model = SavedModel()
    for tags, op in (["train"], "A"), (["serve", "tpu"], "B"), (["serve"], "C"):
        meta = model.meta_graphs.add(meta_info_def={"tags": tags}, graph_def=graph(f"a {op}"))
        meta.signature_def["both"].method_name = meta.signature_def[tags[-1]].method_name = op
    summary = models.summarize(model)
    assert (summary.ops, summary.signatures["both"].method_name) == ({"C": 1}, "C")
    assert sorted(summary.signatures) == ["both", "serve", "tpu", "train"]


def test_only_a_graph_with_variables_has_the_checkpoint_beside_it():
    shutil.copytree(CHECKPOINTS / "training", "run")
    dump(graph("v VariableV2"), "run/graph.pbtxt")
    dump(graph("v Const"), "run/frozen.pb")
    assert len(models.summarize("run/graph.pbtxt").variables) == 9
    assert models.summarize("run/frozen.pb").variables == {}


def test_what_is_no_model():
    with pytest.raises(DecodeError, match=r"models\.config: this is a ModelServerConfig, no model"):
        models.summarize(MESSAGES / "models.config")
    with pytest.raises(TypeError, match="expected SavedModel or MetaGraphDef or GraphDef"):
        models.summarize(ConfigProto())
    with pytest.raises(FileNotFoundError, match=r"model\.ckpt-100, which is not there"):
        models.summarize(MESSAGES / "training")


def test_ops_of_one_count_go_by_name_and_an_empty_constant_takes_nothing():
    empty = {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": 0}, {"size": 3}]}}
    nodes = [{"name": "z", "op": "Zeta"}, {"name": "c", "op": "Const", "attr": {"value": AttrValue(tensor=empty)}}]  # fmt: skip
    summary = models.summarize(GraphDef(node=nodes))
    assert (list(summary.ops), summary.constant_bytes) == (["Const", "Zeta"], 0)


def test_the_version_is_that_of_the_meta_graph_for_serving():
    metas = [{"meta_info_def": {"tags": [tag], "tensorflow_version": tag}} for tag in ("train", "serve", "eval")]  # fmt: skip
    assert models.summarize(SavedModel(meta_graphs=metas)).tensorflow_version == "serve"


def test_only_a_no_op_groups_chores():
    lines = """
        v Variable
        v/Assign Assign v
        a NoOp ^v/Assign
        b NoOp ^a
        c NoOp ^a ^b
        work Relu v
        mixed NoOp ^a ^work
        early Abs v ^b
        late Tanh v
        v/a/b/read Identity v
    """
    assert models.summarize(graph(lines)).outputs == ["mixed", "early", "late", "v/a/b/read"]


def test_the_saver_is_that_of_the_meta_graph_for_serving():
    metas = [
        {"meta_info_def": {"tags": [tag]}, "graph_def": graph("a A\nb B"), "saver_def": {"restore_op_name": node}}
        for tag, node in (("train", "a"), ("serve", "b"))
    ]  # fmt: skip
    assert models.summarize(SavedModel(meta_graphs=metas)).outputs == ["a"]


def test_a_constant_of_unknown_size_or_without_a_value_takes_nothing():
    model = graph("a Const\nb Const\nc Const\nd Abs")
    shape = {"dim": [{"size": -1}]}
    model.node[0].attr["value"].MergeFrom(AttrValue(tensor={"dtype": "DT_INT8", "tensor_shape": shape}))  # fmt: skip
    text = AttrValue(tensor={"dtype": "DT_STRING", "tensor_content": b"\1a"})
    for node in model.node[2:]:
        node.attr["value"].MergeFrom(text)
    assert (models.summarize(model).constant_bytes, list(model.node[1].attr)) == (2, [])
