import pytest

from support.traces import CPU, op, real, run, step
from tfconfig_msgs import steps


@pytest.mark.parametrize(
    ("node", "depth", "scope"),
    [
        ("a/b/c", 1, "a"),
        ("a/b/c", 2, "a/b"),
        ("a/b/c", 9, "a/b"),
        ("a", 1, "(no scope)"),
        ("StatefulPartitionedCall/MatMul", 1, "(no scope)"),
        ("StatefulPartitionedCall_2/PartitionedCall/a/b/c", 1, "a"),
        ("a/StatefulPartitionedCall/b/c", 2, "a/b"),
        ("Func/a/PartitionedCall/input/_3", 2, "a"),
        ("Func/StatefulPartitionedCall/output_control_node/_0", 1, "(no scope)"),
        ("jit(step)/jit(main)/jvp(dense)/dot_general/dot.1", 1, "jvp(dense)"),
        ("MyPartitionedCall/a", 1, "MyPartitionedCall"),
        ("Func/a", 1, "Func"),
        ("jitter/a", 1, "jitter"),
    ],
)
def test_scopes_skip_call_wrappers(node, depth, scope):
    stats = step({CPU: [op(f"{node} = A()", 1, 1)]})
    assert [row.op for row in steps.summarize(stats, by="scope", depth=depth).ops] == [scope]


def test_scopes_find_the_layers_that_are_too_wide():
    rows = steps.summarize(*run("transformer-train.pb.gz"), by="scope", depth=3).ops
    layers = [row.op.rpartition("/")[2] for row in rows if row.op.startswith("gradient_tape/")]
    assert set(layers[:2]) == {"ffn_up_1", "ffn_down_1"}
    assert not any("PartitionedCall" in row.op for row in rows)


def test_a_nodes_row_has_its_op_and_outputs():
    outputs = [{"tensor_description": {"dtype": "DT_FLOAT", "shape": {"dim": [{"size": 64}]}}}]
    stats = step({CPU: [op("a = A()", 1, 2, output=outputs), op("b = B()", 5, 1)]})
    rows = steps.summarize(stats, by="node").ops
    assert [(r.op, r.op_type, r.outputs) for r in rows] == [
        ("a", "A", "0: DT_FLOAT[64]"),
        ("b", "B", ""),
    ]


@pytest.mark.parametrize("options", [{"by": "layers"}, {"by": "scope", "depth": 0}])
def test_a_wrong_grouping(options):
    with pytest.raises(ValueError, match=r"not ('layers'|0)"):
        steps.summarize(real("tf2.22-mlp.pb"), **options)
