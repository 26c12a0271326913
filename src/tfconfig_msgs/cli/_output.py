"""Prints. Whatever comes from a user's file passes through `printable`, and never as markup."""

import csv
import errno
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from tfconfig_msgs._support.progress import Advance, ignore_progress
from tfconfig_msgs._support.wording import printable

SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow"}
Part = str | tuple[str, str]  # Text, or text and its style.


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means findings.


def _console(stderr: bool) -> Console:
    console = _Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # A file or a pipe gets whole names.
    return console


def say(*parts: Part, stderr: bool = False) -> None:
    styled = ((part, "") if isinstance(part, str) else part for part in parts)
    text = Text.assemble(*((printable(words), style) for words, style in styled))
    _console(stderr).print(text, soft_wrap=True)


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


@contextmanager
def progress(description: str, total: int = 0) -> Iterator[Advance]:
    """A bar on standard error, if that is a terminal, which goes away. 0 is an unknown total."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield ignore_progress
        return
    columns = TextColumn(description), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total or None)
        yield lambda amount: bar.advance(task, amount)


def print_csv(rows: Sequence[Mapping[str, object]], headings: Sequence[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(headings)
    writer.writerows([_csv_cell(row.get(heading, "")) for heading in headings] for row in rows)


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
