"""`tfmsgs steps` finds what was planted in a real JAX loop."""

import sys
from pathlib import Path

import pytest

from support import run


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    run(sys.executable, Path(__file__).with_name("profile_training.py"), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def reports(folder, steps_report):
    return steps_report(folder / "logs")


@pytest.mark.parametrize(
    ("name", "part", "cause"),
    [
        ("logs", "compute", "Bound by compute."),
        ("loader", "between", "`planted_loader` takes"),
        ("shapes", "compile", "`train` was compiled in 6 of 6 steps"),
    ],
)
def test_the_account_names_each_planted_cause(folder, steps_report, name, part, cause):
    _, report = steps_report(folder / name)
    assert (report["account"]["bound_by"], cause in report["findings"][0]) == (part, True)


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
