"""Captures with planted causes, and the figures of an independent reference."""

import gc
import itertools
import json
import pickle
import shutil
import weakref
from functools import cache, partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import DATA
from support.profiles import SHARED_PROFILES, at, host, line, marker, plane, xspace
from support.traces import CPU, op, step
from tfconfig_msgs import DecodeError, FormatWarning, steps
from tfconfig_msgs.steps._internal import models_of, report_of
from tfconfig_msgs.steps._intervals import Coverage, covered, merged, union

FOLDER = DATA / "account"
TRUTH = json.loads((FOLDER / "truth.json").read_text())
WAIT = "IteratorGetNextOp::DoCompute"


def with_key(key):
    return pytest.mark.parametrize("name", [name for name in TRUTH if key in TRUTH[name]])


@cache
def capture(name):
    return steps.load(FOLDER / f"{name}.xplane.pb.gz")


def report(found):
    return report_of(list(models_of(found)), "op", 1)


@with_key("account")
def test_the_parts_and_the_planted_cause(name):
    truth, summary = TRUTH[name], steps.summarize(*capture(name))
    assert len(capture(name)) == truth["steps"]
    assert {key: getattr(summary.account, key) for key in truth["account"]} == pytest.approx(
        truth["account"], abs=truth["account"]["wall_us"] / 1000
    )
    assert truth["bound_by"] in (summary.account.bound_by, None)
    compiled = truth.get("compiled")
    assert summary.compiled == ({compiled["name"]: compiled["count"]} if compiled else {})
    if "host_work" in truth:
        assert next(iter(summary.host_work)) == truth["host_work"]
    if "stage" in truth:
        assert summary.waited_for[0].endswith(f"::{truth['stage']}")
    assert 1 <= len(summary.advice) <= 3 and max(map(len, summary.advice)) <= 78


@with_key("layer")
def test_a_layer_has_its_forward_and_backward_work(name):
    rows = steps.summarize(*capture(name), by="layer").ops
    events = [event for one in capture(name) for event in one.events()]
    own = [e for e in events if "/wide/" in e.node or "(wide)" in e.node]
    assert {"gradient_tape" in e.node or "transpose(" in e.node for e in own} == {True, False}
    assert (rows[0].op, rows[0].count) == (TRUTH[name]["layer"], len(own))
    others = {"mean_squared_error", "(no scope)"} if "keras2" in name else {"compile_loss", "adam"}
    assert {"stem", "neck", "head", *others} <= {row.op for row in rows}


@pytest.mark.parametrize(
    ("node", "layer"),
    [
        ("replica_1/gradient_tape/net/a/b/Mul", "a"),
        ("while/body/_1/while/StatefulPartitionedCall/net/a/Mul", "a"),
        ("adam/embedding/Mul", "adam"),  # It has the most time, but no gradients.
        ("net/Cast", "net"),
        ("jit(predict)/a/dot_general/dot.1", "a"),
    ],
)
def test_layers_in_other_names(node, layer):
    stats = step({CPU: [op(f"{node} = A()", 1, 100), op("gradient_tape/net/z/Mul = A()", 200, 1)]})
    assert [row.op for row in steps.summarize(stats, by="layer").ops] == [layer, "z"]


@with_key("work_us")
def test_the_shapes_of_other_devices(name):
    rows = steps.summarize(*capture(name), by="node").ops
    found = {row.op.removeprefix("jit_train_step/"): row.total_us for row in rows}
    assert found == TRUTH[name]["work_us"]


def test_an_asynchronous_op_lasts_until_its_end():
    truth = TRUTH["jax-async-op"]["async_op"]
    row = steps.summarize(*capture("jax-async-op"), by="node").ops[0]
    assert (row.op.rpartition("/")[2], round(row.total_us, 1)) == (truth["name"], truth["total_us"])
    assert row.self_us == row.total_us


@with_key("against")
def test_real_pairs(name):
    truth = TRUTH[name]["against"]
    found = steps.compare(capture(truth["baseline"]), capture(name))
    is_slower = truth["verdict"] == "slower"
    assert (found.verdict, found.gate(0.05)) == (
        ("slower", "fail") if is_slower else ("no clear change", "pass")
    )
    assert found.total_change == pytest.approx(truth["change"], abs=0.002)
    changes = {part: now - before for part, (before, now) in found.parts.items()}
    assert not is_slower or max(changes, key=changes.get) == TRUTH[name]["bound_by"]


