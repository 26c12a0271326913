import copy
import json
from dataclasses import FrozenInstanceError
from itertools import permutations

import pytest

from support import DATA, tfmsgs
from support.traces import (
    CPU,
    GPU,
    PUBLIC_GPU_TRACE,
    TRUTH,
    allocating,
    entry,
    gpu_step,
    op,
    real,
    step,
)
from tfconfig_msgs import ConfigProto, RunMetadata, StepStats, dump, load, steps

KERNEL = entry("conv1/Conv2D:Conv2D", 110, 40)
HOUR = 3600 * 10**6


def totals(summary):
    return {
        kind: summary.total_us(kind)
        for kind in ("executor", "kernel", "copy", "host")
        if summary.total_us(kind)
    }


@pytest.mark.parametrize("name", TRUTH)
def test_real_traces_give_tensorflows_nanoseconds(name):
    truth, metadata = TRUTH[name], real(name)
    summary = steps.summarize(metadata)
    assert summary == steps.summarize(metadata.step_stats)
    assert summary.span_us == truth["span_nanos"] / 1000
    assert totals(summary) == {"executor": truth["summed_nanos"] / 1000}
    assert sum(row.count for row in summary.ops) == truth["nodes"]
    for name, nanos, count in truth["top_ops_nanos"]:
        rows = [row for row in summary.ops if row.op == name]
        assert (round(1000 * sum(r.total_us for r in rows)), sum(r.count for r in rows)) == (
            nanos,
            count,
        )
    assert summary.ops[0].op == truth["top_ops_nanos"][0][0]
    assert summary.peak_bytes == {"mklcpu": truth["allocation_records_peak_bytes"]}
    assert summary.warnings == []


@pytest.mark.skipif(not PUBLIC_GPU_TRACE.exists(), reason="TensorFlow's GPU trace is not here")
def test_tensorflows_own_gpu_trace():
    summary = steps.summarize(load(PUBLIC_GPU_TRACE, RunMetadata))
    assert totals(summary) == {"executor": 4549 + 82, "kernel": 404, "copy": 6}
    assert [(row.op, row.count) for row in summary.ops if row.kind == "kernel"] == [("Conv2D", 21)]
    assert "unknown" not in {row.op for row in summary.ops}


@pytest.mark.parametrize("streams", [["7", "all"], ["all", "7"], ["7"], ["all"]])
@pytest.mark.parametrize("gpu", ["/device:GPU:0", "/gpu:0", GPU])
def test_a_kernel_counts_once(gpu, streams):
    launch = {GPU: [op("conv1/Conv2D = Conv2D(x)", 100, 3)]}
    stats = step(launch | {f"{gpu}/stream:{stream}": [KERNEL] for stream in streams})
    assert totals(steps.summarize(stats)) == {"executor": 3, "kernel": 40}


def test_equal_kernels_that_only_stream_all_has_all_count():
    tracks = {"/gpu:0/stream:1": [KERNEL], "/gpu:0/stream:all": [KERNEL] * 4}
    assert totals(steps.summarize(step(tracks))) == {"kernel": 160}


def test_equal_entries_of_a_device_that_is_listed_twice_both_count():
    stats = step({CPU: [op("a = A()", 10, 5)]})
    stats.MergeFrom(copy.deepcopy(stats))
    assert totals(steps.summarize(stats)) == {"executor": 10}


def test_equal_kernels_on_two_streams_or_two_gpus_both_count():
    tracks = {
        "/gpu:0/stream:1": [KERNEL],
        "/gpu:0/stream:2": [KERNEL],
        "/gpu:0/stream:all": [KERNEL] * 3,
    }
    summary = steps.summarize(step(tracks | {"/gpu:1/stream:all": [KERNEL]}))
    assert totals(summary) == {"kernel": 160}
    assert summary.busy_us == {"/gpu:0": 40, "/gpu:1": 40}


