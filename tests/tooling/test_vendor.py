"""Moving to a new TensorFlow, played with small schemas."""

import hashlib
import shutil
from dataclasses import replace
from zipfile import ZipFile

import pytest
from google.protobuf import text_format

from codegen.descriptors import comments, compile_protos, normalized
from codegen.project import PROTOS, SchemaError
from tfconfig_msgs.pb.op_def_pb2 import OpList
from vendoring import extract, op_defs, wheels
from vendoring.schema import render_schema, write_texts

HEAD = 'syntax = "proto3"; package t; '


@pytest.fixture
def protos(tmp_path):
    (tmp_path / "protos").mkdir()
    (tmp_path / "protos/kept.toml").write_text("")
    return tmp_path / "protos"


@pytest.fixture
def upstream(tmp_path_factory):
    def descriptors(**texts):
        folder = tmp_path_factory.mktemp("upstream")
        for stem, text in texts.items():
            (folder / f"{stem}.proto").write_text(
                text if text.startswith("syntax") else HEAD + text
            )
        return [normalized(file) for file in compile_protos(folder)]

    return descriptors


@pytest.fixture
def vendor(protos, upstream):
    def to(**texts):
        rendered = render_schema(protos, {"a wheel": upstream(**texts)})
        write_texts(protos, rendered.texts)
        return rendered.added

    return to


def test_the_text_compiles_to_the_same_descriptors(protos, upstream, vendor):
    texts = {
        "new": """message B {}
        message A {
          message B {} map<string, B> inner = 1; message C {} t.B outer = 2 [json_name = "o"];
          optional int32 maybe = 3; oneof kind { C c = 4; bytes raw = 5 [deprecated = true]; }
          enum E { option allow_alias = true; X = 0; Y = 0; reserved 3 to 5; }
          reserved 7, 9 to 11; reserved "gone";
        }""",
        "old": r"""syntax = "proto2"; message O {
          required int32 id = 1; optional string s = 2 [default = "a\"é"];
          optional bytes b = 3 [default = "\377"]; repeated int32 n = 4 [packed = true];
        }""",
    }
    vendor(**texts)
    assert [normalized(file) for file in compile_protos(protos)] == upstream(**texts)


def test_what_it_cannot_render_stops_it(vendor):
    with pytest.raises(SchemaError, match="cannot render"):
        vendor(a='syntax = "proto2"; message A { extensions 5 to 9; }')


def test_comments_survive_and_additions_are_reported(protos, vendor):
    vendor(a="message A { int32 x = 1; }")
    path = protos / "a.proto"
    path.write_text(path.read_text().replace("  int32 x", "  // Ours.\n  int32 x"))
    assert vendor(a="message A { map<int32, int32> y = 2; int32 x = 1; }") == ["t.A.y"]
    assert comments(compile_protos(protos)[0]) == {"t.A.x": "Ours."}


@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        ("message A { int32 x = 2; }", 'message A { reserved 1 to 3; reserved "x"; }', "t.A.x"),
        ("message A { int32 x = 1; }", "message A { int32 renamed = 1; }", "t.A.x"),
        ("message A {} message B { int32 x = 1; }", "message A {}", "t.B"),
        ("enum E { X = 0; Y = 1; }", "enum E { X = 0; reserved 1; }", "t.E.Y"),
        ("message A { map<int32, int32> m = 1; }", "message A {}", "t.A.m"),
        ("message A { optional int32 x = 1; }", "message A {}", "t.A.x"),
        (
            "message A { oneof k { int32 x = 1; int32 y = 2; } int32 z = 3; }",
            "message A { oneof k { int32 y = 2; } int32 z = 3; }",
            "t.A.x",
        ),
    ],
)
def test_a_removed_name_stops_it_until_kept(protos, vendor, before, after, name):
    vendor(a=before)
    text = (protos / "a.proto").read_text()
    with pytest.raises(SchemaError, match=f"{name} is gone"):
        vendor(a=after)
    assert (protos / "a.proto").read_text() == text

    (protos / "kept.toml").write_text(f'removed = ["{name}"]')
    for _ in range(2):
        assert vendor(a=after) == []
        assert f" {name.rpartition('.')[2]} " in (protos / "a.proto").read_text()


