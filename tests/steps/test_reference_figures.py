"""Real files give the figures that were measured with TensorFlow's own classes."""

import json
from collections import Counter, defaultdict
from functools import cache

import pytest

from support import DATA
from support.profiles import PROFILES, SHARED_PROFILES
from support.traces import GPU, op, step
from tfconfig_msgs import steps
from tfconfig_msgs.steps._step import event_of

TRUTH = json.loads((PROFILES / "profile-truth.json").read_text())
PUBLIC = [
    "public/gpu-bert-8-devices.xplane.pb.gz",
    "public/gpu-keras-windows.xplane.pb",
    "public/rocm-jax-conv.xplane.pb",
    "public/rocm-jax-gemm.xplane.pb",
    "public/tpu-v6e-jax.xplane.pb.gz",
]
OUR_KIND = {
    "executor": "executor",
    "eager": "eager",
    "kernel": "kernel",
    "tpu_op": "kernel",
    "xla_op": "kernel",
    "copy": "copy",
    "data_stage": "stage",
    "data_op": "input",
}
each_profile = pytest.mark.parametrize("name", [*(n for n in TRUTH if ".xplane" in n), *PUBLIC])


@cache
def steps_and_truth(name):
    if name in TRUTH:
        return steps.load(PROFILES / name), TRUTH[name]
    if not (SHARED_PROFILES / name).exists():
        pytest.skip("the public profiles are not here")
    truth = json.loads((SHARED_PROFILES / "profile-truth.json").read_text())["files"][name]
    return steps.load(SHARED_PROFILES / name), truth


def about(microseconds, events=1):
    """We round each event to nanoseconds, and the reference rounds only the sum."""
    return pytest.approx(microseconds, rel=0, abs=(events + 0.5) / 1000)


def all_events(loaded):
    """With those outside the steps, which only the model has."""
    models = [one._model for one in loaded]
    outside = [
        event_of(m, track, raw) for m in models for track in m.outside for raw in track.events
    ]
    return [*(event for one in loaded for event in one.events()), *outside]


def figures(events):
    return len(events), sum(e.duration_us for e in events), sum(e.self_us for e in events)


@each_profile
def test_steps_and_their_waits(name):
    loaded, truth = steps_and_truth(name)
    if truth["step_source"] == "none":
        assert [one.name for one in loaded] == ["whole profile"]
        assert loaded[0].input_wait_us == about(truth["input_wait_us"], 4)
        return
    assert [one.name for one in loaded] == truth["step_names"]
    assert [one.span_us for one in loaded] == about(truth["step_us"])
    assert [one.input_wait_us for one in loaded] == about(truth["input_wait_per_step_us"])
    summary = steps.summarize(*loaded)
    assert summary.step_spans_us == about(truth["step_us"])
    assert summary.input_wait_us == about(sum(truth["input_wait_per_step_us"]), len(loaded))


@each_profile
def test_kinds_and_ops_of_the_whole_file(name):
    loaded, truth = steps_and_truth(name)
    by_kind = defaultdict(list)
    for event in all_events(loaded):
        by_kind[event.kind].append(event)
    assert sorted(by_kind) == sorted(OUR_KIND[kind] for kind in truth["kinds"])
    for kind, expected in truth["kinds"].items():
        events, count = by_kind[OUR_KIND[kind]], expected["count"]
        assert len(events) == count
        assert figures(events) == about((count, expected["total_us"], expected["self_us"]), count)
        totals = Counter()
        for event in events:
            totals[event.op] += event.duration_us
        assert {op for op, _ in totals.most_common(6)} == {row[0] for row in expected["top"]}
        for op_name, runs, total, own in expected["top"]:
            of_op = [event for event in events if event.op == op_name]
            assert len(of_op) == runs
            assert figures(of_op) == about((runs, total, own), runs)


@each_profile
def test_the_summary_has_each_steps_work_and_tells_the_rest(name):
    loaded, truth = steps_and_truth(name)
    summary = steps.summarize(*loaded)
    # On Windows, the GPU went on after the steps.
    assert ["busy for longer" in one for one in summary.warnings] == [True] * ("windows" in name)
    for kind, expected in truth["kinds"].items():
        ours, count = OUR_KIND[kind], expected["count"]
        per_step = truth["per_step_us"].get(kind, [expected["total_us"]])
        assert [steps.summarize(one).total_us(ours) for one in loaded] == about(per_step, count)
        inside = sum(row.self_us for row in summary.ops if row.kind == ours)
        assert inside + summary.outside_us.get(ours, 0) == about(expected["self_us"], count)


