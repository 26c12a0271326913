"""Tables and sentences that fit the terminal, or 80 columns of a pipe."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from tfconfig_msgs._support.wording import abridged, printable
from tfconfig_msgs.cli._output import say, terminal_width

_GAP = "  "
_NARROWEST = 8
_READABLE = 30  # With less room than this for a row's name, a column gives way.
_NO_BREAK = re.compile(r"(?<=\d) (?=(?:[KMGTPE]iB|bytes|[mu]?s)\b)|(?<=--set) ")


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_figure: bool = True  # Figures are aligned right, and never shortened.
    drop_rank: int = 0  # Where room is short, the highest is left out first, and 0 never.


class Page:
    """Lines that are counted before they are printed."""

    def __init__(self) -> None:
        self.lines: list[tuple[str, bool]] = []  # Each with whether it is a heading.
        self.is_shortened = False

    def text(self, text: str = "") -> None:
        joined = _NO_BREAK.sub("\N{NO-BREAK SPACE}", printable(text))
        lines = textwrap.wrap(
            joined, terminal_width(), subsequent_indent="  ", break_on_hyphens=False
        )
        self.lines += [(line.replace("\N{NO-BREAK SPACE}", " "), False) for line in lines or [""]]

    def table(self, columns: Sequence[Column], groups: Mapping[int, str] | None = None) -> None:
        """The last column names the row, which is one line. `groups` has titles, by first row."""
        columns = list(columns)
        texts = [[column.heading, *map(printable, column.cells)] for column in columns]
        needed = [max(map(cell_len, cells)) for cells in texts]
        while True:
            widths = _fitted(needed, [column.is_figure for column in columns])
            is_readable = _fits(widths) and widths[-1] >= min(needed[-1], _READABLE)
            least = max(range(len(columns)), key=lambda index: columns[index].drop_rank)
            if is_readable or not columns[least].drop_rank:
                break
            del columns[least], texts[least], needed[least]
            self.is_shortened = True
        aligned = [
            [_cell(text, width, column.is_figure) for text in cells]
            for cells, width, column in zip(texts, widths, columns, strict=True)
        ]
        rows = (_GAP.join(cells).rstrip() for cells in zip(*aligned, strict=True))
        self.lines += [("", False), (next(rows), True)]
        for number, row in enumerate(rows):
            if groups and number in groups:
                self.lines.append((abridged(printable(groups[number]), terminal_width()), False))
            self.lines.append((row, False))
        self.is_shortened |= any(
            cell_len(cell) > width
            for cells, width in zip(texts, widths, strict=True)
            for cell in cells[1:]
        )

    def print(self) -> None:
        for line, is_heading in self.lines:
            if is_heading:
                say((line, "bold"))
            else:
                print(line)  # rich would take a millisecond for each.


def names(heading: str, cells: Sequence[str], drop_rank: int = 0) -> Column:
    return Column(heading, cells, False, drop_rank)


def say_wrapped(text: str) -> None:
    page = Page()
    page.text(text)
    page.print()


def print_columns(columns: Sequence[Column]) -> bool:
    """Gives whether something had to be shortened."""
    page = Page()
    page.table(columns)
    page.print()
    return page.is_shortened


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
