"""Reads the traced steps of a TensorBoard event file, a record at a time.

Every checksum is verified but a summary's: summaries can be gigabytes of images, and none is used.
"""

from collections.abc import Iterator

from tfconfig_msgs._io import UnknownContent, masked_crc, starts_as_records
from tfconfig_msgs._profiles import require_few_events
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.records._internal import HEADER_SIZE, RecordError, frames
from tfconfig_msgs.steps._input.readers.step_stats import entry_count, read_step_stats
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._model import StepModel

_CUT = "the file ends inside a record, as while a job still writes it; the whole ones were read"
_WAY_OUT = (
    "a profile is a file of its own, under the log directory; for a Session, run with "
    "trace_level=RunOptions.FULL_TRACE, and call the writer's add_run_metadata"
)
_DATA_SET = "this is a TFRecord file of other data than events; give the log directory"
_MOST_NAMED = 10


def read(source: Source) -> list[StepModel] | None:
    if not starts_as_records(source.contents.peek(HEADER_SIZE)):
        return None
    steps, has_graphs = [], False
    damage: list[str] = []
    damaged_count = 0
    ending: list[str] = []
    for offset, data, checksum in _records(source, ending):
        event = _event(data)
        if offset == 0 and not event.ListFields() and masked_crc(data) == checksum:
            raise UnknownContent(_DATA_SET)
        try:
            if not event.HasField("summary") and masked_crc(data) != checksum:
                raise DecodeError("its checksum is wrong")
            if event.HasField("tagged_run_metadata"):
                tagged = event.tagged_run_metadata
                require_few_events(tagged.run_metadata, 1, 1, 2)  # Down to node_stats.
                metadata = parse_binary(tagged.run_metadata, RunMetadata)
                if entry_count(metadata.step_stats):
                    name = tagged.tag or f"step {event.step}"
                    steps.append(read_step_stats(metadata.step_stats, name))
                elif metadata.partition_graphs or metadata.function_graphs:
                    has_graphs = True
            elif not steps and not has_graphs:
                has_graphs = _has_graph(event)
        except DecodeError as error:
            damaged_count += 1
            if damaged_count <= _MOST_NAMED:
                damage.append(f"the record at byte {offset} is damaged, and is left out: {error}")
    if damaged_count > _MOST_NAMED:
        damage.append(
            f"also left out as damaged: {counted(damaged_count - _MOST_NAMED, 'more record')}"
        )
    if not steps:
        holds = "graphs, but no times" if has_graphs else "no traced step"
        raise DecodeError("; ".join([f"this event file holds {holds}", _WAY_OUT, *damage, *ending]))
    source.notes += damage + ending
    return steps


def _event(data: bytes) -> Event:
    """The event, or an empty one if it does not parse. Only the checksum tells that from damage."""
    try:
        return parse_binary(data, Event)
    except DecodeError:
        return Event()


def _records(source: Source, problems: list[str]) -> Iterator[tuple[int, bytes, int]]:
    try:
        for batch, checksums in frames(source.contents):
            for (_, offset, (data,)), checksum in zip(batch.parts(1), checksums, strict=True):
                yield offset, data, checksum
    except RecordError as error:
        problems.append(_CUT if error.is_cut else f"{error}; the rest is left out")


def _has_graph(event: Event) -> bool:
    plugins = (value.metadata.plugin_data.plugin_name for value in event.summary.value)
    return bool(event.graph_def) or any(name.startswith("graph") for name in plugins)
