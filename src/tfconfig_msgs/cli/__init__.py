"""The `tfmsgs` command. It parses arguments and prints; the work is done by the other parts."""

import sys

from tfconfig_msgs._support.extras import require

__all__ = ["main"]


def main() -> None:
    """Runs the command with the process's arguments, and exits."""
    try:
        require("cli", "typer", "rich")
    except ModuleNotFoundError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    from tfconfig_msgs.cli._app import run

    run()