def test_each_instant_goes_to_the_first_part_that_holds(loaded):
    main = [marker(0, 0, 100), marker(1, 150, 50), at("f", 5, 25, tf_function_call="traced-nonXla")]
    main += at("tf.function-graph_building", 10, 5), at("EagerKernelExecute", 20, 5)
    main += (
        at("prepare", 60, 70),
        at("augment", 70, 10),
        at("EagerExecute", 135, 10, eager_op="SaveV2"),
    )
    others = (
        line("a", at(WAIT, 15, 15), at(WAIT, 110, 5)),
        line("b", at("a:A", 25, 25), at("b:B", 190, 99)),
    )
    found = loaded(xspace(plane("/host:CPU", line("main", *main), *others)))
    summary = steps.summarize(*found)
    assert summary.account == steps.Account(200, 15, 10 + 5, 20 + 10, 55 + 40, 45)
    assert summary.host_work == {"prepare": 55, "augment": 10, "SaveV2": 10}
    assert (summary.compiled, [one.gap_us for one in found]) == ({"f": 1}, [50, 0])
    assert steps.summarize(found[1]).account == steps.Account(50, 0, 0, 10, 40, 0)
    assert repr(steps.summarize(*pickle.loads(pickle.dumps(found)))) == repr(summary)


def test_a_sessions_account():
    nodes = [op("next = IteratorGetNext()", 10, 60), op("a = A()", 60, 20), op("b = B()", 100, 10)]
    assert steps.summarize(step({CPU: nodes})).account == steps.Account(100, 0, 60, 20, 20, 0)


@pytest.mark.parametrize(
    ("name", "said", "unsaid"),
    [
        ("keras-healthy", ["Bound by compute."], ["stalled", "Also", "callback", "compil"]),
        ("keras-slow-callback", ["callbacks", "cannot name", "Trace("], ["next"]),
        ("keras-slow-callback-first", ["callbacks", "Trace("], ["next", "tf.function"]),
        ("keras-validation", ["`one_step_on_data`", "validation_freq"], ["callbacks"]),
        ("keras-predict", ["Map", "num_parallel_calls"], ["next"]),
        ("tf-periodic-stall", ["6 of 30 steps stalled, in input"], []),
        ("tf-periodic-none", [], ["stalled"]),
        ("tf-checkpoint", ["`SaveV2`", "checkpoints"], ["loader"]),
        (
            "tf212-jit-recompiling",
            ["Cannot tell compute from compilation", "To see it"],
            ["Bound by"],
        ),
        ("tf-jit-recompiling", ["`ragged_step` was compiled in 6 of 6 steps"], ["does not record"]),
        ("jax-recompiling", ["`train_step` was compiled in 5 of 5 steps", "static"], ["tf."]),
        ("jax-async-dispatch", ["asynchronous"], ["stalled"]),
        ("jax-block-between", [], ["asynchronous"]),
        ("built-cuda-graph", ["The GPU sets the pace"], []),
        ("built-intel-gpu", ["cannot be told"], []),
    ],
)
def test_what_the_report_says(name, said, unsaid):
    found = report(capture(name))
    text = " ".join(found.findings + found.advice)
    assert ([words for words in said if words not in text], [w for w in unsaid if w in text]) == (
        [],
        [],
    )


@pytest.mark.parametrize(("delay", "who"), [(15, "The host"), (500, "The GPU")])
def test_who_sets_the_pace(loaded, delay, who):
    kernel = at("k", 1 + delay, 9000, kernel_details="", correlation_id=1)
    planes = (
        host(marker(0, 0, 10), at("launch", 1, 1, correlation_id=1)),
        plane("/device:GPU:0", line("Stream #1", kernel)),
    )
    assert report(loaded(xspace(*planes))).findings[-1].startswith(f"{who} sets the pace")


def test_only_the_first_step_compiles(loaded):
    events = [marker(n, 100 * n, 99 if n == 0 else 1) for n in range(2)]
    events += at("PjitFunction(f)", 0, 99), at("backend_compile", 50, 49)
    (advice,) = steps.summarize(*loaded(xspace(host(*events)))).advice
    assert "profile later ones" in advice


@pytest.mark.parametrize(
    "name", ["gpu-keras-windows.xplane.pb", "gpu-bert-8-devices.xplane.pb.gz", None]
)
def test_the_default_report_fits_a_screen(name, saved, monkeypatch, capsys):
    print_report = pytest.importorskip("tfconfig_msgs.cli._steps_text").print_report
    if name is None:
        kernels = [at(f"{'k' * 200}{n}", n, 1, kernel_details="") for n in range(99)]
        gpus = [plane(f"/device:GPU:{n}", line("Stream #1", *kernels)) for n in range(16)]
        path = saved(xspace(host(*(marker(n, 2 * n, 1) for n in range(50))), *gpus))
    elif not (path := SHARED_PROFILES / "public" / name).exists():
        pytest.skip("the public profiles are not here")
    monkeypatch.setenv("COLUMNS", "80")
    found = report(steps.load(path))
    print_report(found, 15, is_default=True)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) + len(found.warnings) <= 45 and max(map(len, lines)) <= 80


