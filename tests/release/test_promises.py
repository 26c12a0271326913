"""Programs written against a release keep working, and what they stored keeps opening."""

import ast
import inspect
import pickle
import pkgutil
import re
from collections import Counter
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import pytest

import tfconfig_msgs
from release import public_fields, stored, surface
from support import ROOT
from tfconfig_msgs import (
    ConfigProto,
    GPUOptions,
    ThreadPoolOptionProto,
    load,
    records,
    steps,
    tpu,
    xla,
)
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.steps._model import StepModel, Track

RELEASES = sorted(stored.FOLDER.iterdir())
GROWN = {"summary", "profile", "failures", "comparison", "steps of a session", "steps of a profile"}


def test_each_public_name_that_has_gone_is_in_the_changelog():
    promised = set(surface.SNAPSHOT.read_text().splitlines())
    assert len(promised) > 1000
    changelog = (ROOT / "CHANGELOG.md").read_text()
    gone = [
        fact.removeprefix("rule ").split("--json: .")[-1] for fact in promised - surface.facts()
    ]
    assert [name for name in gone if f"`{name}`" not in changelog] == []


def test_every_public_name_has_a_docstring():
    def is_documented(name, value):
        text = value.__doc__ or ""
        # A record gets its signature for a docstring, and a constant has its own in a stub.
        return name.split(".")[-1].isupper() or (
            text and not text.startswith(f"{name.split('.')[-1]}(")
        )

    assert [
        name for name, value in surface.public_objects() if not is_documented(name, value)
    ] == []


def test_every_other_module_is_private_by_name():
    names = (
        m.name.partition(".")[2]
        for m in pkgutil.walk_packages(tfconfig_msgs.__path__, "tfconfig_msgs.", print)
        if "._" not in m.name
    )
    assert {n for n in names if not n.startswith(("pb.", "fields.", "xla.pb."))} == set(
        surface.PARTS
    )


def test_no_written_package_is_a_long_list():
    root = Path(tfconfig_msgs.__file__).parent
    sizes = Counter(path.parent for path in root.rglob("*.py"))
    assert {folder.name for folder, size in sizes.items() if size > 18} <= {"cli", "fields", "pb"}


def test_type_checkers_see_the_names_that_load_lazily():
    tree = ast.parse(Path(tfconfig_msgs.__file__).read_text())
    declared = {
        alias.name
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname == alias.name
    }
    lazy = {
        name for name in dir(tfconfig_msgs) if name[0].islower() or name in tfconfig_msgs.__all__
    }
    messages = {name for name in lazy if hasattr(getattr(tfconfig_msgs, name), "DESCRIPTOR")}
    assert set(tfconfig_msgs.__all__) - messages <= declared <= lazy


@pytest.mark.parametrize(
    "path",
    [p for r in RELEASES for p in sorted(r.glob("config.*"))],
    ids=lambda p: f"{p.parent.name}/{p.name}",
)
def test_stored_files_open(path):
    format = path.name.partition(".as-")[2] or None
    assert load(path, ConfigProto) == load(path, ConfigProto, format) == stored.CONFIG


@pytest.mark.parametrize(
    "path", sorted(stored.FOLDER.glob("*/*.tfrecord*")), ids=lambda p: f"{p.parent.name}/{p.name}"
)
def test_stored_record_files_open(path):
    assert list(records.read(path, Example)) == stored.EXAMPLES


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_stored_pickles_open(release):
    opened, expected = pickle.loads((release / "objects.pickle").read_bytes()), stored.objects()
    # The wording of a finding may improve.
    assert [(f.severity, f.rule) for f in opened.pop("findings")] == [
        ("error", "intra-op-negative")
    ]
    assert len(opened) >= 10
    # A result of today has fields that the release lacked, so those that it showed are compared.
    for name in opened.keys() - GROWN:
        assert opened[name] == expected[name], name
    shown = public_fields.read(release / "objects.fields.json.gz")
    kept = {
        path: value
        for path, value in shown.items()
        if any(f"[{name!r}]" in path for name in GROWN) and ".advice" not in path
    }
    assert len(kept) > 20
    assert kept.items() <= public_fields.public_fields(expected).items()


@pytest.mark.parametrize(
    "path",
    sorted(stored.FOLDER.glob("*/*.fields.json.gz")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_stored_pickles_have_every_field_that_their_release_showed(path):
    shown = public_fields.read(path)
    opened = pickle.loads(
        path.with_name(path.name.replace("fields.json.gz", "pickle")).read_bytes()
    )
    # Also once they are stored again, in today's form.
    for objects in opened, pickle.loads(pickle.dumps(opened)):
        found = public_fields.public_fields(objects)
        assert {name: found.get(name) for name in shown} == shown


def test_stored_lenses_and_graphs_open():
    opened = pickle.loads((stored.FOLDER / "0.1.0/lenses-and-graphs.pickle").read_bytes())
    growing = GPUOptions(allow_growth=True)
    assert opened["lens"].get(growing) is True
    assert GPUOptions() & opened["set"] == growing
    config = opened["updated"](ConfigProto(), opened["set a list"], opened["set a message"])
    assert config == ConfigProto(device_filters=["a"], gpu_options=growing)
    assert (ThreadPoolOptionProto(num_threads=-2) & opened["modify"]).num_threads == 2
    assert (opened["Update"], opened["show"]) == (tfconfig_msgs.Update, tfconfig_msgs.show)
    assert (opened["to_literal"], opened["Client"]) == (xla.to_literal, xla.Client)

    graph = opened["tensor"].node.graph
    tpu.ops.cross_replica_sum(opened["tensor"], graph.constant([[0]]), name="sum")
    assert [node.name for node in graph.to_graph_def().node] == ["x", "Const", "sum"]


def test_new_pickles_name_no_private_module():
    definitions = [
        value
        for _, value in surface.public_objects()
        if inspect.isclass(value) or (inspect.isfunction(value) and "." not in value.__qualname__)
    ]
    graph = tpu.Graph()
    with graph.device("/cpu:0"):
        data = pickle.dumps([definitions, stored.objects(), graph.placeholder("x", 1)])
    modules = set(re.findall(rb"tfconfig_msgs[\w.]*", data))
    assert {b"tfconfig_msgs.steps", b"tfconfig_msgs.memory", b"tfconfig_msgs.tpu"} <= modules
    assert [module for module in modules if b"._" in module] == []

    opened, _, tensor = pickle.loads(data)
    assert opened == definitions
    tensor.node.graph.constant(1)
    assert [node.device for node in tensor.node.graph.to_graph_def().node] == ["/cpu:0", ""]


def test_a_stored_step_of_a_gpu_keeps_its_launches():
    (opened,) = pickle.loads((stored.FOLDER / "0.2.0/gpu-steps.pickle").read_bytes())
    (fresh,) = steps.load(stored.FOLDER / "0.2.0/gpu.xplane.pb")
    # The clock knows its capture by a path, and that release stored no timing.
    assert opened._model == replace(fresh._model, clock=opened._model.clock, timing=None)
    assert [event.kind for event in opened.events()] == ["kernel"]


def test_equality_compares_all_that_a_record_holds():
    classes = [value for _, value in surface.public_objects() if is_dataclass(value)]
    classes += StepModel, Track
    assert len(classes) > 15
    assert [(c, field.name) for c in classes for field in fields(c) if not field.compare] == []


def test_each_result_equals_its_own_pickle():
    results = [stored.objects(), stored.results()]
    assert pickle.loads(pickle.dumps(results)) == results
