"""Streams that are closed or full, and signals: each gives its status, and leaves nothing."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import DATA, in_new_process, in_shell, not_on_windows, python

SET = "convert --set placement_period=1"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("line", "status", "error"),
    [
        (f"{SET} >&-", 2, "error: standard output is closed\n"),
        ("--help >&-", 2, "error: standard output is closed\n"),
        (f"{SET} -o /dev/stdout --to hex >&-", 2, "error: /dev/stdout is closed\n"),
        ("check - <&-", 2, "error: standard input is closed\n"),
        ("memory - <&-", 2, "error: standard input is closed\n"),
        ("--help > /dev/full", 2, "error: No space left on device\n"),
        ("--version > /dev/full", 2, "error: No space left on device\n"),
        ("check missing.pb 2> /dev/full", 2, ""),
        ("--nonsense 2> /dev/full", 2, ""),
        ("--nonsense 2>&-", 2, ""),
    ],
)
@pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])
def test_a_stream_that_cannot_be_used(line, status, error, unbuffered, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    done = in_shell(f"tfmsgs {line}")
    assert (done.returncode, done.stderr, done.stdout) == (status, error, "")


def test_closed_streams_that_are_not_needed_do_no_harm():
    done = in_shell("tfmsgs convert --set 'device_count[gpu]=0' --to hex -o out <&- >&- 2>&-")
    assert (done.returncode, Path("out").read_text()) == (0, f"0a070a03{b'gpu'.hex()}1000\n")


DURING_A_WRITE = "os.fsync = lambda _: signal.raise_signal(number)"
TWICE = (
    DURING_A_WRITE
    + """
unlink = pathlib.Path.unlink
pathlib.Path.unlink = lambda *a, **k: (signal.raise_signal(number), unlink(*a, **k))"""
)
DURING_AN_IMPORT = """
sys.addaudithook(lambda event, a: event == "import" and a[0] == "typer" and signal.raise_signal(number))"""


def signalled(number, moment, handler):
    Path("out.pb").write_text("old")
    source = f"""
import os, pathlib, signal, sys
number = {number:d}
signal.signal(number, {handler})
{moment}
from tfconfig_msgs.cli import main; main()"""
    command = [sys.executable, "-c", source, *SET.split(), "-o", "out.pb"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr, [path.read_bytes() for path in Path().iterdir()]


@pytest.mark.parametrize(
    ("name", "moment"),
    [
        ("SIGINT", DURING_AN_IMPORT),
        ("SIGINT", DURING_A_WRITE),
        ("SIGTERM", DURING_A_WRITE),
        pytest.param("SIGQUIT", DURING_A_WRITE, marks=not_on_windows("SIGQUIT")),
        pytest.param("SIGHUP", TWICE, marks=not_on_windows("SIGHUP")),
    ],
    ids=["early SIGINT", "SIGINT", "SIGTERM", "SIGQUIT", "SIGHUP twice"],
)
def test_a_signal_keeps_the_old_file_and_leaves_no_other(name, moment):
    number = getattr(signal, name)
    default = "signal.default_int_handler" if number == signal.SIGINT else "signal.SIG_DFL"
    assert signalled(number, moment, default) == (128 + number, "", [b"old"])


@not_on_windows("SIGHUP")
def test_under_nohup_a_hangup_is_ignored():
    assert signalled(signal.SIGHUP, DURING_A_WRITE, "signal.SIG_IGN") == (0, "", [b"\x18\x01"])


@not_on_windows("/dev/full")
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk():
    with Path("/dev/full").open("wb") as full:
        done = in_new_process("convert", "--set", "placement_period=1", stdout=full)
    assert (done.returncode, done.err) == (2, "error: No space left on device\n")


def test_a_write_that_fails_half_way_keeps_the_old_file():
    resource = pytest.importorskip("resource")
    Path("out.json").write_text("old")
    done = in_new_process(
        *["convert", DATA / "steps/tf2.22-while.pb", "--type", "RunMetadata", "-o", "out.json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (done.returncode, done.err) == (2, "error: out.json: File too large\n")
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["convert", "--set", "placement_period=1"],
        ["check", "-"],
        ["--help"],
        ["check", "--help"],
        ["--version"],
    ],
)
def test_a_closed_pipe_is_quiet(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = in_new_process(*arguments, input="{}", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.err) == (141, "")


def test_a_missing_extra_is_one_line():
    source = """
import sys; sys.modules["typer"] = None; sys.stderr = sys.stdout
from tfconfig_msgs.cli import main
try: main()
except SystemExit as exit: print(exit.code)"""
    assert (
        python(source) == "error: typer is missing: install tfconfig_msgs with its [cli] extra\n2\n"
    )


def test_a_command_loads_no_other_tool():
    source = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=open("modules", "w")))
from tfconfig_msgs.cli import main
main()"""
    python(source, "check", "-", input="placement_period: 0")
    loaded = set(Path("modules").read_text().split())
    assert {f"tfconfig_msgs.{tool}" for tool in ("checks", "steps", "memory")} & loaded == {
        "tfconfig_msgs.checks"
    }
    python(source, "convert", "--set", "placement_period=1")
    assert "tfconfig_msgs.cli._terminal" in loaded - set(Path("modules").read_text().split())
