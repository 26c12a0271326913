"""protos/releases.toml: making it again, extending it, and what the generator makes of it."""

import hashlib
import re
from zipfile import ZipFile

import pytest

from codegen.descriptors import compile_protos, normalized, with_imports
from codegen.project import PROTOS, SchemaError
from codegen.releases import Release, numbers_of, read_table, spans
from support import PINNED_TENSORFLOW
from vendoring import release_table
from vendoring.wheels import Pin

CONFIG = "tensorflow/core/protobuf/config.proto"
TABLE = read_table(PROTOS)
MAJOR, MINOR = numbers_of(PINNED_TENSORFLOW)
NEWEST, NEXT = f"{MAJOR}.{MINOR}", f"{MAJOR}.{MINOR + 1}"


@pytest.fixture(scope="module")
def vendored():
    return with_imports([CONFIG], {file.name: normalized(file) for file in compile_protos(PROTOS)})


def with_knob(files):
    """As a release might have them that adds GPUOptions.knob."""
    copies = [normalized(file) for file in files]
    (options,) = (message for message in copies[-1].message_type if message.name == "GPUOptions")
    options.field.add(name="knob", number=900, type="TYPE_INT32", label="LABEL_OPTIONAL")
    return copies


def modules(files, source="D = pool.AddSerializedFile({!r})".format):
    return {f.name.replace(".proto", "_pb2.py"): source(f.SerializeToString()) for f in files}


def test_the_table_is_as_the_task_writes_it_and_ends_with_the_vendored_schema(vendored):
    assert release_table.render_table(TABLE) == (PROTOS / "releases.toml").read_text()
    assert list(TABLE)[-1] == NEWEST
    assert TABLE[NEWEST].members == release_table.members_of(vendored)


@pytest.mark.parametrize(
    "source",
    [
        "D = pool.AddSerializedFile({!r})".format,
        "D = FileDescriptor(name='a', serialized_pb={!r})".format,
        lambda data: f"D = FileDescriptor(serialized_pb=_b({data.decode('latin-1')!a}))",
    ],
)
def test_a_release_is_read_again_from_the_modules_of_any_protoc(tmp_path, vendored, source):
    with ZipFile(tmp_path / "wheel", "w") as archive:
        for name, text in modules(with_knob(vendored), source).items():
            archive.writestr(name, text)
    pins = []
    table = release_table.reread(TABLE, ["2.0"], lambda pin: pins.append(pin) or tmp_path / "wheel")
    assert [pin.origin for pin in pins] == ["tensorflow 2.0.4"]
    assert [name for name in table if table[name] != TABLE[name]] == ["2.0"]
    assert table["2.0"].members["tensorflow.GPUOptions.knob"] == 900


def test_a_release_that_is_unknown_or_skipped_is_refused(vendored):
    with pytest.raises(SchemaError, match=r"has no release 2\.4\.1; it has 1\.15, 2\.0,"):
        release_table.reread(TABLE, ["2.4.1"], None)
    with pytest.raises(SchemaError, match=f"lacks {NEXT}"):
        release_table.extended(TABLE, Pin(f"{MAJOR}.{MINOR + 2}.0", "3.11", ""), vendored)


def test_spans_follow_numbers():
    def table(*members):
        return {f"2.{minor}": Release({}, each) for minor, each in enumerate(members)}

    renamed = table({"A.x": 1, "A.old": 2}, {"A.y": 1, "A.brief": 3}, {"A.y": 1, "A.new": 4})
    assert spans(renamed) == {
        ("A", 2): ("2.0", "2.0"),
        ("A", 3): ("2.1", "2.1"),
        ("A", 4): ("2.2", None),
    }
    with pytest.raises(SchemaError, match="number 1 of A is dropped and used again"):
        spans(table({"A.x": 1}, {}, {"A.y": 1}))


@pytest.mark.parametrize("text", ["", "[", "[latest]", '["2.4"]\nadded = 1'])
def test_a_slip_in_the_table_is_named(tmp_path, text):
    (tmp_path / "releases.toml").write_text(text)
    with pytest.raises(SchemaError, match=r"^releases\.toml"):
        read_table(tmp_path)


def test_moving_to_a_new_tensorflow_reaches_check_and_help(checkout, vendored):
    files = [normalized(file) for file in compile_protos(PROTOS)]
    library = b"".join(file.SerializeToString() + b"\0" for file in files if "google/" in file.name)
    members = modules(files) | modules(with_knob(vendored))
    checkout.use_core_wheel(members | {"tensorflow/libtensorflow_framework.so.2": library})
    (wheel,) = (checkout.root / "wheels").iterdir()
    wheel = wheel.rename(wheel.with_name(wheel.name.replace(PINNED_TENSORFLOW, f"{NEXT}.0")))
    # The ops count as current, as reading them again would need a real library.
    for name in "wheels.toml", "tpu/ops.pbtxt":
        path = checkout.root / "protos" / name
        path.write_text(path.read_text().replace(PINNED_TENSORFLOW, f"{NEXT}.0"))
    for command in checkout.vendor, checkout.gen:
        done = command()
        assert done.returncode == 0, done.stderr

    text = (checkout.root / "protos/releases.toml").read_text()
    added = text.removeprefix((PROTOS / "releases.toml").read_text())
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() in added
    assert re.findall(r'^"(.*)" = (\d+)$', added, re.MULTILINE) == [("GPUOptions.knob", "900")]
    source = f"""
from tfconfig_msgs import ConfigProto, check
from tfconfig_msgs.fields import config as C
config = ConfigProto(gpu_options=dict(knob=1))
print([[f.rule for f in check(config, tensorflow=r)] for r in ("{NEWEST}", "{NEXT}", None)])
help(C.knob)"""
    shown = checkout.python(source)
    assert shown.startswith("[['field-not-in-release'], [], []]\n")
    assert f"Since TensorFlow {NEXT}." in shown
