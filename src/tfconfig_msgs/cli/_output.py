"""Prints. Whatever comes from a user's file passes through `printable`, and never as markup."""

import csv
import errno
import io
import json
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence

from tfconfig_msgs._support.wording import printable

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}
Part = str | tuple[str, str]  # Text, or text and its style.


def say(*parts: Part, stderr: bool = False) -> None:
    from tfconfig_msgs.cli._terminal import print_styled

    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    print_styled([(printable(words), style) for words, style in styled], stderr)


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        say(("warning: ", SEVERITY_STYLES["warning"]), note, stderr=True)


def fail(error: Exception) -> None:
    text = str(error) or "out of memory"
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        text = f"{error.filename or 'standard output'} is closed"
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    say(("error: ", SEVERITY_STYLES["error"]), text, stderr=True)


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_csv(rows: Iterable[Mapping[str, object]], headings: Sequence[str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # Not the locale's.
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows([_csv_cell(row[heading]) for heading in headings] for row in rows)


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def terminal_width() -> int:
    """That of a pipe is 80."""
    return max(shutil.get_terminal_size().columns, 30)
