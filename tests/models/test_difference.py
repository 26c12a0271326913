"""What changed between two models."""

import math
import os
import pickle
import shutil
import tracemalloc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from support.checkpoints import CHECKPOINTS, entry, write_arrays, write_bundle
from tfconfig_msgs import Change, checkpoints, dump, load, models
from tfconfig_msgs._io import masked_crc
from tfconfig_msgs.models._distance import largest_difference
from tfconfig_msgs.models._internal import difference_of, open_model
from tfconfig_msgs.pb import types_pb2 as types
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel

FIRST, SECOND = CHECKPOINTS / "scorer/1", CHECKPOINTS / "scorer/2"
NAN, INF = math.nan, math.inf


def test_two_exports_that_differ_in_one_kernel():
    found = models.diff(FIRST, SECOND)
    assert (found.signatures, found.ops, found.variables, found.same_graph) == ([], [], [], False)
    ((key, largest),) = found.values.items()
    assert (checkpoints.load(FIRST).entries[key].name, largest) == (
        "scorer/out/kernel",
        pytest.approx(0.25),
    )
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("name", ["scorer/1", "types", "training", "slices", "one-file"])
def test_a_copy_does_not_differ(name):
    shutil.copytree(CHECKPOINTS / name, "copy")
    found = models.diff(CHECKPOINTS / name, "copy")
    assert (bool(found), found.same_graph) == (False, True if "scorer" in name else None)


def edited(edit):
    shutil.copytree(FIRST, "copy", dirs_exist_ok=True)
    model = load("copy/saved_model.pb", SavedModel)
    edit(model.meta_graphs[0])
    dump(model, "copy/saved_model.pb")
    return models.diff(FIRST, "copy")


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (lambda info: setattr(info, "name", "other:0"), False),
        (lambda info: setattr(info, "dtype", types.DT_HALF), True),
        (lambda info: setattr(info.tensor_shape.dim[1], "size", 4), True),
        (lambda info: info.coo_sparse.SetInParent(), True),
    ],
)
def test_a_signature_changes_with_its_types_and_shapes(edit, changes):
    found = edited(lambda meta: edit(meta.signature_def["serve"].inputs["x"]))
    assert ([change.path for change in found.signatures], bool(found)) == (
        ["serve"] * changes,
        True,
    )


def test_signatures_and_ops_that_come_and_go():
    def edit(meta):
        del meta.signature_def["serve"]
        meta.signature_def["serving_default"].outputs["more"].SetInParent()
        meta.graph_def.node.add(name="a", op="Relu")
        meta.graph_def.node.add(name="b", op="Tanh")

    found = edited(edit)
    assert [(one.path, one.new is None) for one in found.signatures] == [
        ("serve", True),
        ("serving_default", False),
    ]
    assert found.ops == [Change("Relu", 1, 2), Change("Tanh", None, 1)]


def test_variables_that_come_go_or_change_their_type():
    one = np.float32([1])
    old = write_arrays("old", same=one, gone=one, shape=one, dtype=one)
    new = write_arrays("new", same=one, added=one, shape=np.float32([[2]]), dtype=np.float64([2]))
    found = models.diff(old, new)
    assert [(c.path, c.old and c.old.shape, c.new and c.new.shape) for c in found.variables] == [
        ("added", None, (1,)), ("dtype", (1,), (1,)), ("gone", (1,), None), ("shape", (1,), (1, 1)),
    ]  # fmt: skip
    assert (found.values, bool(found)) == ({}, True)


def test_a_model_against_its_bare_checkpoint():
    found = models.diff(FIRST, FIRST / "variables")
    assert (bool(found), found.same_graph) == (False, None)


def test_a_variant_is_compared_by_its_checksum():
    for name, data in ("old", b"a"), ("same", b"a"), ("new", b"b"):
        write_bundle(name, {b"iterator": entry(types.DT_VARIANT, [1], data)}, data)
    assert not models.diff("old", "same")
    assert math.isnan(models.diff("old", "new").values["iterator"])


def test_a_changed_vocabulary_is_a_difference():
    for name, words in ("old", "ab"), ("new", "ac"):
        shutil.copytree(FIRST, name)
        Path(name, "assets").mkdir()
        Path(name, "assets/words.txt").write_text(words)
        Path(name, "assets/same.txt").write_text("same")
        os.utime(Path(name, "assets/words.txt"), (0, 0))  # As in a reproducible archive.
    found = models.diff("old", "new")
    assert (found.assets, bool(found)) == (["assets/words.txt"], True)
    assert models.diff(FIRST, "new").assets == ["assets/same.txt", "assets/words.txt"]


