"""Gathers the commands, and turns every expected failure into one line and an exit status."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from tfconfig_msgs import __version__
from tfconfig_msgs.cli._against import CommandWithAgainst
from tfconfig_msgs.cli._output import fail
from tfconfig_msgs.cli._process import BAD_INPUT, CLOSED_PIPE, is_closed_pipe

_HELP = """TensorFlow's messages, traces and memory logs, without TensorFlow.

A FILE of - is standard input or output. The exit status is 0 for success, 1 for findings,
differences or a failed gate, and 2 for bad input or usage.
"""
# The module and the function of each. A module's HELP is no docstring, which `python -OO` drops.
COMMANDS = {
    "convert": ("_convert", "convert"),
    "inspect": ("_inspect", "inspect"),
    "check": ("_check", "check"),
    "diff": ("_diff", "diff"),
    "scalars": ("_scalars", "scalars"),
    "steps": ("_steps", "steps"),
    "trace": ("_trace", "trace"),
    "memory": ("_memory", "memory"),
    "xla-serve": ("_xla", "serve"),
}


def app_with(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help=_HELP)(_main)
    for name in names:
        module_name, function = COMMANDS[name]
        module = import_module(f"tfconfig_msgs.cli.{module_name}")
        kind = CommandWithAgainst if name == "steps" else None
        app.command(name, cls=kind, help=module.HELP)(getattr(module, function))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"tfmsgs {__version__}")
        raise typer.Exit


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
    except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
        if is_closed_pipe(error):
            return CLOSED_PIPE
        with suppress(OSError):
            sys.stdout.flush()
        with suppress(OSError):
            fail(error)
        return BAD_INPUT
    return status


def _run_typer() -> int:
    # Only the named command is loaded, so that no tool slows the start of another.
    app = app_with(COMMANDS.keys() & sys.argv[1:2] or COMMANDS)
    try:
        # On Windows, typer would expand patterns, `~` and %VARIABLES% in every argument.
        app(prog_name="tfmsgs", windows_expand_args=False)
    except SystemExit as exit:
        # typer answers a closed pipe with 1, which here means findings.
        if is_closed_pipe(exit.__context__):
            return CLOSED_PIPE
        return int(exit.code or 0)
    return 0
