"""Profiles written by hand, each with one thing that would give a wrong total."""

import json
import pickle

import pytest

from release import stored
from support.profiles import (
    PROFILES,
    At,
    Reference,
    Unsigned,
    at,
    host,
    line,
    marker,
    plane,
    xspace,
)
from tfconfig_msgs import DecodeError, FormatWarning, steps

WAIT = "IteratorGetNextOp::DoCompute"
OP = at("a:A", 1, 2)


@pytest.fixture
def read(loaded, tmp_path):
    """The steps of a profile with these planes. Its trace must have each of their events."""

    def read(*planes, **fields):
        found = loaded(xspace(*planes, **fields))
        steps.write_trace(tmp_path / "trace.json", *found)
        slices = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
        work = [s for s in slices if s["ph"] == "X" and s["cat"] != "host" and s["args"]["step"]]
        assert len(work) == sum(len(one.events()) for one in found)
        return found

    return read


def rows(found):
    return {(r.kind, r.op): (r.count, r.total_us, r.self_us) for r in steps.summarize(*found).ops}


def nodes(found):
    return [[event.node for event in one.events()] for one in found]


def kernel(name, start, duration, **stats):
    return at(name, start, duration, kernel_details="regs:32", **stats)


def gpu(*events, number=0):
    return plane(f"/device:GPU:{number}", line("Stream #13(Compute)", *events))


def test_an_id_means_nothing_in_another_plane(read):
    found = read(host(OP), gpu(kernel("k0", 1, 3)), gpu(kernel("k1", 1, 5), number=1))
    assert {(e.device, e.op, e.duration_us) for e in found[0].events()} == {
        ("/host:CPU", "A", 2),
        ("/device:GPU:0", "k0", 3),
        ("/device:GPU:1", "k1", 5),
    }


def test_each_line_has_a_time_of_its_own(read):
    early = line("a", marker(0, 9_700_000, 10), timestamp_ns=0)
    late = line("b", at("in:A", 4, 1), at("out:A", 11, 1), timestamp_ns=9_700_000_000)
    (one,) = read(plane("/host:CPU", early, late))
    assert [(e.node, e.start_us) for e in one.events()] == [("in", 4)]


def test_unix_times_keep_their_nanoseconds(read):
    events = line("a", marker(0, 0, 1), at("a:A", 0.001, 0.003), timestamp_ns=1798213409_000000001)
    (event,) = read(plane("/host:CPU", events))[0].events()
    assert (event.start_us, event.duration_us) == (0.001, 0.003)


@pytest.mark.parametrize("kind", [int, Unsigned])
def test_integers_of_either_sign(read, kind):
    launch = at("cuLaunchKernel", 1, 1, correlation_id=7)
    found = read(
        host(marker(kind(3), 0, 5), launch), gpu(kernel("k", 9, 1, correlation_id=kind(7)))
    )
    assert (found[0].name, nodes(found)) == ("train 3", [["k"]])


def test_threads_with_no_name_one_name_or_a_negative_id(read):
    lines = line("", OP, id=-5), line("pool", OP), line("pool", OP)
    found = read(plane("/host:CPU", *lines))
    assert len({event.thread for event in found[0].events()}) == 3
    assert rows(found) == {("executor", "A"): (3, 6, 6)}
    assert steps.summarize(*found).busy_us == {"/host:CPU": 2}


@pytest.mark.parametrize("stream", ["Stream #13(Compute)", "Stream #2(Kernel)", "Stream #7"])
def test_derived_lines_of_a_gpu_are_no_work(read, stream):
    derived = "Steps", "TensorFlow Ops", "TensorFlow Name Scope", "XLA Ops", "XLA Modules"
    lines = [line(name, kernel("d", 0, 900), id=-559038737 + n) for n, name in enumerate(derived)]
    found = read(plane("/device:GPU:0", line(stream, kernel("k", 1, 3)), *lines), gpu(number=1))
    assert rows(found) == {("kernel", "k"): (1, 3, 3)}
    assert steps.summarize(*found).busy_us == {"/device:GPU:0": 3}


