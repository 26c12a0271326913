"""What the plots share. Importing this needs the [plot] extra."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfconfig_msgs._support.extras import require
from tfconfig_msgs._support.files import PathLike, writing
from tfconfig_msgs._support.wording import printable

require("plot", "matplotlib")

from matplotlib import rc_context  # noqa: E402
from matplotlib.figure import Figure  # noqa: E402

_FORMATS = ("png", "svg", "pdf")


@contextmanager
def figure_in(path: PathLike, width: float, height: float) -> Iterator[Figure]:
    """A figure that is saved when the block ends, in the format of the file's extension."""
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in _FORMATS:
        raise ValueError(f"{path}: a plot's name ends in .{', .'.join(_FORMATS)}")
    # A `$` in a node's name is no formula.
    plain = rc_context({"text.parse_math": False, "text.usetex": False, "font.size": 9})
    with plain, rc_context({"axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        picture = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(picture, format=format, dpi=120)
    with writing(path) as stream:
        stream.write(picture.getvalue())


def caption(name: str, limit: int = 48) -> str:
    """A name that fits beside an axis. Its end says the most."""
    text = printable(name)
    return text if len(text) <= limit else "..." + text[3 - limit :]
