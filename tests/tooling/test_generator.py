import ast
import sys
from itertools import pairwise
from pathlib import PurePosixPath

import pytest
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumValueDescriptorProto,
    FieldDescriptorProto,
)

from codegen.descriptors import comments, compile_protos, definitions, type_name
from codegen.releases import read_table
from support import ROOT, run
from tfconfig_msgs._lenses.names import lens_name

CONFIG = "protos/tensorflow/core/protobuf/config.proto"
PROTO3 = 'syntax = "proto3"; package t;'


def test_committed_files_are_current():
    assert run(sys.executable, ROOT / "scripts/gen.py", "--check") == ""


def test_no_script_needs_an_assert_or_a_docstring():
    """`python -OO` drops both."""
    scripts = [*ROOT.glob("scripts/*/*.py"), ROOT / "scripts/gen.py", ROOT / "scripts/vendor.py"]
    assert len(scripts) > 20
    for path in scripts:
        source = path.read_text()
        assert "__doc__" not in source, path
        assert not any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(source))), path


def test_check_finds_changed_missing_and_extra_files(checkout):
    expected = checkout.package_files()
    package = checkout.root / "src/tfconfig_msgs"
    (package / "fields/config.py").write_text("")
    (package / "pb/graph_pb2.pyi").unlink()
    (package / "pb/stray.py").write_text("")
    checked = checkout.gen("--check")
    assert checked.returncode == 1
    assert checked.stdout.splitlines() == [
        "changed: src/tfconfig_msgs/fields/config.py",
        "missing: src/tfconfig_msgs/pb/graph_pb2.pyi",
        "extra: src/tfconfig_msgs/pb/stray.py",
    ]
    assert checkout.package_files() != expected
    written = checkout.gen()
    assert written.returncode == 0
    assert written.stdout.splitlines() == [
        "updated: src/tfconfig_msgs/fields/config.py",
        "added: src/tfconfig_msgs/pb/graph_pb2.pyi",
        "removed: src/tfconfig_msgs/pb/stray.py",
    ]
    assert checkout.package_files() == expected


def test_a_new_field_gets_its_attribute_stub_and_lens(checkout):
    proto = checkout.root / CONFIG
    field = '// Says "hi" \\ """.\nint32 my_knob = 900;'
    text = proto.read_text().replace("message GPUOptions {", "message GPUOptions {\n" + field)
    proto.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert checkout.gen().returncode == 0
    source = """
from tfconfig_msgs import ConfigProto
from tfconfig_msgs.fields import config as C
print((ConfigProto() & C.gpuOptions.myKnob.set(3)).gpu_options.my_knob)"""
    assert checkout.python(source) == "3\n"
    package = checkout.root / "src/tfconfig_msgs"
    assert hover(package / "fields/config.pyi")["", "myKnob"] == 'Says "hi" \\ """.'
    assert hover(package / "pb/config_pb2.pyi")["GPUOptions", "my_knob"].startswith('Says "hi"')


def test_an_error_names_its_line_and_keeps_the_output(checkout):
    expected = checkout.package_files()
    proto = checkout.root / CONFIG
    lines = proto.read_text().splitlines()
    proto.write_text("\n".join([*lines, "message Broken { Missing field = 1; }"]))
    failed = checkout.gen()
    assert failed.returncode == 1
    assert f"config.proto:{len(lines) + 1}:" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert checkout.package_files() == expected


@pytest.mark.parametrize(
    ("files", "text"),
    [
        (
            {"a/x.proto": f"{PROTO3} message A {{}}", "b/x.proto": f"{PROTO3} message B {{}}"},
            "same module",
        ),
        (
            {
                "x.proto": 'syntax = "proto2"; message A { optional int32 a_1b = 1; optional int32 A1b = 2; }'
            },
            "lens a1b",
        ),
    ],
)
def test_clashes_stop_it(checkout, files, text):
    checkout.use_schema(files)
    assert text in checkout.gen().stderr