def test_a_tpus_work_is_its_xla_ops(read):
    text = "%fusion.3 = f32[8] fusion(%p)"
    again = "XLA Modules", "Async XLA Ops", "XLA TraceMe", "Tensor Core", "_counters_"
    tpu = plane(
        "/device:TPU:0",
        *(line(name, at(text, 1, 4)) for name in ("XLA Ops", *again)),
        common={text: {"hlo_category": "loop fusion", "tf_op": "jit(f)/dense/dot_general:"}},
        short_names={text: "fusion.3"},
    )
    assert [(e.kind, e.node, e.op, e.duration_us) for e in read(tpu)[0].events()] == [
        ("kernel", "jit(f)/dense/dot_general/fusion.3", "loop fusion", 4)
    ]


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (kernel("sgemm", 1, 1, tf_op="d/MatMul:MatMul"), ("kernel", "d/MatMul", "MatMul")),
        (kernel("sgemm", 1, 1, tf_op=Reference("d:MatMul")), ("kernel", "d", "MatMul")),
        (kernel("sgemm", 1, 1, **{"level 0": "d:MatMul"}), ("kernel", "d", "MatMul")),
        (kernel("ns::sgemm", 1, 1), ("kernel", "ns::sgemm", "ns::sgemm")),
        (kernel("k", 1, 1, tf_op="XlaModule:"), ("kernel", "k", "k")),
        (
            kernel("k", 1, 1, tf_op="XlaModule:", hlo_op="fusion.1.2", hlo_module="jit_f"),
            ("kernel", "jit_f/fusion.1.2", "fusion"),
        ),
        (
            At("k", 1, 1, {"kernel_details": "", "hlo_op": "dot.1", "name": "jit(f)/dense"}),
            ("kernel", "jit(f)/dense/dot.1", "dot"),
        ),
        (at("Memset", 1, 1, tf_op="z:ZerosLike"), ("kernel", "z", "Memset")),
        (at("MemcpyH2D", 1, 1, memcpy_details="size:4", tf_op="x:_Send"), ("copy", "x", "MemcpyH2D")),
        (at("Memset", 1, 1, memset_details="num_bytes:4"), ("kernel", "Memset", "Memset")),
    ],
)  # fmt: skip
def test_device_work_and_its_owner(read, event, expected):
    assert [(e.kind, e.node, e.op) for e in read(gpu(event))[0].events()] == [expected]


@pytest.mark.parametrize(
    ("own", "short", "expected"),
    [
        ({"hlo_category": "convolution", "tf_op": "d/conv:Conv"}, "conv.2", ("d/conv/conv.2", "convolution")),
        ({}, "all-reduce.1", ("all-reduce.1", "all-reduce")),
        ({}, "", ("copy.7", "copy")),
    ],
)  # fmt: skip
def test_a_tpus_op_without_stats_on_its_metadata(read, own, short, expected):
    ops = line("XLA Ops", at("copy.7", 1, 4, **own))
    found = read(plane("/device:TPU:0", ops, short_names={"copy.7": short}))
    assert [(e.node, e.op) for e in found[0].events()] == [expected]


def test_a_tpus_loop_gives_up_the_time_of_its_body(read):
    ops = line("XLA Ops", at("while.1", 0, 10), at("dot.1", 1, 3), at("dot.1", 5, 3))
    found = read(
        plane("/device:TPU:0", ops), plane("/device:TPU:1", line("XLA Ops", at("dot.1", 0, 2)))
    )
    assert [(r.device[-1], r.op, r.self_us) for r in steps.summarize(*found).ops] == [
        ("0", "while", 4),
        ("0", "dot", 6),
        ("1", "dot", 2),
    ]