@pytest.mark.parametrize(
    ("name", "category", "event"),
    [("tf-annotations", "annotation", "augment"), ("jax-slow-loader", "Python", "load_batch"), ("tf-retracing", "compilation", "tf.function-graph_building")],
)  # fmt: skip
def test_a_trace_keeps_what_is_no_work(name, category, event, tmp_path):
    steps.write_trace(tmp_path / "trace.json", *capture(name))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    labels = [one["args"]["label"] for one in events if one["name"] == event]
    assert set(labels) == {category} and len(labels) >= TRUTH[name]["steps"] - 1
    assert not any(one["name"] == "train" for one in events)


def test_a_riegeli_capture_is_refused_and_no_older_one_is_read(tmp_path):
    for day, source in (1, "tf-retracing.xplane.pb.gz"), (2, "built-empty.xplane.riegeli"):
        (folder := tmp_path / f"2026_01_0{day}_00_00_00").mkdir()
        shutil.copy(FOLDER / source, folder)
    with pytest.raises(DecodeError, match=r"built-empty\.xplane\.riegeli: .*Riegeli format"):
        steps.load(tmp_path)


@pytest.mark.parametrize("device", ["/device:GPU:0", "/device:TPU:0"])
def test_a_device_line_that_is_not_understood_is_told(loaded, device):
    known = (
        line("XLA Modules", at("m", 0, 1)),
        line("Empty"),
        line("Derived", at("d", 0, 1), id=-559038730),
    )
    loaded(xspace(host(marker(0, 0, 5)), plane(device, *known)))
    with pytest.warns(FormatWarning, match=f"the line `Queue 7` of `{device}` is not understood"):
        loaded(xspace(host(marker(0, 0, 5)), plane(device, line("Queue 7", at("k", 0, 1)))))


_EVENTS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9))).map(sorted)


@given(st.lists(_EVENTS, min_size=1, max_size=3), st.integers(0, 70), st.sampled_from([0, 300]))
def test_intervals_agree_with_sets_of_instants(lists, until, many):
    lists.append([(3 * n, 1) for n in range(many)])
    instants = {n for own in lists for start, length in own for n in range(start, start + length)}
    found = union(*map(merged, lists))
    assert [n for start, end in found for n in range(start, end)] == sorted(instants)
    assert all(before[1] < after[0] for before, after in itertools.pairwise(found))
    assert merged(*(own[::-1] for own in lists)) == found
    early = sum(instant < until for instant in instants)
    assert Coverage(found).until(until) == early
    assert covered(sorted(itertools.chain(*lists)), until) == early


@pytest.mark.parametrize("is_enabled", [True, False])
def test_loading_leaves_the_collector_as_it_was(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(OSError):
            steps.load("absent")
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()


def test_the_programs_objects_are_never_frozen(monkeypatch):
    monkeypatch.delattr(gc, "freeze")
    monkeypatch.delattr(gc, "unfreeze")
    stats = step({CPU: [op(f"a{n} = A()", n, 1) for n in range(40_000)]})
    assert len(steps.summarize(stats, by="node").ops) == 40_000


def keras_step(*events):
    return at("Profiled batch", 0, 1000, step_num=1), *events


@pytest.mark.parametrize(("nodes", "is_eager"), [(0, True), (10, False)])
def test_a_keras_model_that_runs_eagerly_is_told_so(loaded, nodes, is_eager):
    ops = [at("EagerExecute", 10 * n, 1, eager_op="Mul", is_func=0) for n in range(50)]
    ops += [at("a:A", 600 + n, 1) for n in range(nodes)]
    summary = steps.summarize(*loaded(xspace(host(*keras_step(*ops)))))
    assert ("run_eagerly" in summary.advice[0]) == is_eager


@pytest.mark.parametrize(("name", "first"), [("one_step_on_data", "batches"), ("f", "`f`")])
def test_keras_own_step_is_no_callback(loaded, name, first):
    call = at(name, 10, 900, tf_function_call="notTraced-nonXla")
    assert first in steps.summarize(*loaded(xspace(host(*keras_step(call))))).advice[0]


@pytest.mark.parametrize(("stage", "is_advised"), [("Generator", True), ("Map", False)])
def test_a_keras_generator_may_be_a_pydataset(loaded, stage, is_advised):
    wait = at("IteratorGetNextOp::DoCompute", 10, 900), at(f"Iterator::Root::{stage}", 11, 890)
    summary = steps.summarize(*loaded(xspace(host(*keras_step(*wait)))))
    assert ("PyDataset" in summary.advice[0]) == is_advised


def test_a_loop_of_summaries_lets_the_programs_garbage_be_collected(request):
    request.addfinalizer(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(700)  # Python's own.

    class Cycle:
        def __init__(self):
            self.itself = self

    stats, cycles = step({CPU: [op("a = A()", 1, 1)]}), []
    for _ in range(3000):
        cycles.append(weakref.ref(Cycle()))
        steps.summarize(stats)
    assert sum(cycle() is not None for cycle in cycles) < 1500