AWKWARD = {
    "new.proto": PROTO3
    + """
    import "old.proto";
    import "google/protobuf/duration.proto";
    message Tree {
      Tree left = 1; repeated Tree children = 2; map<int32, Tree> named = 3;
      optional int32 weight = 4;
      oneof kind { string text = 5; Old old = 6; }
      string from = 7; Tree class = 8; repeated int32 lambda = 9;
      int32 get = 10; Tree each = 11; int32 set = 12; bool at = 13; repeated string then = 14;
      int32 list = 15; string str = 16; google.protobuf.Duration wait = 17;
      float size = 18; Tree link = 19;
    }
    message Leaf { int32 size = 1; Ring link = 2; }
    message Ring { Leaf link = 1; }
    message Ints { repeated int64 value = 1; }
    message Floats { repeated float value = 1; }""",
    "old.proto": """syntax = "proto2"; package t;
    enum Color { RED = 5; BLUE = 1; }
    message Old { required int32 id = 1; optional string label = 2 [default = "none"]; optional Color color = 3; }""",
}
AWKWARD_USE = """
from typing_extensions import assert_type
from tfconfig_msgs.compare import sort_key
from tfconfig_msgs.fields import new as N, old as O
from tfconfig_msgs.pb.new_pb2 import Leaf, Ring, Tree
from tfconfig_msgs.pb.old_pb2 import RED, Old

tree = Tree() & N.left.named.at(3).left.weight.set(0)
assert assert_type(N.left.named.at(3).left.maybe_weight.get(tree), int | None) == 0
assert N.maybe_weight.get(tree) is None

tree = Tree(text="x") & N.old.id.set(0)
assert N.maybe_text.get(tree) is None and N.old.label.get(tree) == "none"
assert not hasattr(N, "kind") and not hasattr(N, "maybe_kind") and not hasattr(O, "maybe_id")
assert O.color.get(Old()) == RED and O.maybe_color.get(Old()) is None
assert sort_key(Tree(text="z")) < sort_key(Tree(old=Old())) < sort_key(Tree(weight=0))

tree = Tree() & N.class_.from_.set("a") & N.each_.get_.set(1) & N.lambda_.set([2]) & N.then_.set(["b"])
assert assert_type(N.maybe_class_.from_.get(tree), str) == getattr(getattr(tree, "class"), "from") == "a"
assert (tree.each.get, N.each_.get_.get(tree), N.lambda_.each.collect(tree)) == (1, 1, [2])
assert assert_type(N.vec_then_.get(tree & N.left.at_.set(True) & N.left.set_.set(1)), tuple[str, ...]) == ("b",)
assert (tree & N.wait.seconds.set(2)).wait.ToSeconds() == 2

assert assert_type(Leaf() & N.size.set(1), Leaf).size == assert_type(Tree() & N.size.set(1), Tree).size
assert_type(N.link.link.link.get(Leaf()), Ring)
print("ran")
"""


def test_awkward_schemas_run_and_type_check(checkout):
    checkout.use_schema(AWKWARD)
    assert checkout.gen().stderr == ""
    assert checkout.python(AWKWARD_USE) == "ran\n"
    (checkout.root / "src/use.py").write_text(AWKWARD_USE)
    run(
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--follow-imports=silent",
        "use.py",
        "tfconfig_msgs/fields/new.pyi",
        cwd=checkout.root / "src",
    )


def test_a_moved_message_stays_in_its_old_module(checkout):
    checkout.use_schema(
        {
            "before.proto": f"{PROTO3} message Stays {{}}",
            "after.proto": f'{PROTO3} import "before.proto"; message Moved {{ int32 n = 1; Stays s = 2; }}',
        }
    )
    (checkout.root / "protos/kept.toml").write_text('[moved]\n"t.Moved" = ["before", "gone"]')
    assert checkout.gen().stderr == ""
    source = """
from tfconfig_msgs.pb import after_pb2, before_pb2, gone_pb2
from tfconfig_msgs.fields import before, gone
print(before.n.get(before_pb2.Moved(n=1)), gone.n.get(gone_pb2.Moved(n=2)))"""
    assert checkout.python(source) == "1 2\n"


@pytest.mark.parametrize(
    ("field", "lens"),
    [
        ("enable_bfloat16_sendrecv", "enableBfloat16Sendrecv"),
        ("tf2xla_dump_dir", "tf2xlaDumpDir"),
        ("a_1b", "a1b"),
        ("_hidden_field", "_hiddenField"),
        ("URLPath_ID", "urlpathID"),
        ("fooBar", "fooBar"),
        ("type", "type"),
        ("import", "import_"),
        ("collect", "collect_"),
    ],
)
def test_lens_names(field, lens):
    assert lens_name(field) == lens


def hover(stub):
    """The docstring of each class and attribute in a stub, by (enclosing class, name)."""
    found = {}

    def visit(body, scope):
        for node, following in pairwise([*body, None]):
            if isinstance(node, ast.ClassDef):
                found[scope, node.name] = ast.get_docstring(node)
                visit(node.body, f"{scope}.{node.name}".lstrip("."))
            elif isinstance(node, ast.FunctionDef):
                found[scope, node.name] = ast.get_docstring(node)
            elif isinstance(node, ast.AnnAssign) and isinstance(following, ast.Expr):
                found[scope, node.target.id] = following.value.value

    visit(ast.parse(stub.read_text()).body, "")
    return found