def test_a_trace_labels_device_work(read, tmp_path):
    copy = at("MemcpyD2H", 5, 1, memcpy_details="size:4")
    tpu = plane(
        "/device:TPU:0", line("XLA Ops", at("%d = dot()", 1, 1)), short_names={"%d = dot()": "d"}
    )
    read(gpu(kernel("sgemm", 1, 1, tf_op="d:MatMul"), copy), tpu)
    slices = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    labels = {s["name"]: s["args"]["label"] for s in slices if s.get("cat") in ("kernel", "copy")}
    assert labels == {"MatMul": "sgemm", "MemcpyD2H": "size:4", "d": "%d = dot()"}


def test_stats_on_the_metadata_count_too(read):
    common = {"k": {"kernel_details": "regs:1", "tf_op": "d:MatMul"}}
    found = read(plane("/device:GPU:0", line("Stream #1", at("k", 1, 2)), common=common))
    assert rows(found) == {("kernel", "MatMul"): (1, 2, 2)}


def test_kernels_that_overlap_keep_their_time_and_are_busy_once(read):
    found = read(gpu(kernel("k", 0, 10), kernel("k", 2, 3), kernel("k", 9, 3)))
    assert rows(found) == {("kernel", "k"): (3, 16, 16)}
    assert steps.summarize(*found).busy_us == {"/device:GPU:0": 12}


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (at("dense/MatMul:_MklMatMul", 5, 1), ("executor", "_MklMatMul")),
        (at("__inference_f_59:__inference_f_59", 5, 1), ("executor", "__inference_f_59")),
        (at("EagerExecute", 5, 1, eager_op="Tanh", is_func=0), ("eager", "Tanh")),
        (at("dot.4", 5, 1, hlo_op="dot.4", hlo_module="jit_f"), ("kernel", "dot")),
        (at("Iterator::Root::Map", 5, 1), ("stage", "Map")),
        (at("EagerExecute", 5, 1, eager_op="__inference_f", is_func=1), None),
        (at("EagerExecute: Tanh", 5, 1), None),
        (at("end: dot.4", 5, 1), None),
        (at("ExecutorState::Process", 5, 1, id=1), None),
        (at("ThreadpoolListener::Record", 5, 1), None),
        (at("$file.py:1 f", 5, 1), None),
        (at("host:port", 5, 1), None),
        (at("MemoryAllocation", 5, 0, tf_op="a"), None),
        (at("a:A", 5, 1, correlation_id=1), None),
        (kernel("k", 5, 1, correlation_id=1, tf_op="a:A", hlo_op="dot"), None),
        (at("MemcpyH2D", 5, 1, correlation_id=1, memcpy_details="size:4"), None),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_what_is_work_on_a_host(read, event, expected):
    work = {expected: (1, 1, 1)} if expected else {}
    assert rows(read(host(OP, event))) == {("executor", "A"): (1, 2, 2), **work}


def test_self_time_is_less_the_nearest_work_on_the_same_line(read):
    nested = at("a:A", 0, 10), at("FunctionRun", 1, 8), at("b:B", 2, 6), at("c:C", 2, 1)
    found = read(plane("/host:CPU", line("one", *nested), line("two", at("d:D", 3, 1))))
    assert {op: own for (_, op), (_, _, own) in rows(found).items()} == {
        "A": 4,
        "B": 5,
        "C": 1,
        "D": 1,
    }


def test_events_that_cross_or_touch_do_not_nest(read):
    found = read(host(at("a:A", 0, 10), at("b:B", 5, 10), at("c:C", 11, 2), at("d:D", 15, 1)))
    assert [event.self_us for event in found[0].events()] == [10, 8, 2, 1]


def test_deep_nesting(read):
    found = read(host(*(at("a:A", depth, 2 * (1500 - depth)) for depth in range(1500))))
    assert rows(found) == {("executor", "A"): (1500, 1500 * 1501, 3000)}


