import gzip
import json
from collections import defaultdict
from itertools import pairwise

import pytest

from support import HOSTILE
from support.traces import CPU, GPU, TRUTH, allocating, entry, gpu_step, op, real, step
from tfconfig_msgs import FormatWarning, steps


class Trace:
    def __init__(self, path, *stats):
        steps.write_trace(path, *stats)
        self.events = json.loads(path.read_text())["traceEvents"]
        self.slices = self.phase("X")
        self.lanes = defaultdict(list)
        for event in sorted(self.slices, key=lambda e: e["ts"]):
            event["start"], event["end"] = (
                round(event["ts"] * 1000),
                round((event["ts"] + event["dur"]) * 1000),
            )
            self.lanes[event["pid"], event["tid"]].append(event)

    def phase(self, phase):
        return [event for event in self.events if event["ph"] == phase]

    def names(self, kind):
        return [event["args"]["name"] for event in self.phase("M") if event["name"] == kind]

    def slice_at(self, flow):
        time = round(flow["ts"] * 1000)
        (found,) = (
            s
            for s in self.lanes[flow["pid"], flow["tid"]]
            if s["start"] <= time < max(s["end"], s["start"] + 1)
        )
        return found

    def arrows(self):
        ends = {event["id"]: event for event in self.phase("f")}
        return [
            (self.slice_at(event), self.slice_at(ends[event["id"]])) for event in self.phase("s")
        ]

    def iteration(self, event):
        node = event["args"]["name"]
        return node, sum(s["args"]["name"] == node and s["ts"] < event["ts"] for s in self.slices)

    def joined(self):
        return {
            (*self.iteration(source), *self.iteration(target)) for source, target in self.arrows()
        }


@pytest.fixture
def trace(tmp_path):
    return lambda *stats: Trace(tmp_path / "trace.json", *stats)


@pytest.mark.parametrize("name", TRUTH)
def test_real_traces(trace, name):
    truth, written = TRUTH[name], trace(real(name))
    assert len(written.slices) == truth["nodes"]
    assert sum(s["end"] - s["start"] for s in written.slices) == truth["summed_nanos"]
    assert max(s["end"] for s in written.slices) == truth["span_nanos"]
    assert all(a["end"] <= b["start"] for lane in written.lanes.values() for a, b in pairwise(lane))
    assert len(written.arrows()) >= truth["timeline"]["events"]["s"]
    assert all(source["end"] <= target["start"] for source, target in written.arrows())
    assert (
        max(e["args"]["bytes"] for e in written.phase("C"))
        == truth["allocation_records_peak_bytes"]
    )
    assert written.names("process_name") == [*sorted(truth["devices"]), "Memory"]


@pytest.mark.parametrize("name", ["tf2.12-while.pb", "tf2.22-while.pb"])
def test_arrows_follow_a_real_loop_of_five_iterations(trace, name):
    joined = trace(real(name)).joined()

    def pairs(source, target):
        return sorted((i, j) for a, i, b, j in joined if source in a and target in b)

    each = [(i, i) for i in range(5)]
    assert pairs("x_switch", "body/_1/MatMul") == pairs("ReadVariableOp", "body/_1/MatMul") == each
    assert pairs("body/_1/MatMul", "Tanh") == each
    assert pairs("enter", "ReadVariableOp") == [(0, i) for i in range(5)]
    assert pairs("x_switch", "exit") == [(5, 0)]
    assert set(pairs("next_iteration", "merge")) == {(i, i + 1) for i in range(5)}


def test_a_producer_that_runs_ahead_feeds_its_own_iteration(trace):
    entries = [op("i = Add()", t, 1) for t in (10, 12, 14)] + [
        op("b = Body(i)", t, 1) for t in (20, 22, 24)
    ]
    assert trace(step({CPU: entries})).joined() == {("i", n, "b", n) for n in range(3)}


@pytest.mark.parametrize(
    ("starts", "categories"),
    [((11, 21, 31), ["data"] * 3), ((11, 31, 33), ["data", "guess", "guess"])],
)
def test_an_arrow_is_a_guess_where_several_outputs_were_waiting(trace, starts, categories):
    entries = [op("i = Add()", t, 1) for t in (10, 20, 30)] + [
        op("b = Body(i)", t, 1) for t in starts
    ]
    assert [event["cat"] for event in trace(step({CPU: entries})).phase("s")] == categories


def test_a_merge_whose_first_input_has_no_entry_is_fed_one_iteration_later(trace):
    merges = [op("m = Merge(enter, next)", t, 1) for t in (10, 20, 30)]
    written = trace(step({CPU: merges + [op("next = NextIteration()", t, 1) for t in (15, 25)]}))
    assert written.joined() == {("next", 0, "m", 1), ("next", 1, "m", 2)}
    assert [event["cat"] for event in written.phase("s")] == ["data", "data"]


@pytest.mark.parametrize("device", [CPU, GPU])
@pytest.mark.parametrize(("start", "arrows"), [(14, 0), (15, 1), (16, 1)])
def test_an_arrow_needs_its_producer_to_have_ended(trace, device, start, arrows):
    tracks = {CPU: [op("a = A()", 10, 5)]}
    tracks.setdefault(device, []).append(op("b = B(a)", start, 1))
    assert len(trace(step(tracks)).arrows()) == arrows


