"""`tfmsgs steps` finds what was planted in real training runs."""

import sys
from pathlib import Path

import pytest
import tensorflow as tf

from support import run
from tfconfig_msgs import steps

RUNS = "fit", "slow_input", "loop"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    run(sys.executable, Path(__file__).with_name("profile_training.py"), cwd=folder)
    return folder


@pytest.fixture(scope="module")
def reports(folder, steps_report):
    return {name: steps_report(folder / name) for name in (*RUNS, "slow_callback", "retracing")}


def test_the_account_names_each_planted_cause(reports):
    found = {name: report["account"]["bound_by"] for name, (_, report) in reports.items()}
    # Keras 2 closes its marker after all callbacks.
    assert found.pop("slow_callback") == ("between" if hasattr(tf.keras, "ops") else "host")
    assert found == {
        "fit": "compute",
        "loop": "compute",
        "slow_input": "input",
        "retracing": "compile",
    }
    assert "`planted_upload` takes" in reports["slow_callback"][0]
    assert "`planted_decay` was traced in 5 of 5 steps" in reports["retracing"][0]


@pytest.mark.parametrize("name", ["fit", "loop"])
def test_rows_by_layer(folder, name):
    assert steps.summarize(*steps.load(folder / name), by="layer").ops[0].op == "planted"


@pytest.mark.parametrize("name", RUNS)
def test_the_slow_layer_is_named(reports, name):
    printed, report = reports[name]
    assert "/planted/" in report["slowest_nodes"][0]["name"]
    assert "/planted/" in printed


def test_the_slow_input_function_is_named(reports):
    printed, report = reports["slow_input"]
    stage, op = report["waited_for"]
    assert stage.endswith("::Map")
    assert op == "planted_read:EagerPyFunc"
    assert "planted_read" in printed
    assert 0.4 < report["input_wait_us"] / report["span_us"] <= 1


@pytest.mark.parametrize("name", ["fit", "loop"])
def test_quick_input_is_hardly_waited_for(reports, name):
    _, report = reports[name]
    assert 0 < report["input_wait_us"] / report["span_us"] < 0.25


def test_a_loops_steps_are_its_markers(reports):
    _, report = reports["loop"]
    assert [step["name"] for step in report["each_step"]] == [f"train {n}" for n in range(6)]


def test_the_steps_of_fit_are_the_profiled_batches(reports):
    _, report = reports["fit"]
    # `profile_batch` counts from 1, and the markers from 0. Keras 2 marks neither end.
    if hasattr(tf.keras, "ops"):
        expected = [f"Profiled batch {n}" for n in range(9, 15)]
    else:
        expected = [f"train {n}" for n in range(10, 14)]
    assert [step["name"] for step in report["each_step"]] == expected
