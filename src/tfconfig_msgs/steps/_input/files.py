"""Reads one file, whose format is known by its content."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from tfconfig_msgs._io import File, PathLike, opened, starts_as_records
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format, holds_message
from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._input.readers import event_file, message, timeline, unread, xplane
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._model import StepModel
from tfconfig_msgs.steps._origins import FileId
from tfconfig_msgs.steps._output.trace import OUR_TRACE


class _Reader(NamedTuple):
    read: Callable[[Source], Profile | list[StepModel] | None]  # None for another format.
    rank: int  # In a folder that mixes formats, only the files of the lowest rank are read.


# Readers are tried in this order. The streaming reader comes first, and the last takes any file.
_READERS = [
    _Reader(event_file.read, rank=3),
    _Reader(timeline.read, rank=4),
    _Reader(unread.refuse, rank=0),
    _Reader(xplane.read, rank=1),
    _Reader(message.read, rank=2),
]


@dataclass
class TraceFile:
    """Either a profile, which is not yet divided, or steps."""

    path: str
    id: FileId
    rank: int
    notes: list[str]
    steps: list[StepModel] = field(default_factory=list)
    profile: Profile | None = None


def read_file(file: File, format: Format | None) -> TraceFile:
    """Reads a file. `format` is for a RunMetadata or a StepStats. Errors do not name the file."""
    with opened(file) as contents:
        source = Source(contents, format)
        found, rank = next((got, rank) for read, rank in _READERS if (got := read(source)))
    if isinstance(found, Profile):
        return TraceFile(contents.name, source.file_id(), rank, source.notes, profile=found)
    return TraceFile(contents.name, source.file_id(), rank, source.notes, found)


def is_worth_keeping(path: PathLike) -> bool:
    """True for a message or a trace's input, and False for an earlier trace, whatever its name."""
    with suppress(DecodeError), opened(path) as contents:
        start = contents.peek(1000)
        if start.startswith(OUR_TRACE):
            return False
        if starts_as_records(start) or timeline.is_timeline(start):
            return True
    return holds_message(path)
