"""The `tfmsgs` command. It parses arguments and prints; the work is done by the other parts."""

import gc
import sys

from tfconfig_msgs.cli import _process

__all__ = ["main"]


def main() -> None:
    """Runs the command with the process's arguments, and exits."""
    _process.exit_at_once_on_signals()
    _process.prepare_streams()
    gc.set_threshold(100_000)  # Importing makes many objects, and no garbage.
    from tfconfig_msgs._support.extras import require

    try:
        require("cli", "typer", "rich")
    except ModuleNotFoundError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(_process.BAD_INPUT)
    from tfconfig_msgs.cli._app import run

    _process.unwind_on_signals()
    status = run()
    _process.exit_at_once_on_signals()
    _process.finish_streams()
    gc.freeze()  # Or Python would search all objects for garbage before it exits.
    sys.exit(status)
