"""Chooses the traces of a folder: a log directory, or a folder of step files."""

import re
from collections import defaultdict
from pathlib import Path

from tfconfig_msgs._io import files_below, natural
from tfconfig_msgs._profiles import (
    BROKEN_LINK,
    MOST_NAMED,
    distinct_hosts,
    in_order,
    is_profile,
    read_capture,
)
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps._input.files import TraceFile, read_file

_NOTHING = (
    "this folder holds no profile, no traced step and no event file with one; with Keras, pass "
    "TensorBoard(log_dir, profile_batch=(10, 15)) to a fit that reaches those batches"
)


def read_folder(folder: Path, format: Format | None, notes: list[str]) -> list[TraceFile]:
    """Reads one run of a folder, in one format: other formats would show the same run again."""
    below_folder = files_below(folder)
    if capture := read_capture(below_folder, lambda path: read_file(path, None), notes):
        profiles = {path: file.profile for path, file in capture.items() if file.profile}
        stated = {path: profile.host for path, profile in profiles.items()}
        for path, host in distinct_hosts(stated).items():
            profiles[path].host = host
        return list(capture.values())
    paths = [path for path in below_folder if path.is_file()]
    broken = in_order(path for path in below_folder if not path.exists())
    skipped = [
        f"{path}: {BROKEN_LINK}"
        for path in broken
        if path.parent == folder or is_profile(path) or "tfevents" in path.name
    ]
    below = [path for path in paths if path.parent != folder]
    files = _readable(
        [path for path in paths if path.parent == folder], format, skipped
    ) or _newest_events([path for path in below if "tfevents" in path.name], skipped, notes)
    if not files:
        # What an old profiler left in place of a profile gets its own advice.
        _readable([path for path in below if path.name == "local.trace"], None, skipped)
        raise DecodeError("; ".join([_NOTHING, *skipped[:MOST_NAMED]]))
    files = _without_repeats(files, skipped)
    notes += [f"left out {reason}" for reason in skipped[:MOST_NAMED]]
    if len(skipped) > MOST_NAMED:
        notes.append(f"left out {counted(len(skipped) - MOST_NAMED, 'more file')}")
    return files


def _newest_events(paths: list[Path], skipped: list[str], notes: list[str]) -> list[TraceFile]:
    """The event files of the newest run with traced steps. Each run has a folder of its own."""
    by_time = sorted(paths, key=lambda path: natural(path.name))  # Names begin with the time.
    runs = list(dict.fromkeys(path.parent for path in reversed(by_time)))
    all_skipped: list[str] = []
    for run in runs:
        run_skipped: list[str] = []
        if files := _readable([path for path in paths if path.parent == run], None, run_skipped):
            if len(runs) > 1:
                notes.append(f"of {len(runs)} runs, the newest with traced steps was read: {run}")
            skipped += run_skipped
            return files
        all_skipped += run_skipped
    skipped += all_skipped
    return []


def _without_repeats(files: list[TraceFile], skipped: list[str]) -> list[TraceFile]:
    best = min(file.rank for file in files)
    kept = []
    by_stem: defaultdict[str, list[TraceFile]] = defaultdict(list)
    for file in files:
        # `step1.pb`, `step1.pb.gz` and `step1.pbtxt` can be one step. `step.1` and `step.2` not.
        namesakes = by_stem[re.sub(r"(?:\.[A-Za-z]\w*)+$", "", Path(file.path).name)]
        if file.rank != best:
            skipped.append(f"{file.path}: in another format, it may repeat the others")
        elif first := next((twin for twin in namesakes if _is_repeat(file, twin)), None):
            skipped.append(f"{file.path}: it repeats {Path(first.path).name}")
        else:
            kept.append(file)
            namesakes.append(file)
    return kept


def _is_repeat(first: TraceFile, other: TraceFile) -> bool:
    tracks = [[step.tracks for step in file.steps] for file in (first, other)]
    return tracks[0] == tracks[1] and first.profile == other.profile


def _readable(paths: list[Path], format: Format | None, skipped: list[str]) -> list[TraceFile]:
    files = []
    for path in in_order(paths):
        try:
            files.append(read_file(path, format))
        except DecodeError as error:
            skipped.append(f"{path}: {error}")
    return files