def test_a_moved_name_stops_it_until_kept(protos, vendor):
    vendor(a="message A {} message B {}")
    with pytest.raises(SchemaError, match=r"t\.B moved to b\.proto"):
        vendor(a="message A {}", b="message B {}")
    (protos / "kept.toml").write_text('[moved]\n"t.B" = ["a"]')
    assert vendor(a="message A {}", b="message B {}") == []


def test_a_changed_type_stops_it(vendor):
    vendor(a="message A { int32 x = 1; }")
    with pytest.raises(SchemaError, match="another number or type"):
        vendor(a="message A { string x = 1; }")


def test_descriptors_come_out_of_a_wheel_that_matches_its_pin(tmp_path, upstream):
    files = upstream(a="message A {}", b='import "a.proto"; message B { A a = 1; }')
    wheel = tmp_path / "tensorflow_cpu-9.0-cp311-cp311-any.whl"
    with ZipFile(wheel, "w") as archive:
        for file in files:
            source = f"raise SystemExit\nD = pool().AddSerializedFile({file.SerializeToString()})"
            archive.writestr(f"tensorflow/{file.name[0]}_pb2.py", source)
        library = b"\0\n\x07a.proto\xff".join(file.SerializeToString() for file in files)
        archive.writestr("tensorflow/libtensorflow_framework.so.2", library)

    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert wheels.fetch(wheels.Pin("9.0", "3.11", digest), tmp_path) == wheel
    assert extract.from_python_modules(wheel, ["b.proto"]) == files[::-1]
    assert extract.from_shared_library(wheel, ["b.proto"]) == files[::-1]
    with pytest.raises(SchemaError, match=digest):
        wheels.fetch(wheels.Pin("9.0", "3.11", "0" * 64), tmp_path)


def test_two_wheels_may_share_a_file_only_if_they_agree(protos, upstream):
    one, other = upstream(a="message A {}"), upstream(a="message A { int32 x = 1; }")
    assert render_schema(protos, {"one": one, "other": one}).added == ["t.A"]
    with pytest.raises(SchemaError, match=r"different versions of a\.proto"):
        render_schema(protos, {"one": one, "other": other})


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("[xla]", "[xl]", "the sections must be core, serving, xla, removed_ops"),
        ('xla/xla.proto"', 'xla/xla_pb2.py"', r"`roots` of \[xla\] must be a list of .proto files"),
        ("[removed_ops]", '[removed_ops]\nroots = ["a.proto"]', "takes no `roots`"),
        ("roots =", "root =", "unexpected keyword argument 'root'"),
    ],
)
def test_slips_in_the_pins_are_named(protos, old, new, problem):
    (protos / "wheels.toml").write_text((PROTOS / "wheels.toml").read_text().replace(old, new))
    with pytest.raises(SchemaError, match=problem):
        wheels.read_pins(protos)


def test_ops_are_read_only_from_the_wheels_that_they_need(tmp_path, monkeypatch):
    protos = shutil.copytree(PROTOS, tmp_path / "protos")
    pins = wheels.read_pins(protos)
    registry = text_format.Parse((protos / "tpu/ops.pbtxt").read_text(), OpList())
    monkeypatch.setattr(op_defs, "registered_ops", lambda _: registry.SerializeToString())
    former = OpList(op=[{"name": "Former"}])
    monkeypatch.setattr(op_defs, "embedded_ops", lambda _: former.SerializeToString())

    assert op_defs.are_current(protos, pins["core"])
    assert not op_defs.are_current(protos, replace(pins["core"], version="9.0"))
    fetched = []
    texts = op_defs.render_op_defs(protos, pins["core"], pins["removed_ops"], fetched.append)
    assert fetched == [pins["core"]]
    assert texts["tpu/removed_ops.pbtxt"] == (protos / "tpu/removed_ops.pbtxt").read_text()

    with (protos / "tpu/functions.toml").open("a") as functions:
        functions.write('[former]\nop = "Former"\ndoc = ""\n')
    assert not op_defs.are_current(protos, pins["core"])
    fetched = []
    texts = op_defs.render_op_defs(protos, pins["core"], pins["removed_ops"], fetched.append)
    assert fetched == [pins["core"], pins["removed_ops"]]
    assert 'name: "Former"' in texts["tpu/removed_ops.pbtxt"]
