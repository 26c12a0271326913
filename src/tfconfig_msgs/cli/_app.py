"""Gathers the commands, and turns every expected failure into one line and an exit status."""

import functools
import io
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from tfconfig_msgs.cli import _check, _convert, _diff, _memory, _steps, _xla
from tfconfig_msgs.cli._output import BAD_INPUT, fail

_CLOSED_PIPE = 128 + 13  # As if SIGPIPE had ended the process.
COMMANDS: dict[str, Callable[..., None]] = {
    "convert": _convert.convert,
    "check": _check.check,
    "diff": _diff.diff,
    "steps": _steps.steps,
    "trace": _steps.trace,
    "memory": _memory.memory,
    "xla-serve": _xla.serve,
}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tfmsgs {version('tfconfig-msgs')}")
        raise typer.Exit


@app.callback()
def _main(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """TensorFlow's configs, traces and memory logs, without TensorFlow.

    A FILE of - is standard input or output. The exit status is 0 for success, 1 for findings or
    differences, and 2 for bad input or usage.
    """


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def guarded(**arguments: object) -> None:
        try:
            try:
                command(**arguments)
            finally:
                sys.stdout.flush()
        except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
            # What is still buffered could not be written, and Python would try again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                raise typer.Exit(_CLOSED_PIPE) from None
            fail(error)
            raise typer.Exit(BAD_INPUT) from None

    return guarded


for _name, _command in COMMANDS.items():
    app.command(_name)(_guarded(_command))


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Unwinding, unlike the default action, removes a half-written temporary file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="tfmsgs")
