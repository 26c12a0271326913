"""One line in wheels.toml and two commands, played with a small wheel and no network."""

import shutil

import pytest

from codegen.descriptors import compile_protos, normalized
from support import ROOT, python
from support.checkout import Checkout

HEAD = 'syntax = "proto3"; package tensorflow.extra;'
UPSTREAM = {
    "tsl/extra/parcel.proto": f"""{HEAD}
        import "google/protobuf/any.proto";
        import "google/protobuf/duration.proto"; import "google/protobuf/wrappers.proto";
        import "tensorflow/core/framework/versions.proto";
        import "tsl/extra/label.proto";
        message Parcel {{
          google.protobuf.Any contents = 1; google.protobuf.BoolValue fragile = 2;
          VersionDef version = 3; Label label = 4; google.protobuf.Duration age = 5;
        }}""",
    "tsl/extra/label.proto": f"{HEAD} message Label {{ string text = 1; }}",
}


@pytest.fixture(scope="module")
def wheel_members(tmp_path_factory):
    """As in TensorFlow's: tsl/ is under tensorflow/, and protobuf's own files have no module."""
    folder = shutil.copytree(ROOT / "protos", tmp_path_factory.mktemp("upstream") / "protos")
    for name, text in UPSTREAM.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    members, library = {}, b""
    for file in compile_protos(folder):
        data = normalized(file).SerializeToString()
        if file.name.startswith("google/"):
            library += data + b"\0"
        else:
            path = file.name.removeprefix("tensorflow/").replace(".proto", "_pb2.py")
            members[f"tensorflow/{path}"] = (
                "from google.protobuf import any_pb2, descriptor_pool, duration_pb2, wrappers_pb2\n"
                + "".join(import_of(name) for name in file.dependency if "google/" not in name)
                + f"DESCRIPTOR = descriptor_pool.Default().AddSerializedFile({data})"
            )
    return members | {"tensorflow/libtensorflow_framework.so.2": library}


def import_of(name):
    module = name.removeprefix("tensorflow/").replace(".proto", "_pb2").replace("/", ".")
    return f"import tensorflow.{module}\n"


@pytest.fixture(scope="module")
def extended(tmp_path_factory, wheel_members):
    # Only the core wheel is there and its library cannot be loaded, so needing more would fail.
    checkout = Checkout(tmp_path_factory.mktemp("checkout"))
    checkout.use_core_wheel(wheel_members)
    checkout.add_root("tsl/extra/parcel.proto")
    for command in checkout.vendor, checkout.gen:
        done = command()
        assert done.returncode == 0, done.stderr
    return checkout


def contents_of(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_file_and_its_imports_are_all_that_changes(extended):
    before, after = contents_of(ROOT / "protos"), contents_of(extended.root / "protos")
    changed = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    assert changed == {"wheels.toml", *UPSTREAM, "google/protobuf/duration.proto"}


def test_its_messages_have_lenses_and_every_format(extended):
    source = """
from tfconfig_msgs import RunOptions, dumps, loads
from tfconfig_msgs.fields import parcel as P
from tfconfig_msgs.pb.parcel_pb2 import Parcel
from tfconfig_msgs.xla.pb.xla_pb2 import CompilationEnvironmentsProto  # Another pool with an Any.

parcel = Parcel() & P.label.text.set("a") & P.fragile.value.set(True) & P.version.producer.set(7)
parcel.contents.Pack(RunOptions(timeout_in_ms=5))
for format in "json", "text", "binary":
    print(loads(dumps(parcel, format), Parcel) == parcel)
print("".join(dumps(parcel, "json").split()))"""
    assert extended.python(source).split() == [
        *["True"] * 3,
        '{"contents":{"@type":"type.googleapis.com/tensorflow.RunOptions","timeout_in_ms":"5"},'
        '"fragile":true,"label":{"text":"a"},"version":{"producer":7}}',
    ]


def test_it_costs_a_config_nothing(extended):
    source = """
import sys
from tfconfig_msgs import ConfigProto
for name, module in sorted(sys.modules.items()):
    if name.startswith("tfconfig_msgs"):
        print(name, name == "tfconfig_msgs.pb" or len(open(module.__file__).read()))"""
    loaded = extended.python(source)
    assert loaded == python(source, cwd=ROOT / "src")  # Only `pb.__all__` has grown.
    assert [line.split()[0] for line in loaded.splitlines() if ".pb." in line] == [
        "tfconfig_msgs.pb._descriptors",
        "tfconfig_msgs.pb._top_level",
        "tfconfig_msgs.pb.config_pb2",
    ]


def test_to_tensorflow_finds_its_module(extended, wheel_members, tmp_path):
    for name, contents in wheel_members.items():
        if name.endswith(".py"):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(contents)
    (tmp_path / "tensorflow/__init__.py").write_text("")
    source = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
from tfconfig_msgs import to_tensorflow
from tfconfig_msgs.pb.parcel_pb2 import Parcel
try:
    theirs = to_tensorflow(Parcel(label={{"text": "a"}}))
    from tensorflow.tsl.extra.parcel_pb2 import DESCRIPTOR
    print(theirs.DESCRIPTOR.file is DESCRIPTOR, theirs.label.text)
except TypeError as error:
    print(error)"""
    assert extended.python(source) == "True a\n"
    (tmp_path / "tensorflow/tsl/extra/parcel_pb2.py").unlink()
    assert extended.python(source) == "the installed TensorFlow has no tensorflow.extra.Parcel\n"


def test_with_nothing_new_no_wheel_is_needed(checkout):
    assert "up to date" in checkout.vendor().stdout
    assert "could not download" in checkout.vendor("--refresh").stderr


def test_a_modules_path_for_a_files_name_is_put_right(checkout, wheel_members):
    checkout.use_core_wheel(wheel_members)
    checkout.add_root("tensorflow/tsl/extra/parcel.proto")
    before = contents_of(checkout.root / "protos")
    failed = checkout.vendor()
    assert failed.returncode == 1
    assert failed.stderr.endswith(
        "has no tensorflow/tsl/extra/parcel.proto; did you mean tsl/extra/parcel.proto?\n"
    )
    assert contents_of(checkout.root / "protos") == before
