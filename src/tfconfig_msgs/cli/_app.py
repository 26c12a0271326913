"""Gathers the commands, and turns every expected failure into one line and an exit status."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from tfconfig_msgs import __version__
from tfconfig_msgs.cli import _check, _convert, _diff, _memory, _steps, _trace, _xla
from tfconfig_msgs.cli._against import CommandWithAgainst
from tfconfig_msgs.cli._output import fail
from tfconfig_msgs.cli._process import BAD_INPUT, CLOSED_PIPE

_HELP = """TensorFlow's configs, traces and memory logs, without TensorFlow.

A FILE of - is standard input or output. The exit status is 0 for success, 1 for findings,
differences or a failed gate, and 2 for bad input or usage.
"""
# The help texts are no docstrings, which `python -OO` drops.
COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "convert": (_convert.convert, _convert.HELP),
    "check": (_check.check, _check.HELP),
    "diff": (_diff.diff, _diff.HELP),
    "steps": (_steps.steps, _steps.HELP),
    "trace": (_trace.trace, _trace.HELP),
    "memory": (_memory.memory, _memory.HELP),
    "xla-serve": (_xla.serve, _xla.HELP),
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name, (_command, _help) in COMMANDS.items():
    _class = CommandWithAgainst if _name == "steps" else None
    app.command(_name, cls=_class, help=_help)(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tfmsgs {__version__}")
        raise typer.Exit


@app.callback(help=_HELP)
def _main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def run() -> int:
    """Runs the command, and gives its exit status."""
    try:
        status = _run_typer()
        sys.stdout.flush()
    except BrokenPipeError:
        return CLOSED_PIPE
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        with suppress(OSError):
            sys.stdout.flush()
        with suppress(OSError):
            fail(error)
        return BAD_INPUT
    return status


def _run_typer() -> int:
    try:
        app(prog_name="tfmsgs")
    except SystemExit as exit:
        # typer answers a closed pipe with 1, which here means findings.
        if isinstance(exit.__context__, BrokenPipeError):
            return CLOSED_PIPE
        return int(exit.code or 0)
    return 0
