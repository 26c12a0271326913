"""Tables and sentences that fit the terminal, or 80 columns of a pipe."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from tfconfig_msgs._support.wording import abridged, printable
from tfconfig_msgs.cli._output import say, terminal_width

_GAP = "  "
_INDENT = "    "
_NARROWEST = 8
_READABLE = 30  # With less room than this, a row's name gets a line of its own.
_NO_BREAK = re.compile(r"(?<=\d) (?=(?:[KMGTPE]iB|bytes|[mu]?s)\b)|(?<=--set) ")


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_figure: bool = True  # Figures are aligned right, and never shortened.


def names(heading: str, cells: Sequence[str]) -> Column:
    return Column(heading, cells, is_figure=False)


def say_wrapped(text: str) -> None:
    joined = _NO_BREAK.sub("\N{NO-BREAK SPACE}", printable(text))
    for line in textwrap.wrap(
        joined, terminal_width(), subsequent_indent="  ", break_on_hyphens=False
    ):
        say(line.replace("\N{NO-BREAK SPACE}", " "))


def print_columns(columns: Sequence[Column]) -> bool:
    """The last column names the row. Returns whether a name had to be shortened."""
    texts = [[column.heading, *map(printable, column.cells)] for column in columns]
    needed = [max(map(cell_len, cells)) for cells in texts]
    is_figure = [column.is_figure for column in columns]
    widths, before_name = _fitted(needed, is_figure), _GAP
    if widths[-1] < min(needed[-1], _READABLE) or not _fits(widths):
        widths = [
            *_fitted(needed[:-1], is_figure[:-1]),
            min(needed[-1], terminal_width() - len(_INDENT)),
        ]
        before_name = f"\n{_INDENT}"
    aligned = [
        [_cell(text, width, right) for text in cells]
        for cells, width, right in zip(texts, widths, is_figure, strict=True)
    ]
    heading, *rows = (
        re.sub(r" +$", "", _GAP.join(cells) + before_name + name, flags=re.M)
        for *cells, name in zip(*aligned, strict=True)
    )
    say()
    for line in heading.split("\n"):
        say((line, "bold"))
    print("".join(f"{row}\n" for row in rows), end="")  # rich would take a millisecond for each.
    return any(
        cell_len(cell) > width
        for cells, width in zip(texts, widths, strict=True)
        for cell in cells[1:]
    )


def _fits(widths: list[int]) -> bool:
    return sum(widths) + len(_GAP) * (len(widths) - 1) <= terminal_width()


def _fitted(needed: list[int], is_figure: list[bool]) -> list[int]:
    """The longest names give way first."""
    for most in range(terminal_width(), _NARROWEST - 1, -1):
        widths = [
            own if fixed else min(own, most) for own, fixed in zip(needed, is_figure, strict=True)
        ]
        if _fits(widths):
            break
    return widths


def _cell(text: str, width: int, is_figure: bool) -> str:
    limit = width
    while cell_len(fitting := abridged(text, limit)) > width:  # Some letters are two cells wide.
        limit -= 1
    padding = " " * (width - cell_len(fitting))
    return padding + fitting if is_figure else fitting + padding
