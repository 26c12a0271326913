import pytest
from hypothesis import given, settings

from support.schema import messages
from tfconfig_msgs._inspection import lines_of, select, signature_lines
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel


@pytest.fixture(scope="module")
def graph():
    graph = GraphDef(node=[{"name": f"n{n}", "op": "Const"} for n in range(3000)])
    tensor = graph.node[1].attr["value"].tensor
    tensor.tensor_content = bytes(5000)
    tensor.int64_val.extend(range(2000))
    return graph


def shown(message, path=None, most_lines=60):
    return list(lines_of(select(message, path), 80, most_lines))


def test_what_is_cut_is_counted(graph):
    lines = shown(graph)
    assert (len(lines) <= 60, max(map(len, lines)) <= 80) == (True, True)
    assert lines[0] == 'node[0] { name: "n0" op: "Const" }'
    assert lines[-1] == "... node has 3,000 in all"
    assert lines[5].endswith('\\000"... (5,000 bytes)')
    assert lines[6].startswith("    int64_val: [0, 1, 2, ") and lines[6].endswith(
        ", ... 2,000 in all]"
    )


def test_without_a_limit_nothing_is_cut(graph):
    text = "\n".join(shown(graph, most_lines=None))
    assert ("..." in text, text.count("\\000"), text.count("Const")) == (False, 5000, 3000)
    assert str(list(range(2000))) in text


@pytest.mark.parametrize(
    ("path", "line", "as_json"),
    [
        ("node[-1].name", 'node[-1].name: "n2999"', "n2999"),
        ("node[3000].name", "node[3000].name: (absent)", None),
        ("node[0].attr[value].i", 'node[0].attr["value"].i: (absent)', None),
        ("node[0].input", "node[0].input: []", []),
        ("node[0].attr", "node[0].attr: []", {}),
        ("node[1].attr[value].tensor.dtype", 'node[1].attr["value"].tensor.dtype: DT_INVALID', "DT_INVALID"),
        ("node[1].attr[value].tensor.int64_val[7]", 'node[1].attr["value"].tensor.int64_val[7]: 7', "7"),
        ("node[2]", 'node[2] { name: "n2" op: "Const" }', {"name": "n2", "op": "Const"}),
    ],
)  # fmt: skip
def test_paths(graph, path, line, as_json):
    assert (shown(graph, path), select(graph, path).as_json()) == ([line], as_json)
    assert not graph.node[0].attr


def test_a_wrong_path(graph):
    with pytest.raises(ValueError, match="cannot show `nodes`: .*did you mean `node`"):  # noqa: RUF043
        select(graph, "nodes")


@settings(max_examples=40)
@given(messages(SavedModel, depth=5))
def test_any_message_keeps_to_its_lines(model):
    assert len(shown(model, most_lines=5)) <= 5
    assert all(line.isprintable() for line in shown(model) + signature_lines(model, 20))


def test_many_signatures_start_with_the_default():
    model = SavedModel()
    signatures = model.meta_graphs.add().signature_def
    for number in range(100):
        signatures[f"a{number}"].SetInParent()
        signatures["serving_default"].inputs[f"x{number:02}"].coo_sparse.SetInParent()
    lines = signature_lines(model, 20)
    assert lines[:2] == [
        "Signature serving_default (tags: none)",
        "  input  x00: DT_INVALID of unknown rank (sparse)",
    ]
    assert (lines[10], lines[-1]) == ("  ... 100 inputs in all", "... 92 more signatures")
    assert len(lines) == 20
    assert len(signature_lines(model, None)) == 201
    assert signature_lines(SavedModel(), 20) == ["It has no signatures."]
