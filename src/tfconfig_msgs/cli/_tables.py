"""Tables and sentences that fit the terminal, or 80 columns of a pipe."""

import shutil
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from tfconfig_msgs._support.wording import abridged, printable
from tfconfig_msgs.cli._output import say

_GAP = "  "
_NARROWEST = 9


class Column(NamedTuple):
    heading: str
    cells: Sequence[str]
    is_figure: bool = True  # Figures are aligned right, and never shortened.


def names(heading: str, cells: Sequence[str]) -> Column:
    return Column(heading, cells, is_figure=False)


def say_wrapped(text: str) -> None:
    for line in textwrap.wrap(
        printable(text), _width(), subsequent_indent="  ", break_on_hyphens=False
    ):
        say(line)


def print_columns(columns: Sequence[Column]) -> bool:
    """Returns whether a name had to be shortened."""
    texts = [[column.heading, *map(printable, column.cells)] for column in columns]
    needed = [max(map(cell_len, cells)) for cells in texts]
    widths = _fitted(needed, [column.is_figure for column in columns])
    aligned = [
        [_cell(text, width, column.is_figure) for text in cells]
        for column, cells, width in zip(columns, texts, widths, strict=True)
    ]
    heading, *lines = (_GAP.join(row).rstrip() for row in zip(*aligned, strict=True))
    say()
    say((heading, "bold"))
    print("".join(f"{line}\n" for line in lines), end="")  # rich would take a millisecond each.
    return widths != needed


def _width() -> int:
    return shutil.get_terminal_size().columns


def _fitted(needed: list[int], is_fixed: list[bool]) -> list[int]:
    """The longest names give way first."""
    room = _width() - len(_GAP) * (len(needed) - 1)
    for most in range(min(max(needed), room), _NARROWEST, -1):
        widths = [
            own if fixed else min(own, most) for own, fixed in zip(needed, is_fixed, strict=True)
        ]
        if sum(widths) <= room:
            return widths
    return [
        own if fixed else min(own, _NARROWEST) for own, fixed in zip(needed, is_fixed, strict=True)
    ]


def _cell(text: str, width: int, is_figure: bool) -> str:
    limit = width
    while cell_len(fitting := abridged(text, limit)) > width:  # Some letters are two cells wide.
        limit -= 1
    padding = " " * (width - cell_len(fitting))
    return padding + fitting if is_figure else fitting + padding