def test_an_op_of_the_input_pipeline_is_known_by_its_stage_or_its_run(read):
    def run(id, start, name):
        return at("ExecutorState::Process", start, 5, id=id), at(name, start + 1, 2)

    stage = at("Iterator::Map", 0, 10), at("InstantiatedCapturedFunction::Run", 1, 8, id=-7)
    threads = (
        line("data", *stage, at("inline:A", 2, 1)),
        line("pool", *run(-7, 0, "pooled:A"), *run(8, 5, "model:A")),
    )
    (one,) = read(plane("/host:CPU", *threads))
    kinds = {event.node: event.kind for event in one.events() if event.op == "A"}
    assert kinds == {"inline": "input", "pooled": "input", "model": "executor"}


def call(start, duration):
    return at("f", start, duration, tf_function_call="notTraced")


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([marker(4, 0, 9), call(1, 2), call(20, 2)], [("train 4", 9)]),
        ([marker(0, 0, 9), at("inner", 1, 2, step_num=5)], [("train 0", 9)]),
        ([marker(1, 9, 3), marker(0, 0, 9)], [("train 0", 9), ("train 1", 3)]),
        ([call(0, 9), call(1, 2), call(20, 3)], [("f", 9), ("f", 3)]),
        ([at("Profiled batch 7", 0, 9)], [("Profiled batch 7", 9)]),
        ([at("Profiled batches", 0, 9), at("b:B", 6, 2)], [("whole profile", 7)]),
        ([at("FunctionRun", 0, 9, _r=1)], [("whole profile", 2)]),
    ],
)
def test_markers_else_calls_else_the_whole(read, events, expected):
    assert [(one.name, one.span_us) for one in read(host(*events, OP))] == expected


def test_work_belongs_to_the_step_in_which_it_starts(read):
    work = [at(f"at{time}:A", time, 3) for time in (5, 10, 19, 20, 30, 40)]
    lines = [line("main", marker(0, 10, 10), marker(1, 30, 10)), *(line("", op) for op in work)]
    found = read(plane("/host:CPU", *lines))
    assert nodes(found) == [["at10", "at19"], ["at30"]]
    assert steps.summarize(*found).outside_us == {"executor": 9}


def test_device_work_belongs_to_the_step_of_its_launch(read):
    launches = [at("launch", time, 1, correlation_id=time) for time in (1, 11, 25)]
    kernels = [kernel(f"k{id}", 12 + id, 2, correlation_id=id) for id in (1, 11, 25)]
    found = read(host(marker(0, 0, 10), marker(1, 10, 10), *launches), gpu(*kernels))
    assert nodes(found) == [["k1"], ["k11"]]
    assert steps.summarize(*found).outside_us == {"kernel": 2}


def test_device_work_with_no_launch_goes_by_its_own_start(read):
    found = read(
        host(marker(0, 0, 10), marker(1, 10, 10)), gpu(kernel("k", 12, 1, correlation_id=1))
    )
    assert nodes(found) == [[], ["k"]]


def test_steps_that_overlap_count_work_once(read):
    work = line("pool", *(at(f"at{time}:A", time, 1) for time in (1, 6, 12)))
    found = read(plane("/host:CPU", line("a", marker(0, 0, 20)), line("b", marker(1, 5, 5)), work))
    assert nodes(found) == [["at1", "at12"], ["at6"]]


@pytest.mark.parametrize("start", [0, 10])
def test_a_step_without_length_takes_no_work(read, start):
    events = marker(0, 0, 10), at("a:A", 0, 1), at("b:B", 10, 1)
    found = read(plane("/host:CPU", line("a", *events), line("b", marker(1, start, 0))))
    assert {one.name: len(one.events()) for one in found} == {"train 0": 1, "train 1": 0}
    assert steps.summarize(*found).outside_us == {"executor": 1}


def test_steps_without_ops(read):
    summary = steps.summarize(*read(host(marker(0, 0, 4), marker(1, 5, 6))))
    assert (summary.step_spans_us, summary.ops, summary.busy_us) == ([4, 6], [], {})


@pytest.mark.parametrize("planes", [[host()], [host(at("$file.py:1 f", 0, 1)), gpu()]])
def test_neither_steps_nor_ops(read, planes):
    with pytest.raises(DecodeError, match=r"no op and no step.*profile_batch.*CUPTI failed"):
        read(*planes, errors=["CUPTI failed"])


