"""Captures with planted causes whose sentences are easy to get wrong, each with a near miss."""

from functools import cache

import pytest

from support import DATA
from support.profiles import at, host, line, marker, plane, xspace
from support.traces import CPU, op, step
from tfconfig_msgs import steps
from tfconfig_msgs.steps._internal import comparison_report, models_of, report_of

FOLDER = DATA / "verdicts"
WAIT = "IteratorGetNextOp::DoCompute"


@cache
def capture(name):
    if name.startswith("session"):
        return steps.load(FOLDER / name)
    return steps.load(DATA / f"{name}.xplane.pb.gz" if "/" in name else FOLDER / f"{name}.pb.gz")


def notes(old, new):
    sides = (list(models_of(side)) for side in (old, new))
    return " ".join(comparison_report(*sides, "op", 1, []).notes)


@pytest.mark.parametrize(
    ("new", "old", "total"),
    [("stall-every-tenth", "steady-1", 0.743), ("one-stall-*", "steady-*", 0.695), ("fit-slow-checkpoints", "fit", 1.001)],
)  # fmt: skip
def test_a_higher_total_neither_passes_nor_is_faster(new, old, total):
    found = steps.compare(capture(old), capture(new))
    assert found.total_change == pytest.approx(total, abs=0.001)
    assert found.gate(0.05) != "pass" and found.verdict != "faster"
    assert found.gate(2) == "pass"


def test_steady_runs_pass():
    assert steps.compare(capture("steady-[12]"), capture("steady-[34]")).gate(0.05) == "pass"


@pytest.mark.parametrize(
    ("new", "old", "reason"),
    [("two-calls", "one-call", "`model`, `pre` now"), ("four-batches-a-step", "one-batch-a-step", "was 1, and is now 4")],
)  # fmt: skip
def test_steps_that_are_not_the_same_thing(new, old, reason):
    found = steps.compare(capture(old), capture(new))
    assert (found.gate(0.05), found.gate(9)) == ("cannot tell", "cannot tell")
    assert {found.verdict, *(row.verdict for row in found.rows)} == {"no clear change"}
    said = notes(capture(old), capture(new))
    assert reason in said and "step_num" in said
    half = len(capture(new)) // 2
    assert "same thing" not in notes(capture(new)[:half], capture(new)[half:])


@pytest.mark.parametrize(
    ("names", "stats", "outcome"),
    [
        (("f_12", "f_345"), {"tf_function_call": "notTraced"}, "pass"),
        (("f", "g"), {"tf_function_call": "notTraced"}, "cannot tell"),
        (("f", "g"), {"_r": 1}, "pass"),
    ],
)
def test_only_the_names_of_calls_must_agree(loaded, names, stats, outcome):
    sides = (xspace(host(*(at(name, 10 * n, 9, **stats) for n in range(9)))) for name in names)
    assert steps.compare(*map(loaded, sides, "ab")).gate(0.05) == outcome


def test_a_sessions_runs_that_start_further_apart():
    old, new = capture("session"), capture("session-slow-feed")
    assert steps.compare(old, new).gate(0.2) == "cannot tell"
    assert "further apart" in notes(old, new)
    assert (steps.compare(old, new).gate(3), steps.compare(new, old).gate(0.2)) == ("pass", "pass")


@pytest.mark.parametrize(
    ("name", "bound_by", "said", "unsaid"),
    [
        ("fit", "compute", ["group the rows"], ["smaller", "precision", "Also", "pipeline"]),
        ("fit-generator", "input", ["Generator", "busy for 100%"], ["layer"]),
        ("account/tf-background-pipeline", "host", [], ["pipeline"]),
        ("fit-numpy-function", "host", ["`PyFunc` takes"], ["layer", "callbacks"]),
        ("jax-callback", "host", ["`pure_callback` takes"], ["layer"]),
        ("loop-saving", "host", ["`SaveV2` takes", "checkpoints"], ["layer"]),
        ("fit-two-causes", "input", ["Map", "Also 39% by the host", "callbacks"], []),
        ("account/keras-predict", "input", ["Map"], ["Also", "predict_on_batch"]),
        ("predict-per-request", "between", ["predict_on_batch"], ["callbacks"]),
        ("jax-loader", "host", ["`load_batch`"], ["jax.jit", "batches"]),
        ("new-model-each-step", "compile", ["build the model once", "Pad"], []),
        ("account/tf-jit-recompiling", "compile", ["Pad"], ["model once"]),
    ],
)
def test_the_cause_and_the_advice(name, bound_by, said, unsaid):
    found = report_of(list(models_of(capture(name))), "op", 1)
    text = " ".join(found.findings + found.advice)
    assert found.account.bound_by == bound_by
    assert [words for words in said if words not in text] == []
    assert [words for words in unsaid if words in text] == []
    assert len(found.advice) <= 3 and max(map(len, found.advice)) <= 78


@pytest.mark.parametrize(("busy", "wait", "part"), [(85, 10, "input"), (84, 10, "compute"), (99, 1, "compute")])  # fmt: skip
def test_a_busy_pipeline_bounds_a_program_that_waits(loaded, busy, wait, part):
    main = line("main", marker(0, 0, 100), at(WAIT, 0, wait), at("a:A", wait, 100 - wait))
    feeder = line("feeder", at("Iterator::Root::Prefetch::Map", 0, busy))
    account = steps.summarize(*loaded(xspace(plane("/host:CPU", main, feeder)))).account
    assert (account.bound_by, account.input_us, account.compute_us) == (part, wait, 100 - wait)


@pytest.mark.parametrize(("name", "compute"), [("PyFunc", 30), ("SaveV2", 30), ("Mul", 100)])
def test_a_host_op_inside_a_call_and_beside_another_op(loaded, name, compute):
    threads = (
        line("main", marker(0, 0, 100), at("call:StatefulPartitionedCall", 0, 100)),
        line("a", at(f"slow:{name}", 0, 90)),
        line("b", at("product:MatMul", 70, 30)),
    )
    nodes = "call = StatefulPartitionedCall()", f"slow = {name}()", "product = MatMul()"
    traced = step({CPU: list(map(op, nodes, (1, 1, 71), (100, 90, 30)))})
    for run in loaded(xspace(plane("/host:CPU", *threads))), [traced]:
        summary = steps.summarize(*run)
        assert (summary.account.compute_us, summary.account.host_us) == (compute, 100 - compute)
        assert summary.host_work == ({name: 70} if compute < 100 else {})


def test_validation_is_between_the_training_steps():
    found = capture("fit-validation")
    assert len(found) == 15
    assert all(any("gradient" in event.node for event in one.events()) for one in found)
    assert len(capture("predict-per-request")) == 10


@pytest.mark.parametrize(("other", "count"), [("test", 3), ("eval_step", 3), ("latest", 6)])
def test_marked_steps_of_validation(loaded, other, count):
    events = [at(name, 10 * n, 9, step_num=n) for n, name in enumerate(["train", other] * 3)]
    assert len(loaded(xspace(host(*events)))) == count
