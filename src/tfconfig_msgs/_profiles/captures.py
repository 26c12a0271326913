"""Finds the newest capture in a log folder: the files that one run of the profiler wrote."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from tfconfig_msgs._io import natural
from tfconfig_msgs.codec import DecodeError

_T = TypeVar("_T")
BROKEN_LINK = "it is a link to nothing"
MOST_NAMED = 5
_EVENT_FILE = re.compile(r"events\.out\.tfevents\.([0-9]{1,12})\..*\.v2")  # Group 1: start time.
_TIME = re.compile(r"[0-9]{4}(?:[-_][0-9]{2}){5}")


def read_capture(found: list[Path], read: Callable[[Path], _T], notes: list[str]) -> dict[Path, _T]:
    """What `read` gives for each host's file. Empty if none of the files `found` is a profile."""
    paths = [path for path in found if path.is_file()]
    profiles = in_order(filter(is_profile, paths))
    if not profiles:
        return {}
    broken = in_order(path for path in found if is_profile(path) and not path.exists())
    notes += [f"left out {path}: {BROKEN_LINK}" for path in broken]
    results, errors = {}, []
    for path in _newest(profiles, notes):
        try:
            results[path] = read(path)
        except DecodeError as error:
            errors.append(f"{path}: {error}")
    if not results:
        raise DecodeError("; ".join([*errors[:MOST_NAMED], *notes]))
    notes += [f"left out {error}" for error in errors]
    first = next(iter(results))
    if later := _later_run(first, paths):
        notes.append(f"the capture in {first.parent} is older than the run that wrote {later}")
    return results


def distinct_hosts(stated: dict[Path, str]) -> dict[Path, str]:
    """A name for each file: its stated host, or its own name if the host is empty or shared."""
    uses = Counter(stated.values())
    return {
        path: host if host and uses[host] == 1 else path.name.partition(".xplane")[0]
        for path, host in stated.items()
    }


def is_profile(path: Path) -> bool:
    return path.name.endswith((".xplane.pb", ".xplane.pb.gz", ".xplane.riegeli"))


def in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (natural(str(path)), path))


def _newest(profiles: list[Path], notes: list[str]) -> list[Path]:
    """The newest capture's files, one for each host. The profiler names the folder by its time."""
    captures = {path.parent for path in profiles}
    if all(_TIME.fullmatch(capture.name) for capture in captures):
        newest = max(profiles, key=lambda path: path.parent.name.replace("-", "_")).parent
    else:
        newest = max(profiles, key=lambda path: path.stat().st_mtime).parent
    if len(captures) > 1:
        notes.append(f"of {len(captures)} captures, the newest was read: {newest}")
    chosen = [path for path in profiles if path.parent == newest]
    names = {path.name for path in chosen}
    return [path for path in chosen if path.suffix != ".gz" or path.stem not in names]


def _later_run(profile: Path, paths: list[Path]) -> Path | None:
    """The event file of a later run, as of a `fit` that ended before its `profile_batch`."""
    captured = profile.stat().st_mtime
    for path in reversed(in_order(path for path in paths if path.parent.name == "train")):
        name = _EVENT_FILE.fullmatch(path.name)
        # The last test fails where copying has changed the files' times.
        if name and captured < int(name[1]) <= path.stat().st_mtime:
            return path
    return None
