"""Where a profile's plain totals would mislead."""

import pytest

from peers.perfetto.built_profiles import COMPUTE, GPU, HOST, event, kernel, launch, plane, write
from tfconfig_msgs import steps
from tfconfig_msgs.steps._internal import models_of, report_as_json, report_of

TWO_STEPS = [event("train", 0, 100, step_num=0), event("train", 100, 100, step_num=1)]


def report(folder, *planes):
    return report_as_json(report_of(list(models_of(steps.load(write(folder, planes)))), "op", 1))


def test_a_host_is_busy_for_no_longer_than_its_steps(tmp_path):
    reading = [event("read:PyFunc", 90, 90), event("read:PyFunc", 190, 90)]
    host = plane(HOST, {"python": TWO_STEPS, "a": reading, "b": [event("m:MatMul", 100, 95)]})
    found = report(tmp_path, host)
    assert (found["devices"][0]["busy_us"], found["warnings"]) == (10 + 100, [])


@pytest.mark.parametrize(("duration", "is_warned"), [(400, True), (150, False)])
def test_a_gpu_can_outlast_its_steps(tmp_path, duration, is_warned):
    host = plane(HOST, {"python": [*TWO_STEPS, launch(1, 110, 2)]})
    found = report(tmp_path, host, plane(GPU, {COMPUTE: [kernel(1, "m", 120, duration)]}))
    assert found["devices"][0]["busy_us"] == duration
    assert any("busy for longer" in warning for warning in found["warnings"]) == is_warned
    assert steps.summarize(*steps.load(tmp_path)).warnings == found["warnings"]


@pytest.mark.parametrize(("later", "is_warned"), [(51, True), (49, False)])
def test_steps_that_did_not_wait_for_their_kernels(tmp_path, later, is_warned):
    ops = [event("dot", 10, 50, hlo_op="dot"), event("dot", 300, later, hlo_op="dot")]
    found = report(tmp_path, plane(HOST, {"python": TWO_STEPS, "xla": ops}))
    assert any("block_until_ready" in warning for warning in found["warnings"]) == is_warned


@pytest.mark.parametrize("is_traced", [True, False])
def test_a_compiled_call_is_a_slow_node_only_without_its_kernels(tmp_path, is_traced):
    ops = [event("__inference_f_5:__inference_f_5", 10, 80), event("dot", 20, 60, hlo_op="dot")]
    found = report(tmp_path, plane(HOST, {"python": TWO_STEPS, "worker": ops[: 1 + is_traced]}))
    names = [node["name"] for node in found["slowest_nodes"]]
    assert names == (["dot"] if is_traced else ["__inference_f_5"])


def test_a_name_that_only_begins_like_the_runtimes_is_work(tmp_path):
    line = [event("FunctionRun", 0, 90), event("FunctionRunner/a:MatMul", 10, 5)]
    found = report(tmp_path, plane(HOST, {"python": line}))
    assert [node["name"] for node in found["slowest_nodes"]] == ["FunctionRunner/a"]
