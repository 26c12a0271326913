"""Reads a saved RunMetadata or StepStats, in any format of `codec`."""

from contextlib import suppress
from typing import Any

from tfconfig_msgs._io import UnknownContent
from tfconfig_msgs._profiles import require_few_events
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Format, decode, format_of
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.step_stats_pb2 import NodeExecStats, StepStats
from tfconfig_msgs.steps._input.readers import unread
from tfconfig_msgs.steps._input.readers.step_stats import NO_ENTRIES, entry_count, read_step_stats
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._model import StepModel

_ONLY_GRAPHS = (
    "this RunMetadata holds graphs, but no times; for a tf.function, capture a profile with "
    "tf.profiler.experimental.Profile; for a Session, set trace_level=RunOptions.FULL_TRACE"
)


def read(source: Source) -> list[StepModel]:
    require_few_events(source.data, 1, 1, 2)  # step_stats, dev_stats, node_stats
    require_few_events(source.data, 1, 2)
    stats = _as_message(source.data, source.format, format_of(source.name), source.notes)
    return [read_step_stats(stats, source.name)]


def _as_message(
    data: bytes, format: Format | None, by_extension: Format | None, notes: list[str]
) -> StepStats:
    """Reads the StepStats in the extension's format, and by its content if the extension lies."""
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
    """Tries the data as a RunMetadata and as a StepStats, as either can parse as the other."""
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
    for stats, its_notes in suspect:
        # Other messages can parse as entries too, but not as entries with a time.
        if any(_has_time(entry) for device in stats.dev_stats for entry in device.node_stats):
            notes += its_notes
            return stats
    if problem := without_entries or unread.by_its_fields(data):
        raise DecodeError(problem)
    raise UnknownContent("; ".join(["this is no trace", *errors]))


def _has_time(entry: NodeExecStats) -> bool:
    starts = entry.all_start_micros, entry.all_start_nanos
    return any((*starts, entry.all_end_rel_micros, entry.all_end_rel_nanos))