# All that these reach has comments, as has all in the files that follow.
COMMENTED_ROOTS = ["tensorflow.ConfigProto", "tensorflow.RunOptions", "tensorflow.StepStats"]
COMMENTED_FILES = {"config", "step_stats", "log_memory", "rpc_options"}
# What the recipes touch: each of these, with its own fields or methods.
COMMENTED_DEFINITIONS = {
    f"tensorflow.{name}"
    for name in """
        Example SequenceExample Feature Features TensorProto GraphDef NodeDef SavedModel MetaGraphDef
        SignatureDef TensorInfo Event Summary.Value ServerDef serving.PredictRequest serving.ModelSpec
        serving.PredictResponse serving.ModelServerConfig serving.ModelConfig serving.PredictionService
    """.split()  # noqa: SIM905
}
# Tensors, their element types and attrs may go without. The roots reach no graph message.
EXEMPT_FILES = {"attr_value", "resource_handle", "tensor", "types"}


def stem_of(file):
    return PurePosixPath(file.name).stem


def reached_types(files):
    """The full names of the roots, and of each message and enum that their fields lead to."""
    nodes = {d.full_name: d.node for file in files for d in definitions(file)}
    found = set()

    def visit(name):
        if name and name not in found:
            found.add(name)
            for field in getattr(nodes[name], "field", []):
                visit(type_name(field))

    for root in COMMENTED_ROOTS:
        visit(root)
    return found


def needing_comments(file, reached):
    for name, node, parent, *_ in definitions(file):
        if any(isinstance(n, DescriptorProto) and n.options.map_entry for n in (node, parent)):
            continue
        is_member = isinstance(node, FieldDescriptorProto | EnumValueDescriptorProto)
        owner = name.rpartition(".")[0] if is_member else name
        if owner in reached or stem_of(file) in COMMENTED_FILES:
            yield name, node


def assert_shows_on_hover(name, node, comment, attributes, lenses):
    owner = name.removeprefix("tensorflow.").rpartition(".")[0]
    if isinstance(node, EnumValueDescriptorProto):
        # Both `RunOptions.FULL_TRACE` and `RunOptions.TraceLevel.FULL_TRACE`.
        message, dot, enum = owner.rpartition(".")
        scopes = [message, f"{message}{dot}_{enum}EnumTypeWrapper"]
    else:
        scopes = [owner]
    for scope in scopes:
        assert (attributes.get((scope, node.name)) or "").strip() == comment, name
    if isinstance(node, FieldDescriptorProto):
        assert lenses[f"_{owner.replace('.', '_')}_Lens", lens_name(node.name)] == comment, name
        assert comment in lenses["", lens_name(node.name)], name


def test_what_the_recipes_touch_has_comments():
    checked = set()
    for file in compile_protos(ROOT / "protos"):
        written = comments(file)
        for name, _, _, member_list, _ in definitions(file):
            is_member = member_list in ("field", "method")
            if (name.rpartition(".")[0] if is_member else name) in COMMENTED_DEFINITIONS:
                assert name in written
                checked.add(name)
    assert checked > COMMENTED_DEFINITIONS


def test_every_definition_that_users_meet_has_a_comment_that_shows_on_hover():
    files = compile_protos(ROOT / "protos")
    reached, releases = reached_types(files), read_table(ROOT / "protos")
    checked = set()
    for file in files:
        stem = stem_of(file)
        needed = dict(needing_comments(file, reached))
        if stem in EXEMPT_FILES or not needed:
            continue
        written = comments(file)
        assert [name for name in needed if name not in written] == []
        attributes = hover(ROOT / f"src/tfconfig_msgs/pb/{stem}_pb2.pyi")
        lenses = hover(ROOT / f"src/tfconfig_msgs/fields/{stem}.pyi")
        for name, node in needed.items():
            assert len(written[name].splitlines()) == 1, name
            first = next((r for r in releases if name in releases[r].members), "1.15")
            since = "" if first == "1.15" else f" Since TensorFlow {first}."
            assert_shows_on_hover(name, node, written[name] + since, attributes, lenses)
        checked.add(stem)
    assert checked >= {*COMMENTED_FILES, "rewriter_config", "debug", "tensor_shape"}
