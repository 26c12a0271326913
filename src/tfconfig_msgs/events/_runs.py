"""The runs of a log folder, and the events of each."""

import errno
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tfconfig_msgs._io import (
    File,
    expanded,
    files_below,
    is_folder,
    is_pattern,
    label,
    local,
    opened,
)
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.records._internal import Batch, messages, verified

Runs = dict[str, list[File]]


def runs_of(path: File) -> Runs:
    """A run is a folder with event files, which go in the order of their names."""
    if not isinstance(path, str | os.PathLike) or not (is_folder(path) or is_pattern(local(path))):
        return {".": [path]}
    root = next(one for one in (Path(path), *Path(path).parents) if one.is_dir())
    matches = list(map(Path, expanded([path])))
    below = (files_below(one, with_hidden=True) if one.is_dir() else [one] for one in matches)
    files = {file for own in below for file in own if is_event_file(file)}
    if not (files := files or set(filter(Path.is_file, matches))):
        problem = "no file at any depth has `tfevents` in its name"
        raise FileNotFoundError(errno.ENOENT, problem, os.fspath(path))
    runs = defaultdict(list)
    for file in sorted(files, key=lambda file: file.name):
        runs[file.parent.relative_to(root).as_posix()].append(file)
    return {run: [*runs[run]] for run in sorted(runs)}


def is_event_file(path: Path) -> bool:
    return "tfevents" in path.name


def total_size(runs: Runs) -> int:
    """For a progress bar. 0 if it is not known."""
    paths = (Path(label(file)) for files in runs.values() for file in files)
    return sum(path.stat().st_size for path in paths if path.is_file())


def events_of(file: File, notes: list[str], advance: Advance) -> Iterator[list[Event]]:
    """A cut just ends the file: its process was killed, or still writes. Progress is in bytes."""

    def warn(note: str) -> None:
        notes.append(f"{label(file) or 'the file'}: {note}")

    with opened(file, of_records=True) as contents:
        yield from messages(_counted(verified(contents, allow_cut=True), advance), Event, warn)


def _counted(batches: Iterator[Batch], advance: Advance) -> Iterator[Batch]:
    done = 0
    for batch in batches:
        advance(batch.offset - done)
        done = batch.offset
        yield batch
