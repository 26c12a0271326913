"""Patterns such as `old/*.pb`, which quotes keep from the shell, and Windows never expands."""

import errno
import glob
import os
import re
from collections.abc import Iterable

from tfconfig_msgs._support.files import PathLike


def expanded(paths: Iterable[PathLike]) -> list[str]:
    """A file that exists is itself, whatever its name holds."""
    found = []
    for path in (os.fspath(one) for one in paths):
        if glob.escape(path) == path or os.path.lexists(path):
            found.append(path)
        elif matches := glob.glob(path):  # noqa: PTH207, as pathlib takes no absolute pattern.
            found += sorted(matches, key=natural)
        else:
            raise FileNotFoundError(errno.ENOENT, "no file matches this pattern", path)
    return found


def natural(name: str) -> list[tuple[str, int]]:
    """A key that puts step2 before step10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]
