"""Reads one file, whose format is known by its content."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Literal

from tfconfig_msgs._support.files import DAMAGED_GZIP, PathLike, unzipped
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import (
    Format,
    decode,
    format_of,
    holds_message,
    parse_binary,
    read_rest,
)
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.step_stats_pb2 import NodeExecStats, StepStats
from tfconfig_msgs.pb.xplane_pb2 import XSpace
from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._input.readers import unread
from tfconfig_msgs.steps._input.readers.event_file import (
    HEADER_SIZE,
    is_event_file,
    read_event_file,
)
from tfconfig_msgs.steps._input.readers.step_stats import entry_count, read_step_stats
from tfconfig_msgs.steps._input.readers.timeline import is_timeline, read_timeline
from tfconfig_msgs.steps._input.readers.xplane import is_profile, read_xspace
from tfconfig_msgs.steps._model import StepModel

STANDARD_INPUT = "-"
NO_ENTRIES = (
    "there are no trace entries; turn tracing on with session.run(..., options=RunOptions("
    "trace_level=RunOptions.FULL_TRACE), run_metadata=metadata), and save that metadata"
)
_ONLY_GRAPHS = (
    "this RunMetadata holds graphs, but no times; for a tf.function, capture a profile with "
    "tf.profiler.experimental.Profile; for a Session, set trace_level=RunOptions.FULL_TRACE"
)
# Field 1 within field 1 has a length. In an XSpace it is a number.
_STARTS_AS_STEP = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\n(?<!\x00\n)").match
_NO_WORK = (
    "this profile holds no op and no step; run the model between the profiler's start and stop, "
    "and with Keras choose a profile_batch that is reached"
)
Source = Literal["profile", "message", "event file", "Timeline JSON"]


@dataclass
class TraceFile:
    """Either a profile, which is not yet divided, or steps."""

    path: PathLike
    source: Source
    notes: list[str]
    steps: list[StepModel] = field(default_factory=list)
    profile: Profile | None = None


def label(path: PathLike) -> str:
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def read_file(path: PathLike, format: Format | None) -> TraceFile:
    """`format` is that of a RunMetadata or a StepStats. Errors do not name the file."""
    notes: list[str] = []
    name = Path(label(path)).name
    with _contents(path) as (head, stream):
        if is_event_file(head):
            return TraceFile(path, "event file", notes, read_event_file(head, stream, notes))
        data = read_rest(stream, head)
    if is_timeline(data) and not data.startswith(unread.OUR_TRACE):
        stats = read_timeline(data)
        if not entry_count(stats):
            raise DecodeError(NO_ENTRIES)
        return TraceFile(path, "Timeline JSON", notes, [read_step_stats(stats, name)])
    if problem := unread.by_its_start(data):
        raise DecodeError(problem)
    if space := _as_xspace(data):
        del data
        profile = read_xspace(space, name.partition(".xplane")[0], notes)
        if not profile.tracks and not profile.markers:
            raise DecodeError("; ".join([_NO_WORK, *notes]))
        return TraceFile(path, "profile", notes, profile=profile)
    stats = _as_message(data, format, format_of(path), notes)
    return TraceFile(path, "message", notes, [read_step_stats(stats, name)])


def is_worth_keeping(path: PathLike) -> bool:
    """True for a message or a trace's input, and False for an earlier trace, whatever its name."""
    with suppress(DecodeError, *DAMAGED_GZIP), _contents(path) as (head, stream):
        start = head + stream.read(1000)
        if start.startswith(unread.OUR_TRACE):
            return False
        if is_event_file(head) or is_timeline(start):
            return True
    return holds_message(path)


@contextmanager
def _contents(path: PathLike) -> Iterator[tuple[bytes, IO[bytes]]]:
    """The first bytes, unzipped, and the stream with the rest."""
    with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as file:
        stream = unzipped(file)
        try:
            head = stream.read(HEADER_SIZE)
        except DAMAGED_GZIP as error:
            raise DecodeError(f"the gzip data is damaged: {error}") from None
        yield head, stream


def _as_xspace(data: bytes) -> XSpace | None:
    if _STARTS_AS_STEP(data):  # Parsing it as an XSpace would have protobuf 3.19 log an error.
        return None
    with suppress(DecodeError):
        space = parse_binary(data, XSpace)
        if is_profile(space) or any(plane.name == "Task Environment" for plane in space.planes):
            return space
    return None


def _as_message(
    data: bytes, format: Format | None, by_extension: Format | None, notes: list[str]
) -> StepStats:
    """The extension settles what fits several formats, but a wrong one is no obstacle."""
    try:
        return _as_step_stats(data, format, by_extension, notes)
    except DecodeError:
        if by_extension and not format:
            with suppress(DecodeError):
                return _as_step_stats(data, None, None, notes)
        raise


def _as_step_stats(
    data: bytes, format: Format | None, by_extension: Format | None, notes: list[str]
) -> StepStats:
    """The bytes of a RunMetadata can parse as a StepStats, and the other way round."""
    suspect, errors = [], []
    without_entries = None
    for message_type in RunMetadata, StepStats:
        try:
            decoded = decode(data, message_type, format, by_extension)
        except DecodeError as error:
            errors.append(f"as a {message_type.__name__}, {error}")
            continue
        message: Any = decoded.message
        stats: StepStats = message.step_stats if message_type is RunMetadata else message
        if entry_count(stats) and not decoded.notes:
            return stats
        if entry_count(stats):
            suspect.append((stats, decoded.notes))
        elif not decoded.notes and without_entries is None:
            has_graphs = message_type is RunMetadata and (
                message.partition_graphs or message.function_graphs
            )
            without_entries = _ONLY_GRAPHS if has_graphs else NO_ENTRIES
    for stats, own_notes in suspect:
        # Other messages can parse as entries too, but not as entries with a time.
        if any(_has_time(entry) for device in stats.dev_stats for entry in device.node_stats):
            notes += own_notes
            return stats
    problem = without_entries or unread.by_its_fields(data)
    raise DecodeError(problem or "; ".join(["this is no trace", *errors]))


def _has_time(entry: NodeExecStats) -> bool:
    starts = entry.all_start_micros, entry.all_start_nanos
    return any((*starts, entry.all_end_rel_micros, entry.all_end_rel_nanos))