@each_profile
def test_busy_devices_and_memory(name):
    loaded, truth = steps_and_truth(name)
    summary = steps.summarize(*loaded)
    assert summary.in_use_bytes == {
        name.replace("\0PU", "GPU").replace("\0pu", "gpu"): size
        for name, size in truth["max_bytes_allocated"].items()
    }
    # The reference covers the whole file, and the work outside the steps overlaps no other.
    busy = Counter({d: time for d, time in summary.busy_us.items() if d.startswith("/device:")})
    events = all_events(loaded)
    for event in events[sum(row.count for row in summary.ops) :]:
        if event.device.startswith("/device:"):
            busy[event.device] += event.duration_us
    counts = Counter(event.device for event in events)
    assert dict(busy) == {d: about(time, counts[d]) for d, time in truth["device_busy_us"].items()}


@pytest.mark.parametrize("release", ["2.12", "2.22"])
def test_a_slow_input_function_is_named(release):
    loaded, _ = steps_and_truth(f"tf{release}-stall.xplane.pb")
    for summary in steps.summarize(*loaded), *map(steps.summarize, loaded):
        assert summary.waited_for == ["Iterator::Root::Map", "slow_load:PyFunc"]


def assert_nanoseconds(one, truth):
    summary = steps.summarize(one)
    assert len(one.events()) == truth["entries"]
    assert one.span_us == truth["span_ns"] / 1000
    assert summary.total_us("executor") == truth["total_ns"] / 1000
    counts = {row.op: row.count for row in summary.ops}
    assert [[name, counts[name]] for name, _, _ in truth["top"]] == [
        row[:2] for row in truth["top"]
    ]


def test_an_event_file():
    loaded, truth = steps_and_truth("tf2.22-session.tfevents")
    assert [one.name for one in loaded] == ["step0", "step10", "step20"]
    for one, expected in zip(loaded, truth["each_step"], strict=True):
        assert_nanoseconds(one, expected)


@pytest.mark.parametrize("release", ["2.12", "2.22"])
def test_a_message_and_its_timeline(release):
    (message,), truth = steps_and_truth(f"tf{release}-session-step20.pb")
    assert_nanoseconds(message, truth)
    (timeline,), _ = steps_and_truth(f"tf{release}-session-step20.timeline.json")
    summary = steps.summarize(timeline)
    assert (summary.span_us, summary.total_us("executor")) == (truth["span_us"], truth["total_us"])
    assert [[row.op, row.count, row.total_us] for row in summary.ops[:6]] == truth["top"]
    assert Counter((e.node, e.op, e.device) for e in timeline.events()) == Counter(
        (e.node, e.op, e.device) for e in message.events()
    )


@pytest.mark.parametrize("ending", ["pb", "timeline.json"])
def test_a_memset_is_device_work_and_copies_say_their_direction(ending):
    summary = steps.summarize(*steps.load(DATA / f"steps/tf2.22-converted-gpu.{ending}"))
    assert (summary.span_us, summary.busy_us["/device:GPU:0"]) == (805, 747)
    assert summary.total_us("kernel") == 500 + 100 + 20 + 10
    assert {row.op for row in summary.ops if row.kind == "host"} == {"cuStreamSynchronize"}
    copies = {row.op: row.total_us for row in summary.ops if row.kind == "copy"}
    assert copies == {"MemcpyH2D": 20 + 2, "MemcpyD2H": 90, "MemcpyD2D": 5}


def test_a_steps_own_peak_stands_beside_the_allocators_figure():
    def allocating(start, size, in_use):
        records = [{"alloc_micros": start, "alloc_bytes": size}]
        use = {"allocator_name": "bfc", "allocation_records": records}
        return op("a = A()", start, 1, memory=[use | {"allocator_bytes_in_use": in_use}])

    # 94 bytes of weights were there before the step.
    entries = [allocating(10, 12, 106), allocating(20, 8, 114), allocating(30, -20, 94)]
    summary = steps.summarize(step({GPU: entries}))
    assert (summary.peak_bytes, summary.in_use_bytes) == ({"bfc": 20}, {"bfc": 114})
