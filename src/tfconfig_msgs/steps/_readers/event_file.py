"""Reads the traced steps of a TensorBoard event file, a record at a time.

A record is a length, its checksum, an `Event`, and that one's checksum.
"""

import struct
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import IO

from tfconfig_msgs._support.files import DAMAGED_GZIP
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import parse_binary, require_size
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.steps._model import StepModel
from tfconfig_msgs.steps._readers.step_stats import entry_count, read_step_stats

_HEADER, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<I")
HEADER_SIZE = _HEADER.size
_CUT = "the file ends inside a record, as while a job still writes it; the whole ones were read"


def is_event_file(head: bytes) -> bool:
    return len(head) == HEADER_SIZE and _record_size(head) is not None


def read_event_file(head: bytes, stream: IO[bytes], notes: list[str]) -> list[StepModel]:
    """`head` is what has been read of the stream."""
    steps, has_graphs = [], False
    problems: list[str] = []
    for offset, data, checksum in _records(head, stream, problems):
        try:
            event = parse_binary(data, Event)
            if event.HasField("tagged_run_metadata"):
                # Only these are verified: the checksum of gigabytes of images would take minutes.
                if _masked_crc(data) != checksum:
                    raise DecodeError("its checksum is wrong")
                tagged = event.tagged_run_metadata
                stats = parse_binary(tagged.run_metadata, RunMetadata).step_stats
                if entry_count(stats):
                    steps.append(read_step_stats(stats, tagged.tag or f"step {event.step}"))
            elif not steps and not has_graphs:
                has_graphs = _has_graph(event)
        except DecodeError as error:
            if len(problems) < 10:
                problems.append(f"the record at byte {offset} is damaged, and is left out: {error}")
    if not steps:
        holds = "graphs, but no times" if has_graphs else "no traced step"
        advice = "a profile lies under plugins/profile, so give the log directory"
        raise DecodeError("; ".join([f"this event file holds {holds}; {advice}", *problems]))
    notes += problems
    return steps


def _records(
    head: bytes, stream: IO[bytes], problems: list[str]
) -> Iterator[tuple[int, bytes, int]]:
    """The offset, the data and the stated checksum of each whole record."""
    offset = 0
    try:
        while len(head) == HEADER_SIZE:
            size = _record_size(head)
            if size is None:
                problems.append(f"the file is damaged at byte {offset}, and the rest is left out")
                return
            require_size(size, what=f"the record at byte {offset}")
            data, tail = stream.read(size), stream.read(_CHECKSUM.size)
            if len(tail) < _CHECKSUM.size:
                break
            yield offset, data, _CHECKSUM.unpack(tail)[0]
            offset += HEADER_SIZE + size + _CHECKSUM.size
            head = stream.read(HEADER_SIZE)
    except DAMAGED_GZIP as error:
        problems.append(f"the gzip data is damaged, and the rest is left out: {error}")
        return
    if head:
        problems.append(_CUT)


def _has_graph(event: Event) -> bool:
    plugins = (value.metadata.plugin_data.plugin_name for value in event.summary.value)
    return bool(event.graph_def) or any(name.startswith("graph") for name in plugins)


@lru_cache(maxsize=1024)  # Scalars come by the million, in a few sizes.
def _record_size(header: bytes) -> int | None:
    size, checksum = _HEADER.unpack(header)
    return int(size) if _masked_crc(header[:8]) == checksum else None


def _masked_crc(data: bytes) -> int:
    """CRC-32C, which the standard library lacks, rotated and offset as TensorFlow does it."""
    table, crc = _crc_table(), 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 0xFF] ^ (crc >> 8)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


@cache
def _crc_table() -> list[int]:
    table = []
    for crc in range(256):
        for _ in range(8):
            crc = (crc >> 1) ^ 0x82F63B78 if crc & 1 else crc >> 1
        table.append(crc)
    return table
