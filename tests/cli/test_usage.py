"""Wrong usage is told in words. typer and click decide this, and some pairs of them do not."""

import pytest

from support import tfmsgs
from tfconfig_msgs import __version__
from tfconfig_msgs.cli._app import COMMANDS

NEED_NO_ARGUMENT = {"convert", "xla-serve"}


def assert_refused(done, words):
    assert (done.returncode, done.out) == (2, "")
    assert words in done.err


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in NEED_NO_ARGUMENT])
def test_a_command_without_its_argument(command):
    done = tfmsgs(command)
    assert_refused(done, "Missing argument")
    assert done.err.startswith(f"Usage: tfmsgs {command} ")


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_option(command):
    assert_refused(tfmsgs(command, "--nonsense"), "No such option")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("nonsense", "No such command"),
        ("diff a", "Missing argument"),
        ("trace a", "Missing option"),
        ("memory a b", "unexpected extra argument"),
        ("steps a --top", "requires an argument"),
        ("memory a --top 0", "Invalid value for '--top'"),
        ("xla-serve --port any", "Invalid value for '--port'"),
    ],
)
def test_other_slips(line, words):
    assert_refused(tfmsgs(*line.split()), words)


def test_no_command_lists_the_commands():
    done = tfmsgs()
    assert_refused(done, "Usage: tfmsgs ")
    assert [name for name in COMMANDS if f"\n  {name} " not in done.err] == []


def test_the_version_needs_no_command():
    done = tfmsgs("--version")
    assert (done.returncode, done.out) == (0, f"tfmsgs {__version__}\n")
