"""The real profiles, and small profiles and event files written by hand."""

import struct
from itertools import count
from typing import NamedTuple

from support import DATA, ROOT
from tfconfig_msgs import RunMetadata
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.xplane_pb2 import XLine, XPlane, XSpace

PROFILES = DATA / "profiles"
# Other people's GPU and TPU profiles, under public/, which are not ours to ship.
SHARED_PROFILES = ROOT.parent / "shared/data/profiles"


class Unsigned(int):
    """A stat that is stored as a `uint64_value`."""


class Reference(str):
    """A stat that is stored as a `ref_value`."""


class At(NamedTuple):
    name: str
    start_us: float
    duration_us: float
    stats: dict


class Line(NamedTuple):
    name: str
    events: tuple[At, ...]
    fields: dict


def at(name, start_us, duration_us, **stats):
    return At(name, start_us, duration_us, stats)


def marker(number, start_us, duration_us):
    return at("train", start_us, duration_us, step_num=number)


def line(name, *events, **fields):
    return Line(name, events, fields)


def plane(name, *lines, common=None, short_names=None, **stats):
    """`common` has the stats of the metadata, by event name. Each plane counts its ids from 1."""
    built = XPlane(name=name)
    stat_ids, event_ids = {}, {}

    def stat_id(name):
        id = stat_ids.setdefault(name, len(stat_ids) + 1)
        built.stat_metadata[id].name = name
        return id

    def event_id(name):
        id = event_ids.setdefault(name, len(event_ids) + 1)
        built.event_metadata[id].name = name
        return id

    def add(target, values):
        for key, value in values.items():
            stored = stat_id(str(value)) if isinstance(value, Reference) else value
            target.stats.add(metadata_id=stat_id(key), **{_STAT_FIELDS[type(value)]: stored})

    add(built, stats)
    for id, (line_name, events, fields) in zip(count(1), lines):
        own = XLine(name=line_name, **{"id": id, **fields})
        for event in events:
            times = {"offset_ps": event.start_us, "duration_ps": event.duration_us}
            times = {key: round(time * 10**6) for key, time in times.items()}
            add(own.events.add(metadata_id=event_id(event.name), **times), event.stats)
        built.lines.append(own)
    for event_name, values in (common or {}).items():
        add(built.event_metadata[event_id(event_name)], values)
    for event_name, short in (short_names or {}).items():
        built.event_metadata[event_id(event_name)].display_name = short
    return built


_STAT_FIELDS = {
    int: "int64_value",
    Unsigned: "uint64_value",
    float: "double_value",
    str: "str_value",
    bytes: "bytes_value",
    Reference: "ref_value",
}


def host(*events):
    """A host with one thread."""
    return plane("/host:CPU", line("python", *events))


def xspace(*planes, **fields):
    return XSpace(planes=planes, **fields).SerializeToString()


def masked_crc(data):
    """Bit by bit, as the definition has it."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def header(size):
    length = struct.pack("<Q", size)
    return length + struct.pack("<I", masked_crc(length))


def framed(data):
    return header(len(data)) + data + struct.pack("<I", masked_crc(data))


def record(**fields):
    return framed(Event(wall_time=1.5e9, **fields).SerializeToString())


def traced(tag, stats, **fields):
    metadata = RunMetadata(step_stats=stats).SerializeToString()
    return record(tagged_run_metadata={"tag": tag, "run_metadata": metadata}, **fields)


FIRST_RECORD = record(file_version="brain.Event:2")
