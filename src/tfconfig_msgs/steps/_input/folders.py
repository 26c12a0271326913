"""Chooses the traces of a folder: a log directory, or a folder of step files."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from tfconfig_msgs._support.patterns import natural
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format
from tfconfig_msgs.steps._input.files import TraceFile, read_file

_NOTHING = (
    "this folder holds no profile, no traced step and no event file with one; with Keras, pass "
    "TensorBoard(log_dir, profile_batch=(10, 15)) to a fit that reaches those batches"
)
_BROKEN_LINK = "it is a link to nothing"
_MOST_NAMED = 5
_EVENT_FILE = re.compile(r"events\.out\.tfevents\.([0-9]{1,12})\..*\.v2")  # With its start.
_TIME = re.compile(r"[0-9]{4}(?:[-_][0-9]{2}){5}")


def read_folder(folder: Path, format: Format | None, notes: list[str]) -> list[TraceFile]:
    """One run, once: summaries and other formats beside it show the same run again."""
    below_folder = _files_below(folder)
    paths = [path for path in below_folder if path.is_file()]
    broken = _in_order(path for path in below_folder if not path.exists())
    if profiles := [path for path in paths if _is_profile(path)]:
        notes += [f"left out {path}: {_BROKEN_LINK}" for path in broken if _is_profile(path)]
        capture = _newest_capture(_in_order(profiles), notes)
        profile = Path(capture[0].path)
        if later := _later_run(profile, paths):
            notes.append(
                f"the capture in {profile.parent} is older than the run that wrote {later}"
            )
        return capture
    skipped = [
        f"{path}: {_BROKEN_LINK}"
        for path in broken
        if path.parent == folder or _is_profile(path) or "tfevents" in path.name
    ]
    below = [path for path in paths if path.parent != folder]
    files = _readable(
        [path for path in paths if path.parent == folder], format, skipped
    ) or _newest_events([path for path in below if "tfevents" in path.name], skipped, notes)
    if not files:
        # What an old profiler left in place of a profile gets its own advice.
        _readable([path for path in below if path.name == "local.trace"], None, skipped)
        raise DecodeError("; ".join([_NOTHING, *skipped[:_MOST_NAMED]]))
    files = _without_repeats(files, skipped)
    notes += [f"left out {reason}" for reason in skipped[:_MOST_NAMED]]
    if len(skipped) > _MOST_NAMED:
        notes.append(f"left out {counted(len(skipped) - _MOST_NAMED, 'more file')}")
    return files


def _is_profile(path: Path) -> bool:
    return path.name.endswith((".xplane.pb", ".xplane.pb.gz", ".xplane.riegeli"))


def _files_below(folder: Path) -> list[Path]:
    """Without hidden ones. A folder that several links lead to is entered once."""
    found: list[Path] = []
    entered = set()
    os.scandir(folder).close()  # os.walk would pass over a folder that cannot be read.
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in entered:
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return found


def _newest_capture(profiles: list[Path], notes: list[str]) -> list[TraceFile]:
    """A capture is a folder with a file for each host. The profiler names it by its time."""
    captures = {path.parent for path in profiles}
    if all(_TIME.fullmatch(capture.name) for capture in captures):
        newest = max(profiles, key=lambda path: path.parent.name.replace("-", "_")).parent
    else:
        newest = max(profiles, key=lambda path: path.stat().st_mtime).parent
    if len(captures) > 1:
        notes.append(f"of {len(captures)} captures, the newest was read: {newest}")
    chosen = [path for path in profiles if path.parent == newest]
    names = {path.name for path in chosen}
    errors: list[str] = []
    files = _readable([p for p in chosen if p.suffix != ".gz" or p.stem not in names], None, errors)
    if not files:
        raise DecodeError("; ".join([*errors[:_MOST_NAMED], *notes]))
    notes += [f"left out {error}" for error in errors]
    # The processes of one machine state the same host, and only their files' names differ.
    uses = Counter(file.profile.host for file in files if file.profile)
    for file in files:
        if file.profile and uses[file.profile.host] > 1:
            file.profile.host = Path(file.path).name.partition(".xplane")[0]
    return files


def _later_run(profile: Path, paths: list[Path]) -> Path | None:
    """A `fit` that ends before its `profile_batch` leaves the capture of an earlier run."""
    captured = profile.stat().st_mtime
    for path in reversed(_in_order(path for path in paths if path.parent.name == "train")):
        name = _EVENT_FILE.fullmatch(path.name)
        # The last test fails where copying has changed the files' times.
        if name and captured < int(name[1]) <= path.stat().st_mtime:
            return path
    return None


def _newest_events(paths: list[Path], skipped: list[str], notes: list[str]) -> list[TraceFile]:
    """The event files of one run, where a log directory has a folder for each."""
    by_time = sorted(paths, key=lambda path: natural(path.name))  # Names begin with the time.
    runs = list(dict.fromkeys(path.parent for path in reversed(by_time)))
    for_nothing: list[str] = []
    for run in runs:
        own: list[str] = []
        if files := _readable([path for path in paths if path.parent == run], None, own):
            if len(runs) > 1:
                notes.append(f"of {len(runs)} runs, the newest with traced steps was read: {run}")
            skipped += own
            return files
        for_nothing += own
    skipped += for_nothing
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
        elif first := next((one for one in namesakes if _is_repeat(file, one)), None):
            skipped.append(f"{file.path}: it repeats {Path(first.path).name}")
        else:
            kept.append(file)
            namesakes.append(file)
    return kept


def _is_repeat(one: TraceFile, other: TraceFile) -> bool:
    tracks = [[step.tracks for step in file.steps] for file in (one, other)]
    return tracks[0] == tracks[1] and one.profile == other.profile


def _readable(paths: list[Path], format: Format | None, skipped: list[str]) -> list[TraceFile]:
    files = []
    for path in _in_order(paths):
        try:
            files.append(read_file(path, format))
        except DecodeError as error:
            skipped.append(f"{path}: {error}")
    return files


def _in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: (natural(str(path)), path))
