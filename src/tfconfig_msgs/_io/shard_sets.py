"""A pattern of shards gives each record once, or an error: no shard missing, and none twice."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tfconfig_msgs._io.errors import DecodeError
from tfconfig_msgs._io.paths import PathLike
from tfconfig_msgs._io.patterns import expanded, is_match, is_pattern

_SHARD = re.compile(r"(.*?)(?<![0-9])([0-9]{1,7})-of-([0-9]{1,7})(?![0-9])(.*)", re.DOTALL)
# What gsutil, browsers, TensorFlow and editors add to a name while they write it, or to a copy.
_LEFTOVER = re.compile(r"(?:_?\.gstmp|\.(?:crdownload|part|partial|tmp|tempstate[0-9]*|bak)|~)$")
_MOST_NAMED = 5


class _Shard(NamedTuple):
    path: str
    stem: str
    digits: str
    total: str
    suffix: str


def shards(path: PathLike) -> list[str]:
    """The files of a path or a pattern, in order."""
    files, pattern = expanded([path]), os.fspath(path)
    if is_pattern(pattern) and (problem := _repeat(files, pattern) or _gap(files, pattern)):
        raise DecodeError(f"{pattern}: {problem}; a list of paths is read as given")
    return files


def _repeat(files: list[str], pattern: str) -> str | None:
    by_target: dict[str, str] = {}
    for file in files:
        if _LEFTOVER.search(file) and not _LEFTOVER.search(pattern):
            return f"by its name {file} is left over from a download or a write"
        # A link, or a compressed copy.
        first = by_target.setdefault(re.sub(r"\.(gz|zz)$", "", os.path.realpath(file)), file)
        if first != file:
            return f"{first} and {file} would give the same records twice"
    return None


def _gap(files: list[str], pattern: str) -> str | None:
    """Shards of one name must be one set. Sets of other names, or folders, can stand beside it."""
    by_stem = defaultdict(list)
    for file in files:
        if match := _SHARD.fullmatch(Path(file).name):
            by_stem[match[1]].append(_Shard(file, *match.groups()))
    paths = set(map(Path, files))
    for namesakes in by_stem.values():
        for found in _sets(namesakes):
            first = found[0]
            unsharded = Path(first.path).parent / (first.stem.rstrip("-_.") + first.suffix)
            others = [one.path for one in found if one[3:] != first[3:]]
            if others or unsharded in paths:
                other = others[0] if others else unsharded
                return f"{first.path} and {other} are not of one set of shards"
            if names := _missing(found, Path(pattern).name):
                missing = [str(Path(first.path).with_name(name)) for name in names]
                more = f" and {len(missing) - _MOST_NAMED:,} more" * (len(missing) > _MOST_NAMED)
                return f"shards are missing: {', '.join(missing[:_MOST_NAMED])}{more}"
    return None


def _sets(namesakes: list[_Shard]) -> Iterable[list[_Shard]]:
    """One set can be spread over folders. Where numbers come again, each folder has its own."""
    if len({int(one.digits) for one in namesakes}) == len(namesakes):
        return [namesakes]
    by_folder = defaultdict(list)
    for one in namesakes:
        by_folder[Path(one.path).parent].append(one)
    return by_folder.values()


def _missing(found: list[_Shard], pattern: str) -> list[str]:
    """The names of the absent shards that the pattern would match."""
    _, stem, _, total, suffix = found[0]
    numbers, width = {int(one.digits) for one in found}, min(len(one.digits) for one in found)
    first = 1 if int(total) in numbers and 0 not in numbers else 0  # Some writers count from 1.
    absent = (number for number in range(first, first + int(total)) if number not in numbers)
    names = (f"{stem}{number:0{width}}-of-{total}{suffix}" for number in absent)
    return [name for name in names if is_match(name, pattern)]
