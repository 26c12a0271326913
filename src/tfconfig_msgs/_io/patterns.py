"""Patterns such as `old/*.pb`, which quotes keep from the shell, and Windows never expands."""

import errno
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePath

from tfconfig_msgs._io.paths import PathLike, local, walk

_WILDCARD = re.compile(r"[*?\[]")


def expanded(paths: Iterable[PathLike]) -> list[str]:
    """A part of a path that exists is itself, whatever its name holds. `**` is any depth."""
    found = []
    for path in map(local, paths):
        if not is_pattern(path):
            found.append(path)
            continue
        matches = set(_matches("", PurePath(path).parts))
        if path.endswith(("/", os.sep)):
            matches = {match for match in matches if Path(match).is_dir()}
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "no file matches this pattern", path)
        found += sorted(matches, key=lambda match: (natural(match), match))
    return found


def one_file(path: PathLike) -> str:
    first, *others = expanded([path])
    if others:
        raise ValueError(f"{path} matches {first}, {others[0]} and so on, but one file is read")
    return first


def is_pattern(path: str) -> bool:
    return bool(_WILDCARD.search(path)) and not os.path.lexists(path)


def is_match(name: str, pattern: str) -> bool:
    """As in a shell, only a dot matches a hidden name. `[^0]` is `[!0]`, as in TensorFlow."""
    is_hidden = name.startswith(".") and not pattern.startswith(".")
    return not is_hidden and fnmatch(name, pattern.replace("[^", "[!"))


def natural(name: str) -> list[tuple[str, int]]:
    """A key that puts step2 before step10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]


def _matches(base: str, parts: tuple[str, ...]) -> Iterator[str]:
    if not parts:
        yield base
        return
    part, rest = parts[0], parts[1:]
    if os.path.lexists(Path(base, part)):
        yield from _matches(str(Path(base, part)), rest)
    elif not _WILDCARD.search(part) or not Path(base).is_dir():
        return
    elif part == "**":
        for folder, names in walk(Path(base)):
            yield from _matches(folder, rest) if rest else (str(Path(folder, n)) for n in names)
    else:
        for child in Path(base).iterdir():
            if is_match(child.name, part):
                yield from _matches(str(child), rest)
