import pytest

from support.traces import CPU, GPU, entry, op, run, step
from tfconfig_msgs import steps


def self_times(stats):
    return {row.op: row.self_us for row in steps.summarize(stats, by="node").ops}


def test_a_call_that_is_not_inlined_counts_once():
    summary = steps.summarize(*run("not-inlined.pb"))
    call, matmul, *_ = summary.ops
    assert (call.op, matmul.op) == ("PartitionedCall", "_MklMatMul")
    assert matmul.self_us / sum(row.self_us for row in summary.ops) == pytest.approx(
        0.97, abs=0.005
    )
    assert call.self_us < 0.02 * call.total_us


@pytest.mark.parametrize(
    ("call", "own"),
    [("PartitionedCall", 50), ("StatelessWhile", 50), ("__inference_f_7", 50), ("MatMul", 100)],
)
def test_only_a_call_gives_up_the_time_of_what_runs_beside_it(call, own):
    inside = [op("a = A()", 20, 30), op("b = B()", 40, 30)]  # Together from 20 to 70.
    stats = step({CPU: [op(f"f = {call}()", 10, 100), inside[0]], GPU: inside[1:]})
    assert self_times(stats) == {"f": own, "a": 30, "b": 30}


def test_a_node_that_outlasts_a_call_is_not_its_own():
    stats = step({CPU: [op("f = PartitionedCall()", 10, 100), op("a = A()", 5, 200)]})
    assert self_times(stats) == {"f": 100, "a": 200}


def test_calls_within_calls():
    calls = [
        op("f = While()", 10, 100),
        op("g = If()", 20, 50),
        op("h = PartitionedCall()", 30, 20),
    ]
    stats = step({CPU: [*calls, op("a = A()", 35, 5), op("b = B()", 80, 7)]})
    assert self_times(stats) == {"f": 43, "g": 30, "h": 15, "a": 5, "b": 7}


def test_host_events_nest_on_their_own_thread_only():
    events = [("outer", 1, 9, 5), ("inner", 2, 2, 5), ("other", 5, 3, 6)]
    stats = step({"/host:CPU": [entry(*event, thread_id=id) for *event, id in events]})
    assert self_times(stats) == {"outer": 7, "inner": 2, "other": 3}


def test_median_and_maximum_show_one_outlier():
    top = steps.summarize(*run("lstm-train.pb.gz"), by="node").ops[0]
    assert (top.op_type, round(top.median_us, 1), round(top.max_us)) == ("Const", 0.8, 12_221)
