"""What the plots share. Drawing needs the [plot] extra; importing this does not."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tfconfig_msgs._support.extras import require
from tfconfig_msgs._support.wording import abridged, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ("png", "svg", "pdf")
_STYLE = {
    # A `$` in a node's name is no formula.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def plot_format(path: str | os.PathLike[str]) -> str:
    """The format that the extension names. Raises if no plot can be drawn under that name."""
    require("plot", "matplotlib")
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise ValueError(f"{path}: a plot's name ends in .{', .'.join(_FORMATS)}")
    return format


@contextmanager
def figure_in(stream: IO[bytes], format: str, width: float, height: float) -> Iterator["Figure"]:
    """A figure that is saved when the block ends."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(stream, format=format, dpi=120)


def caption(name: str, limit: int = 48) -> str:
    """A name that fits beside an axis."""
    return abridged(printable(name), limit)
