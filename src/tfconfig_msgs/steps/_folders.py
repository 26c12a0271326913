"""Chooses the traces of a folder: a log directory, or a folder of step files."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps._files import Source, TraceFile, read_file

_NOTHING = (
    "this folder holds no profile, no traced step and no event file with one; with Keras, pass "
    "TensorBoard(log_dir, profile_batch=(10, 15)) to fit"
)
_MOST_NAMED = 5


def read_folder(folder: Path, format: Format | None, notes: list[str]) -> list[TraceFile]:
    """One run, once: summaries and other formats beside it show the same run again."""
    profiles = _in_order(p for end in ("", ".gz") for p in folder.rglob(f"*.xplane.pb{end}"))
    if profiles:
        return _newest_capture(profiles, notes)
    skipped: list[str] = []
    files = _readable(_in_order(folder.iterdir()), format, skipped) or _newest_events(folder, notes)
    if not files:
        raise DecodeError("; ".join([_NOTHING, *skipped[:_MOST_NAMED]]))
    best = min((file.source for file in files), key=get_args(Source).index)
    skipped += [
        f"{file.path}: as a {file.source}, it may repeat the others"
        for file in files
        if file.source != best
    ]
    notes += [f"left out {reason}" for reason in skipped[:_MOST_NAMED]]
    if len(skipped) > _MOST_NAMED:
        notes.append(f"left out {len(skipped) - _MOST_NAMED} more files")
    return [file for file in files if file.source == best]


def _newest_capture(profiles: list[Path], notes: list[str]) -> list[TraceFile]:
    # A capture is a folder named by its time, with a file for each host.
    captures = sorted(
        {path.parent for path in profiles}, key=lambda c: (_natural(c.name), _natural(str(c)))
    )
    if len(captures) > 1:
        notes.append(f"of {len(captures)} captures, the newest was read: {captures[-1]}")
    chosen = [path for path in profiles if path.parent == captures[-1]]
    names = {path.name for path in chosen}
    files, errors = [], []
    for path in chosen:
        if path.suffix == ".gz" and path.stem in names:
            continue
        try:
            files.append(read_file(path, None))
        except DecodeError as error:
            errors.append(f"{path}: {error}")
    if not files:
        raise DecodeError("; ".join([*errors[:_MOST_NAMED], *notes]))
    notes += [f"left out {error}" for error in errors]
    return files


def _newest_events(folder: Path, notes: list[str]) -> list[TraceFile]:
    """The event files of one run, where a log directory has a folder for each."""
    paths = [path for path in folder.rglob("*tfevents*") if path.parent != folder]
    paths.sort(key=lambda path: _natural(path.name), reverse=True)  # Names begin with the time.
    runs = list(dict.fromkeys(path.parent for path in paths))
    for run in runs:
        if files := _readable(_in_order(path for path in paths if path.parent == run), None, []):
            if len(runs) > 1:
                notes.append(f"of {len(runs)} runs, the newest with traced steps was read: {run}")
            return files
    return []


def _readable(paths: list[Path], format: Format | None, skipped: list[str]) -> list[TraceFile]:
    files = []
    for path in paths:
        try:
            files.append(read_file(path, format))
        except DecodeError as error:
            skipped.append(f"{path}: {error}")
    return files


def _in_order(paths: Iterable[Path]) -> list[Path]:
    visible = [path for path in paths if path.is_file() and not path.name.startswith(".")]
    return sorted(visible, key=lambda path: _natural(str(path)))


def _natural(name: str) -> list[tuple[str, int]]:
    """A key that puts step2 before step10."""
    return [(text, int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)]
