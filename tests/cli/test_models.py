"""`inspect` and `diff` on models and checkpoints."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from support import DATA, HOSTILE, tfmsgs
from support.checkpoints import CHECKPOINTS, write_arrays, write_bundle
from support.messages import MESSAGES
from tfconfig_msgs import dump, load
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel

FROZEN = DATA / "faults/frozen.pb"


@pytest.fixture(autouse=True)
def columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_a_saved_model():
    done = tfmsgs("inspect", "scorer", cwd=CHECKPOINTS)
    assert (done.returncode, done.err, "..." in done.out) == (0, "", False)
    for text in (
        "Signature serve ",
        "Written by TensorFlow 2.22.0",
        "MatMul 2,",
        "4 variables, with 26 values in 104 bytes",
        "  scorer/out/kernel: DT_FLOAT [4, 2]\n",
    ):
        assert text in done.out
    assert (
        "[4, 2], key variables/2/.ATTRIBUTES/VARIABLE_VALUE"
        in tfmsgs("inspect", CHECKPOINTS / "scorer", "--all").out
    )
    assert (
        'tags: ["serve"]'
        in tfmsgs("inspect", CHECKPOINTS / "scorer", "meta_graphs[0].meta_info_def").out
    )


def test_a_frozen_graph():
    lines = tfmsgs("inspect", FROZEN).out.splitlines()
    assert lines[1:5] == [
        "Inputs",
        "  pixels: DT_FLOAT [-1, 3]",
        "Likely outputs",
        "  probabilities",
    ]
    assert lines[6] == "26 ops of 6 kinds, with 216 bytes of constants"


@pytest.mark.parametrize(
    "path",
    ["training", "training/ckpt-2", "training/ckpt-2.index", "training/ckpt-2.data-00000-of-00001"],
)
def test_a_checkpoint(path):
    assert "  dense/kernel: DT_FLOAT [3, 2]\n" in tfmsgs("inspect", CHECKPOINTS / path).out
    variables = json.loads(tfmsgs("inspect", CHECKPOINTS / path, "--json").out)["summary"][
        "variables"
    ]
    assert variables["net/kernel/.ATTRIBUTES/VARIABLE_VALUE"] == {
        "dtype": "DT_FLOAT",
        "shape": [3, 2],
        "name": "dense/kernel",
    }


def test_a_state_without_its_checkpoint_is_shown_as_its_message():
    done = tfmsgs("inspect", MESSAGES / "training")
    assert (done.returncode, "model.ckpt-100, which is not there" in done.err) == (0, True)
    assert 'model_checkpoint_path: "model.ckpt-100"' in done.out


def test_json_keeps_its_keys():
    report = json.loads(tfmsgs("inspect", FROZEN, "--json").out)
    assert list(report) == ["file", "type", "path", "message", "summary"]
    assert (len(report["message"]["node"]), report["summary"]["outputs"]) == (26, ["probabilities"])


@pytest.mark.parametrize("with_signatures", [True, False])
def test_the_first_view_of_a_large_model_fits_a_screen(with_signatures):
    model, long = SavedModel(), "scope/" * 20 + HOSTILE
    meta = model.meta_graphs.add(meta_info_def={"tensorflow_version": "2"})
    for n in range(300):
        meta.graph_def.node.add(name=f"in{n}{long}", op="Placeholder")
        meta.graph_def.node.add(name=f"out{n}{long}", op=f"Op{n}")
        for name in ["serving_default", f"other{n % 9}"] * with_signatures:
            meta.signature_def[name].inputs[f"{n}{long}"].dtype = meta.signature_def[name].outputs[
                f"{n}"
            ].dtype = 1
    Path("model/variables").mkdir(parents=True)
    dump(model, "model/saved_model.pb")
    write_arrays(
        "model/variables/variables", **{f"{long}{n}": np.int8([n % 9]) for n in range(300)}
    )
    lines = tfmsgs("inspect", "model").out.splitlines()
    assert (50 < len(lines) <= 60, max(map(len, lines)) <= 80) == (True, True)
    assert all(line.isprintable() for line in lines)
    assert "300 variables, with 300 values in 300 bytes" in lines
    assert lines[-3].endswith(": DT_INT8 [1]")
    assert lines[-1] == "`...` marks a cut: --all lists everything."
    everything = tfmsgs("inspect", "model", "--all").out
    assert (everything.count("DT_INT8"), "Op299 1" in everything, "..." in everything) == (
        300,
        True,
        False,
    )


def test_the_rest_is_shown_where_a_part_needs_the_extra(monkeypatch):
    shutil.copytree(CHECKPOINTS / "scorer/1", "model")
    write_bundle("model/variables/variables", {}, pack=lambda data: data + b"\1")
    monkeypatch.setitem(sys.modules, "cramjam", None)
    done = tfmsgs("inspect", "model")
    assert (done.returncode, "Signature serve " in done.out, done.err.count("\n")) == (0, True, 1)
    assert "[data]" in done.err


@pytest.mark.parametrize(
    ("name", "shown"), [("scorer/1", "Signature serve "), ("slices", "3 variables")]
)
def test_damaged_weights_are_an_error_after_the_rest(name, shown):
    shutil.copytree(CHECKPOINTS / name, "model")
    (data,) = Path("model").rglob("*.data-*")
    shutil.copy(DATA / "faults/lfs_pointer.pb", data)
    done = tfmsgs("inspect", "model")
    assert (done.returncode, shown in done.out) == (2, True)
    assert (data.name in done.err, "Git LFS pointer" in done.err) == (True, True)


def test_the_newest_version_is_never_passed_over_in_silence():
    shutil.copytree(CHECKPOINTS / "scorer", "served")
    Path("served/3").mkdir()
    for arguments in ["inspect", "served"], ["diff", "served/1", "served"]:
        assert "3 holds no model, so the older" in tfmsgs(*arguments).err


def test_diff_of_two_exports():
    done = tfmsgs("diff", "scorer/1", "scorer/2", cwd=CHECKPOINTS)
    lines = done.out.splitlines()
    assert (done.returncode, lines[:2]) == (
        1,
        ["Variables", "  scorer/out/kernel: differs by up to 0.25"],
    )
    assert (len(lines), lines[2].startswith("The graphs differ otherwise")) == (3, True)
    report = json.loads(tfmsgs("diff", "scorer/1", "scorer/2", "--json", cwd=CHECKPOINTS).out)
    assert (list(report["values"].values()), report["same_graph"]) == ([pytest.approx(0.25)], False)
    done = tfmsgs("diff", "scorer/2", "scorer", cwd=CHECKPOINTS)
    assert (done.returncode, done.out) == (0, "")


def test_diff_of_two_models():
    lines = tfmsgs("diff", MESSAGES / "model", CHECKPOINTS / "scorer").out.splitlines()
    assert {
        "  serve: added",
        "  serving_default output label: DT_STRING [-1] -> (absent)",
        "  MatMul: 1 -> 2",
        "  scorer/out/bias: (absent) -> DT_FLOAT [2]",
    } < set(lines)
    assert not any("input x" in line for line in lines)
    report = json.loads(tfmsgs("diff", MESSAGES / "model", CHECKPOINTS / "scorer", "--json").out)
    assert {"path": "MatMul", "old": 1, "new": 2} in report["ops"]


def test_diff_of_checkpoints_has_the_largest_first():
    old = write_arrays("old", a=np.float32(0), b=np.float32(0), c=np.float32(0))
    new = write_arrays("new", a=np.float32(1), b=np.float32(2), c=np.float32("nan"))
    assert tfmsgs("diff", old, f"{new}.index").out.splitlines()[1:] == [
        "  c: differs, with a NaN on one side", "  b: differs by up to 2", "  a: differs by up to 1",
    ]  # fmt: skip
    assert json.loads(tfmsgs("diff", old, new, "--json").out)["values"]["c"] == "NaN"


def changed(edit):
    graph = load(FROZEN, GraphDef)
    graph.node[1].attr["value"].tensor.tensor_content = bytes(200_000)
    graph.node[1].attr["value"].tensor.float_val.extend([0] * 5000)
    graph.node[1].input.append("scope/" * 100 + "a" + "/tail" * 100)
    dump(graph, "old.pb")
    edit(graph, graph.node[1].attr["value"].tensor)
    dump(graph, "new.pb")
    done = tfmsgs("diff", "old.pb", "new.pb")
    assert (done.returncode, done.err) == (1, "")
    return done.out.splitlines()


def test_one_inserted_node_is_one_line_whose_path_is_valid():
    assert changed(
        lambda graph, _: graph.node.insert(2, type(graph.node[0])(name="new", op="Abs"))
    ) == ['node[2]: (absent) -> Abs "new"']
    assert 'name: "new"' in tfmsgs("inspect", "new.pb", "node[2]").out
    (change,) = json.loads(tfmsgs("diff", "old.pb", "new.pb", "--json").out)["changes"]
    assert change == {"path": "node[2]", "old": None, "new": {"name": "new", "op": "Abs"}}


@pytest.mark.parametrize(
    ("edit", "ending"),
    [
        (
            lambda _, t: setattr(t, "tensor_content", bytes(70_001) + b"\1" + bytes(129_998)),
            "tensor_content: 200,000 bytes -> 200,000 bytes, the first difference at offset 70,001  (in layer0/w)",
        ),
        (
            lambda _, t: setattr(t, "tensor_content", bytes(9)),
            "200,000 bytes -> 9 bytes, the first difference at offset 9  (in layer0/w)",
        ),
        (
            lambda _, t: t.float_val.__setitem__(slice(7, 18), [1] * 11),
            "float_val: 5,000 values, 11 changed, the first at 7  (in layer0/w)",
        ),
        (
            lambda _, t: t.float_val.extend([0] * 20),
            "float_val: 5,000 -> 5,020 values, 20 changed, the first at 5000  (in layer0/w)",
        ),
        (lambda _, t: t.float_val.__setitem__(7, 0.5), "float_val[7]: 0.0 -> 0.5  (in layer0/w)"),
        (
            lambda _, t: t.string_val.append(bytes(999)),
            "string_val[0]: (absent) -> 999 bytes  (in layer0/w)",
        ),
        (
            lambda g, _: g.node[1].input.__setitem__(0, "scope/" * 100 + "b"),
            'scope/b"  (in layer0/w)',
        ),
        (
            lambda g, _: g.node.sort(key=lambda node: node.name),
            'node: in a new order, from "MatMul" on',
        ),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_no_line_is_long(edit, ending):
    (line,) = changed(edit)
    assert (line.endswith(ending), len(line) < 150) == (True, True), line


def test_diff_finds_the_type():
    assert tfmsgs("diff", MESSAGES / "models.config", MESSAGES / "models.config").returncode == 0
    done = tfmsgs("diff", FROZEN, MESSAGES / "model/saved_model.pb")
    assert (done.returncode, "is a GraphDef, but" in done.err) == (2, True)
    # A config of a newer TensorFlow, which also reads as a RunOptions.
    Path("new.pb").write_bytes(bytes.fromhex("32025001"))
    assert tfmsgs("diff", "-", "new.pb").out.startswith("gpu_options.<unknown field 10>")
