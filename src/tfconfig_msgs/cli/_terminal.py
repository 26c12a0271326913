"""Colors and the progress bar. Loading rich is slow, so a quiet command never imports this."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from tfconfig_msgs._support.progress import Advance, ignore_progress


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means findings.


def _console(stderr: bool) -> Console:
    console = _Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # A file or a pipe gets whole names.
    return console


def print_styled(parts: Iterable[tuple[str, str]], stderr: bool) -> None:
    _console(stderr).print(Text.assemble(*parts), soft_wrap=True)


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
