"""`tfmsgs steps` finds what was planted in a real JAX loop."""

import sys
from pathlib import Path

import pytest

from support import run


@pytest.fixture(scope="module")
def reports(tmp_path_factory, steps_report):
    folder = tmp_path_factory.mktemp("logs")
    run(sys.executable, Path(__file__).with_name("profile_training.py"), cwd=folder)
    return steps_report(folder / "logs")


def test_the_slow_layer_is_named(reports):
    printed, report = reports
    assert "(planted)" in report["slowest_nodes"][0]["name"]
    assert "planted" in printed


def test_the_steps_are_the_markers_and_hold_the_work(reports):
    _, report = reports
    assert [step["name"] for step in report["each_step"]] == [f"train {n}" for n in range(6)]
    assert report["self_us"]["kernel"] > 0
    assert report["outside_us"] == {}


def test_without_tf_data_nothing_is_waited_for(reports):
    _, report = reports
    assert (report["input_wait_us"], report["waited_for"]) == (0, [])