@pytest.mark.parametrize(
    ("dtype", "old", "new", "largest"),
    [
        ("f4", [1, NAN, INF, 0.0], [1, NAN, INF, -0.0], None),
        ("f4", [1, NAN, INF, 5], [3, NAN, INF, 4], 2),
        ("f4", [1, NAN], [9, 1], NAN),
        ("f4", [1, 1], [9, NAN], NAN),
        ("f8", [INF], [-INF], INF),
        ("f2", [60000], [-60000], 120000),
        ("u1", [0, 200], [255, 100], 255),
        ("i1", [-128], [127], 255),
        ("i8", [2**62], [2**62 + 1], 1),
        ("i8", [-(2**63)], [2**63 - 1], 2.0**64),
        ("?", [True, False], [True, True], 1),
        ("c8", [0], [3 + 4j], 5),
        (ml_dtypes.bfloat16, [1], [1.5], 0.5),
        (ml_dtypes.int4, [-8], [7], 15),
        ("O", [b"a"], [b"b"], NAN),
        ("O", [b"b"], [b"a"], NAN),
        ("u8", [2**64 - 1], [2**64 - 2], 1),
        ("f4", [0.25], [0.5], 0.25),
        ("O", [b"a"], [b"a"], None),
        ("f4", [], [], None),
    ],
)
def test_the_largest_difference(dtype, old, new, largest):
    found = largest_difference(np.array(old, dtype), np.array(new, dtype))
    assert found is None if largest is None else found == pytest.approx(largest, nan_ok=True)


@pytest.mark.parametrize("place", [0, 65535, 65536, 199_999])
def test_the_largest_difference_is_found_anywhere(place):
    old, new = np.zeros(200_000), np.full(200_000, 0.5)
    new[place] = 2
    assert largest_difference(old, new) == 2
    old[:] = 0.5
    assert largest_difference(old, new) == 1.5


def test_one_pair_of_variables_is_held_at_a_time():
    size = 8 << 20
    for name, fill in ("old", b"\0"), ("new", b"\x3f"):
        stated = entry(types.DT_FLOAT, [size // 4], size=size, crc32c=masked_crc(fill * size))
        write_bundle(name, {b"%d" % n: stated for n in range(5)}, fill * size)
    tracemalloc.start()
    try:
        assert len(models.diff("old", "new").values) == 5
        assert tracemalloc.get_traced_memory()[1] < 2.5 * size
    finally:
        tracemalloc.stop()


def test_assets_are_compared_only_between_saved_models(tmp_path):
    model = shutil.copytree(CHECKPOINTS / "scorer/1", tmp_path / "model")
    (model / "assets").mkdir(exist_ok=True)
    (model / "assets/words").write_text("a")
    weights = CHECKPOINTS / "scorer/1/variables/variables"
    assert models.diff(model, weights).assets == models.diff(weights, model).assets == []
    assert models.diff(model, CHECKPOINTS / "scorer/1").assets == ["assets/words"]
    assert models.diff(model, load(model / "saved_model.pb", SavedModel)).assets == []


def test_progress_counts_the_variables_that_are_compared():
    one, amounts = np.float32([1]), []
    sides = write_arrays("old", a=one, b=one, c=one), write_arrays("new", a=one, b=one + 1, d=one)
    found = difference_of(*(open_model(side, []) for side in sides), amounts.append)
    assert (found.values, amounts) == ({"b": 1}, [1, 1])


def test_an_asset_that_comes_or_goes():
    shutil.copytree(FIRST, "new")
    Path("new/assets.extra").mkdir()
    Path("new/assets.extra/warmup").touch()
    for sides in (FIRST, "new"), ("new", FIRST):
        assert models.diff(*sides).assets == ["assets.extra/warmup"]


def test_the_order_of_a_map_changes_no_graph():
    attrs = [(name, AttrValue(i=1)) for name in "abcdefgh"]
    old, new = (GraphDef(node=[{"attr": dict(own)}]) for own in (attrs, attrs[::-1]))
    assert models.diff(old, new).same_graph is True
    new.node[0].attr["a"].i = 0
    assert models.diff(old, new).same_graph is models.diff(new, old).same_graph is False


def test_results_are_frozen():
    for result in models.diff(FIRST, FIRST), models.summarize(FIRST), checkpoints.Entry(1, (), ""):
        with pytest.raises(AttributeError):
            result.ops = None