@pytest.mark.parametrize(
    ("stream", "name"),
    [
        ("stream:7", "x:MEMCPYHtoD"),
        ("stream:7", "MEMCPYDtoHAsync"),
        ("stream:7", "edge_1"),
        ("stream:9<MemcpyH2D>", "x:Recv"),
    ],
)
def test_a_copy_counts_once_under_its_own_kind(stream, name):
    copied = entry(name, 100, 6)
    tracks = {"/gpu:0/memcpy": [copied], "/gpu:0/stream:all": [KERNEL], "/gpu:0/stream:7": [KERNEL]}
    tracks.setdefault(f"/gpu:0/{stream}", []).append(copied)
    assert totals(steps.summarize(step(tracks))) == {"kernel": 40, "copy": 6}


def test_host_tracks():
    tracks = {name: [entry("wait", 1, 2, "ThreadId 5")] for name in ("/host:CPU", "/gpu:0/sync")}
    assert totals(steps.summarize(step(tracks))) == {"host": 4}


def test_a_stream_without_a_number_is_device_work():
    summary = steps.summarize(step({"/gpu:0/stream:": [entry("Memset", 1, 2)]}))
    assert (totals(summary), summary.busy_us) == ({"kernel": 2}, {"/gpu:0": 2})


@pytest.mark.parametrize(
    ("device", "name", "label", "expected"),
    [
        ("/gpu:0/stream:1", "conv1/Conv2D:Conv2D", "", "Conv2D"),
        ("/gpu:0/stream:1", "void ns::k<int>()", "", "void ns::k<int>()"),
        ("/gpu:0/stream:1", "ns::k", "ns::k regs:1", "ns::k"),
        ("/gpu:0/stream:1", "conv", "conv:Conv2D regs:18 shm:0", "Conv2D"),
        ("/gpu:0/stream:1", "sgemm", "sgemm@@dense/MatMul:MatMul#id=1#", "MatMul"),
        ("/gpu:0/stream:1", "unknown", "sgemm regs:18", "sgemm"),
        ("/gpu:0/stream:1", "n:Conv2D:MEMCPYHtoD", "", "MEMCPYHtoD"),
        (CPU, "b", "[cpu 0.2MB 0.2MB] [gpu 1.0MB] b = _MklMatMul(a/_1, a/_1)", "_MklMatMul"),
        (CPU, "s", "s = _Send(edge_1_a @/job:w/task:1/cpu:0)", "_Send"),
        (CPU, "RecvTensor", "[1.0KB] [2.0Mb/s] edge_1_a from /job:a to /job:b", "RecvTensor"),
        (CPU, "a = b(", "a = b( = Add(x)", "Add"),
    ],
)
def test_op_names(device, name, label, expected):
    assert steps.summarize(step({device: [entry(name, 1, 1, label)]})).ops[0].op == expected


def test_clocks_that_disagree():
    stats = step(
        {CPU: [op("a = A()", 1_700_000_000_000_000, 20)], "/gpu:0/stream:1": [entry("k:K", 50, 5)]}
    )
    summary = steps.summarize(stats)
    assert summary.span_us == 20
    assert summary.warnings[0].startswith("the clocks disagree")


@pytest.mark.parametrize(("gap", "span", "warnings"), [(HOUR, HOUR + 25, 0), (HOUR + 1, 20, 1)])
def test_clocks_disagree_only_beyond_an_hour(gap, span, warnings):
    summary = steps.summarize(step({CPU: [op("a = A()", 10, 20), op("b = A()", 30 + gap, 5)]}))
    assert (summary.span_us, len(summary.warnings)) == (span, warnings)


def test_a_kind_may_be_read_from_a_file():
    assert steps.summarize(gpu_step()).total_us(b"kernel".decode()) == 40


def test_negative_durations_are_told():
    summary = steps.summarize(step({CPU: [op("a = A()", 10, -5), op("b = A()", 10, 2)]}))
    assert (summary.total_us("executor"), len(summary.warnings)) == (2, 1)
    assert summary.ops == [steps.OpTime("A", "executor", CPU, 2, 2, 2, 1, 2)]


