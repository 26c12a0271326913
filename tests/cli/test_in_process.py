"""`support.tfmsgs` shows what a process would: most tests of the command rest on that."""

import logging
import os
import sys
import threading
import warnings

import pytest

from support import DATA, in_new_process, tfmsgs
from tfconfig_msgs import FormatWarning
from tfconfig_msgs.cli import _app

STEP = DATA / "steps/tf2.22-mlp.pb"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["convert", "-", "--set", "device_count[é]=0", "--to", "binary"], 0),
        (["inspect", DATA / "messages/cut-in-data.tfrecord"], 2),
        (["check", "-"], 1),
        (["diff", "-", os.devnull], 1),
        (["steps", STEP], 0),
        (["trace", STEP, "-o", "-"], 0),
        (["memory", DATA / "memory/small/oom_with_log.log"], 0),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else None,
)
def test_a_new_process_gives_the_same(arguments, status, monkeypatch):
    """Only a new process shows that a command loads all that it needs."""
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")
    here, there = (
        run(*arguments, input="intra_op_parallelism_threads: -1")
        for run in (tfmsgs, in_new_process)
    )
    assert (here.returncode, there.returncode) == (status, status)
    assert (here.stdout, here.stderr) == (there.stdout, there.stderr)


@pytest.mark.parametrize(
    "complain",
    [
        lambda: warnings.warn("look", FormatWarning, stacklevel=1),
        lambda: logging.getLogger("library").warning("look"),
        lambda: os.write(2, b"look"),
    ],
    ids=["warning", "log", "descriptor"],
)
def test_a_complaint_reaches_standard_error_each_time(complain, monkeypatch):
    monkeypatch.setattr(_app, "_run_typer", complain)
    assert ["look" in tfmsgs().err for _ in range(2)] == [True, True]


def fail(*_):
    raise KeyError("unexpected")


def fail_in_a_thread():
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()


def fail_in_a_finalizer():
    type("Doomed", (), {"__del__": fail})()


@pytest.mark.parametrize("command", [fail, fail_in_a_thread, fail_in_a_finalizer])
def test_an_unexpected_exception_fails_the_test(command, monkeypatch):
    monkeypatch.setattr(_app, "_run_typer", command)
    with pytest.raises((KeyError, AssertionError), match="unexpected"):
        tfmsgs()


def test_standard_input_is_a_pipe_that_need_not_be_read(monkeypatch):
    monkeypatch.setattr(_app, "_run_typer", lambda: print(sys.stdin.seekable(), end=""))
    assert tfmsgs(input=bytes(2**20)).out == "False"