def test_no_arrow_leaves_a_repeated_switch_whose_side_is_unknown(trace):
    switches = [op("s = Switch()", t, 1, output=[{"slot": slot}]) for t, slot in ((10, 1), (12, 0))]
    assert trace(step({CPU: switches, GPU: [op("t = A(s/_3)", 20, 1)]})).joined() == set()


def test_slots_control_inputs_and_other_devices(trace):
    stats = step(
        {
            CPU: [op("s = Switch()", 10, 1, output=[{"slot": 1}]), op("late = A()", 11, 50)],
            GPU: [
                op("t = A(s:1, ^s)", 20, 1),
                op("f = A(s)", 20, 1),
                op("r = A(s/_3, late)", 22, 1),
            ],
        }
    )
    written = trace(stats)
    assert written.joined() == {("s", 0, "t", 0), ("s", 0, "r", 0)}
    assert sorted(event["cat"] for event in written.phase("s")) == ["control", "data", "data"]


def test_slices_have_inputs_and_shapes(trace):
    (relu,) = (s for s in trace(real("tf2.22-mlp.pb")).slices if s["args"]["name"] == "Relu")
    assert relu["args"]["outputs"] == "0: DT_FLOAT[64,200]"
    assert relu["args"]["inputs"].startswith("_arg_x_0_0, ")


def test_gpu_tracks_and_thread_names(trace):
    written = trace(gpu_step())
    assert sorted(s["cat"] for s in written.slices) == [
        "copy",
        *["executor"] * 2,
        *["host"] * 3,
        "kernel",
    ]
    assert {
        "stream:7 kernels",
        "stream:7 copies",
        "tf_Compute",
        "tf_Compute (lane 2)",
        "thread 6",
    } <= set(written.names("thread_name"))
    assert HOSTILE in [s["name"] for s in written.slices]


@pytest.mark.parametrize(
    ("names", "lanes"),
    [
        ({}, ["ops (lane 1)", "ops (lane 2)"]),
        ({5: "main"}, ["main", "thread 6"]),
        ({5: "worker", 6: "worker"}, ["worker/5", "worker/6"]),
    ],
)
def test_the_executors_threads_count_only_where_it_names_some(trace, names, lanes):
    stats = step({CPU: [op("a = A()", 10, 5, thread_id=5), op("b = A()", 12, 5, thread_id=6)]})
    stats.dev_stats[0].thread_names.update(names)
    written = trace(stats)
    assert written.names("thread_name") == lanes
    assert len(written.lanes) == 2


def test_a_counter_follows_its_records_and_stays_inside_its_step(trace):
    stats = step({CPU: [allocating((9, 1), (12, 10), (14, -1), (99, -10), start=10, duration=5)]})
    written = trace(stats, stats)
    first, second = (event["ts"] for event in written.slices)
    assert (first, second) == (0, pytest.approx(5, abs=0.01))
    assert [(event["ts"], event["args"]["bytes"]) for event in written.phase("C")] == [
        (pytest.approx(start + time), live)
        for start in (first, second)
        for time, live in [(0, 1), (2, 11), (4, 10), (5, 0)]
    ]


def test_each_task_has_counters_of_its_own(trace):
    tasks = {"/job:ps/task:0": 100, "/job:ps/task:1": 30}
    stats = step({f"{task}/cpu:0": [allocating((10, size))] for task, size in tasks.items()})
    counters = {event["name"]: event["args"]["bytes"] for event in trace(stats).phase("C")}
    assert counters == {"/job:ps/task:0 cpu": 100, "/job:ps/task:1 cpu": 30}


def test_back_to_back_entries_share_a_lane(trace):
    assert len(trace(step({CPU: [op("a = A()", 10, 5), op("b = A()", 15, 5)]})).lanes) == 1


def test_one_track_for_each_device_across_steps(trace):
    a, b = [op("a = A()", 10, 5)], [op("b = B()", 10, 5)]
    written = trace(step({CPU: a, GPU: b}), step({GPU: b, CPU: a}))
    assert written.names("process_name") == [CPU, GPU]
    assert [[(s["name"], s["args"]["step"]) for s in lane] for lane in written.lanes.values()] == [
        [("A", 1), ("A", 2)],
        [("B", 1), ("B", 2)],
    ]


def test_clocks_that_disagree(trace):
    stats = step({CPU: [op("a = A()", 17 * 10**14, 20)], "/gpu:0/stream:1": [entry("k:K", 50, 5)]})
    with pytest.warns(FormatWarning, match="clocks"):
        assert [s["ts"] for s in trace(stats).slices] == [0, 0]


def test_gzip(trace, tmp_path):
    steps.write_trace(tmp_path / "trace.json.gz", gpu_step())
    trace(gpu_step())
    assert (
        gzip.decompress((tmp_path / "trace.json.gz").read_bytes())
        == (tmp_path / "trace.json").read_bytes()
    )