def test_overlaps_count_once_and_spans_add_up():
    first = step({CPU: [op("b = A()", 105, 10), op("a = A()", 100, 10), op("c = A()", 130, 10)]})
    summary = steps.summarize(first, step({CPU: [op("a = A()", 9_000_000, 1)]}), StepStats())
    assert (summary.span_us, summary.busy_us, summary.ops[0].count) == (41, {CPU: 26}, 4)
    assert summary.warnings == ["step 3: it has no entries"]


@pytest.mark.parametrize("peaks", list(permutations([30, 50, 70])))
def test_the_peak_of_several_steps_is_the_largest(peaks):
    # Each step leaves 20 bytes allocated, which the next does not start from.
    stats = [step({CPU: [allocating((10, peak), (11, 20 - peak))]}) for peak in peaks]
    assert steps.summarize(*stats).peak_bytes == {"cpu": 70}


def test_devices_of_one_task_share_an_allocator():
    tracks = {CPU: [allocating((10, 100), (13, -100))], GPU: [allocating((11, 30), (12, -30))]}
    assert steps.summarize(step(tracks)).peak_bytes == {"cpu": 130}


def test_each_task_has_allocators_of_its_own():
    first, second = "/job:worker/replica:0/task:0", "/job:worker/replica:0/task:1"
    tracks = {
        f"{second}/device:CPU:0": [allocating((11, 30))],
        f"{first}/device:CPU:0": [allocating((10, 100))],
        f"{first}/device:CPU:1": [allocating((12, 5))],
    }
    peaks = steps.summarize(step(tracks)).peak_bytes
    assert list(peaks.items()) == [(f"{first} cpu", 105), (f"{second} cpu", 30)]


def test_a_comparison_sets_the_mean_beside_the_earlier_time(tmp_path):
    durations = {"old.pb": 3, "first.pb": 6, "second.pb": 9}
    for name, duration in durations.items():
        dump(step({CPU: [op("a = A()", 10, duration), op("same = B()", 30, 2)]}), tmp_path / name)
    done = tfmsgs("steps", "first.pb", "second.pb", "--against", "old.pb", "--json", cwd=tmp_path)
    (change,) = json.loads(done.out)["against"]["changes"]
    assert (change["before_us"], change["after_us"], change["change_us"]) == (3, 7.5, 4.5)


def test_the_input_is_not_changed(tmp_path):
    stats = gpu_step()
    before = copy.deepcopy(stats)
    steps.write_trace(tmp_path / "trace.json", stats)
    with pytest.raises(FrozenInstanceError):
        steps.summarize(stats).span_us = 0
    with pytest.raises(FrozenInstanceError):
        steps.summarize(stats).ops[0].count = 0
    assert stats.SerializeToString() == before.SerializeToString()


def test_misuse(tmp_path):
    with pytest.raises(ValueError, match="FULL_TRACE"):
        steps.summarize(RunMetadata())
    with pytest.raises(ValueError, match="FULL_TRACE"):
        steps.write_trace(tmp_path / "trace.json", step({CPU: []}))
    with pytest.raises(TypeError, match="StepStats or RunMetadata"):
        steps.summarize(ConfigProto())
    with pytest.raises(ValueError, match="the kinds are"):
        steps.summarize(gpu_step()).total_us("kernels")
    assert not list(tmp_path.iterdir())


def test_events_make_a_data_frame():
    pandas = pytest.importorskip("pandas")
    (loaded,) = steps.load(DATA / "steps/tf2.22-mlp.pb")
    frame = pandas.DataFrame(loaded.events())
    assert list(frame) == [
        "node",
        "op",
        "kind",
        "device",
        "thread",
        "start_us",
        "duration_us",
        "self_us",
    ]
    assert len(frame) == 37