@pytest.mark.parametrize("name", [WAIT, "IteratorGetNextAsOptionalOp::DoCompute"])
def test_waits_are_a_union_clipped_to_each_step(loaded, name):
    main = line("main", marker(0, 10, 10), marker(1, 30, 10), at("get:IteratorGetNext", 18, 1))
    waits = line("a", at(name, 5, 8), at(name, 19, 13)), line("b", at(name, 11, 4))
    assert [one.input_wait_us for one in loaded(xspace(plane("/host:CPU", main, *waits)))] == [
        5 + 1,
        2,
    ]


@pytest.mark.parametrize(
    ("start", "length", "waited"),
    [(120, 30, 30), (120, 2, 2), (0, 90, 0), (300, 90, 0), (100, 10, 10)],
    ids=["between", "short", "before", "after", "inside"],
)
def test_waiting_between_the_steps_counts(loaded, start, length, waited):
    events = marker(0, 100, 10), marker(1, 200, 10), at(WAIT, start, length)
    found = loaded(xspace(host(*events, at("Iterator::Map", start, length))))
    summary = steps.summarize(*found)
    assert (summary.account.input_us, summary.waited_for) == (
        waited,
        ["Iterator::Map"] * bool(waited),
    )


def test_a_stage_under_a_prefetch_is_no_wait(read):
    main, ahead = line("main", marker(0, 0, 10)), line("data", at("Iterator::Prefetch::Map", 1, 8))
    summary = steps.summarize(*read(plane("/host:CPU", main, ahead)))
    assert (summary.input_wait_us, summary.waited_for) == (0, [])


def test_a_stage_is_the_cause_for_the_step_that_waits_for_it(read):
    # A prefetching thread begins each batch during the step before.
    main = line("main", marker(0, 0, 10), marker(1, 10, 20), marker(2, 30, 20))
    waits = line("pool", at(WAIT, 10, 10), at(WAIT, 30, 10))
    ahead = line(
        "data", at("Iterator::Prefetch::Map", 1, 19), at("Iterator::Prefetch::Zip", 21, 19)
    )
    causes = [
        steps.summarize(one).waited_for for one in read(plane("/host:CPU", main, waits, ahead))
    ]
    assert causes == [[], ["Iterator::Prefetch::Map"], ["Iterator::Prefetch::Zip"]]


@pytest.mark.parametrize(
    ("source", "function", "expected"),
    [
        (1, 80, ["Iterator::Batch::Map", "load:PyFunc"]),
        (1, 10, ["Iterator::Batch::Map"]),
        (80, 10, ["Iterator::Batch::Map::TFRecord"]),
    ],
)
def test_the_cause_is_the_stage_that_took_the_time(read, source, function, expected):
    stages = [at("Iterator::Batch", 0, 100), at("Iterator::Batch::Map", 1, 98)]
    inner = at("Iterator::Batch::Map::TFRecord", 2, source), at("load:PyFunc", 2 + source, function)
    found = read(host(marker(0, 0, 200), at(WAIT, 0, 100), *stages, *inner))
    assert steps.summarize(*found).waited_for == expected


def test_memory_is_the_allocators_total_and_not_its_peak_before_the_profile(read):
    def allocation(time, total):
        stats = {"peak_bytes_in_use": 937, "requested_bytes": 1, "addr": 8, "tf_op": "a"}
        return at(
            "MemoryAllocation", time, 0, **stats, allocator_name="\0PU_0", bytes_allocated=total
        )

    found = read(host(OP, allocation(1, 263), allocation(2, 100)))
    assert steps.summarize(*found).in_use_bytes == {"GPU_0": 263}
    assert rows(found) == {("executor", "A"): (1, 2, 2)}


def test_negative_and_enormous_times(read):
    longest = (2**63 - 1) // 10**6
    early = line("a", at("a:A", -longest, 1), timestamp_ns=-(2**63))
    late = line("b", at("b:B", longest, longest), timestamp_ns=2**63 - 1)
    (one,) = read(plane("/host:CPU", early, late))
    assert [event.duration_us for event in one.events()] == [1, longest]
    assert one.span_us == (2**64 - 1 + 3 * longest * 1000) / 1000


def test_a_negative_duration_counts_as_none(read):
    with pytest.warns(FormatWarning, match="end before they start"):
        assert rows(read(host(OP, at("a:A", 9, -5)))) == {("executor", "A"): (2, 2, 2)}


def test_an_event_without_metadata_is_told(read):
    own = host(OP)
    own.lines[0].events.add(metadata_id=99, offset_ps=1, duration_ps=10**9)
    with pytest.warns(FormatWarning, match="no name"):
        assert rows(read(own)) == {("executor", "A"): (1, 2, 2)}


def test_stats_without_metadata_or_value_do_no_harm(read):
    own = gpu(kernel("k", 1, 2, tf_op=Reference("a:A"), correlation_id=1))
    _, owner, id = own.lines[0].events[0].stats
    owner.ref_value = 99
    id.ClearField("int64_value")
    own.lines[0].events[0].stats.add(metadata_id=98, int64_value=1)
    assert rows(read(own)) == {("kernel", "k"): (1, 2, 2)}


def test_an_event_that_sums_up_runs_is_told(read):
    own = host(at("a:A", 0, 2), at("b:B", 0, 50))
    own.lines[0].events[1].num_occurrences = 3
    with pytest.warns(FormatWarning, match="several runs"):
        assert rows(read(own)) == {("executor", "A"): (1, 2, 2)}


@pytest.mark.parametrize("field", ["errors", "warnings"])
def test_the_profilers_complaints_are_passed_on(read, field):
    with pytest.warns(FormatWarning, match="the profiler says: events were dropped"):
        assert nodes(read(host(OP), **{field: ["events were dropped"]})) == [["a"]]


def test_an_unknown_device_is_told_unless_it_is_empty(read):
    assert nodes(read(host(OP), plane("/device:CUSTOM:0"))) == [["a"]]
    with pytest.warns(FormatWarning, match="CUSTOM:0.*left out"):
        assert nodes(read(host(OP), plane("/device:CUSTOM:0", line("x", OP)))) == [["a"]]


@pytest.mark.parametrize(
    "name", ["tf2.22-stall.xplane.pb", "tf2.22-keras", "tf2.22-session.tfevents"]
)
def test_steps_survive_pickling(name, tmp_path):
    found = steps.load(PROFILES / name)
    data = pickle.dumps(found)
    opened = pickle.loads(data)
    assert b"tfconfig_msgs.steps._" not in data
    assert bytes(PROFILES) not in data
    assert (opened, set(opened)) == (found, set(found))
    assert found[0] != found[1]
    assert repr(steps.summarize(*opened)) == repr(steps.summarize(*found))
    steps.write_trace(tmp_path / "before", *found)
    steps.write_trace(tmp_path / "after", *opened)
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


def test_a_step_of_a_later_release_is_refused():
    restore, (state,) = steps.load(PROFILES / "tf2.22-stall.xplane.pb")[0].__reduce__()
    with pytest.raises(ValueError, match="upgrade to open it"):
        restore(state | {"version": state["version"] + 1})


def test_a_summary_that_the_first_release_stored():
    summary = pickle.loads((stored.FOLDER / "0.1.0/objects.pickle").read_bytes())["summary"]
    row = steps.OpTime("a", "executor", "/cpu:0", 1, 2.0)
    expected = steps.Summary(2.0, [row], {"/cpu:0": 2.0}, {}, [])
    assert (summary, repr(summary), hash(summary.ops[0])) == (expected, repr(expected), hash(row))
    assert summary != steps.Summary(2.0, [], {"/cpu:0": 2.0}, {}, [])
    assert summary.total_us("executor") == 2
    assert repr(pickle.loads(pickle.dumps(summary))) == repr(expected)
