"""The events of one name on one line, as columns.

A Python object for each event, and for each of its stats, is what makes a profile slow to read.
So events stay bytes. Those of one name are joined, and parsed as one message whose fields are all
repeated: protobuf then gives each field of them all as a list.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from operator import add, sub
from typing import Any

from google.protobuf.message import DecodeError

from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._runtime.wire import delimited
from tfconfig_msgs.pb.xplane_pb2 import XEvent, XPlane, XStat

_BOUNDARY = b"\xff"  # Stands before each event's stats. No stat has these bytes.
_STAT_FIELDS = {
    1: ("metadata_id", "int64"),
    2: ("double_value", "double"),
    3: ("uint64_value", "uint64"),
    4: ("int64_value", "int64"),
    5: ("str_value", "string"),
    6: ("bytes_value", "bytes"),
    7: ("ref_value", "uint64"),
}


@dataclass
class Events:
    """They have the same stats. Times are in nanoseconds."""

    name: str
    starts: list[int]
    durations: list[int]
    stats: dict[str, list[Any]]

    def column(self, name: str, default: object = None) -> list[Any]:
        return self.stats.get(name) or [default] * len(self.starts)


class Stats:
    """Reads the stats of one plane, as far as they have one of the `wanted` names."""

    def __init__(self, plane: XPlane, wanted: Collection[str]) -> None:
        self._strings = {id: metadata.name for id, metadata in plane.stat_metadata.items()}
        self.names = {id: name for id, name in self._strings.items() if name in wanted}
        self.one = lru_cache(maxsize=1 << 14)(lambda data: self._decoded(parsed(XStat, data)))

    def by_name(self, stats: Sequence[XStat]) -> dict[str, Any]:
        own = (self._decoded(stat) for stat in stats if stat.metadata_id in self.names)
        return {self.names[id]: value for id, value in own}

    def column(self, stats: list[bytes]) -> tuple[list[int], list[Any] | None]:
        """The id of each, and their values if all have one id, which is wanted."""
        count = len(stats)
        if stats[0] == stats[-1] and stats.count(stats[0]) == count:
            id, value = self.one(stats[0])
            return [id] * count, [value] * count if id in self.names else None
        joined = parsed(_classes()["stats"], b"".join(stats))
        ids = joined.metadata_id[:]
        if len(ids) != count:  # An id of 0 is not written.
            ids = [self.one(stat)[0] for stat in stats]
        if ids[0] not in self.names or ids.count(ids[0]) != count:
            return ids, None
        for field, values in joined.ListFields():
            if field.name != "metadata_id" and len(values) == count:
                if field.name == "ref_value":
                    return ids, [self._strings.get(key, "") for key in values[:]]
                return ids, values[:]
        return ids, [self.one(stat)[1] for stat in stats]

    def _decoded(self, stat: XStat) -> tuple[int, Any]:
        which = stat.WhichOneof("value")
        if which == "ref_value":
            return stat.metadata_id, self._strings.get(stat.ref_value, "")
        return stat.metadata_id, getattr(stat, which) if which else ""


@dataclass
class Group:
    """Events of one name, not yet parsed. `problems` takes what is wrong with them."""

    name: str
    short_name: str
    common: dict[str, Any]  # The stats of the name's metadata.
    serialized: list[bytes]
    origin: int
    stats: Stats
    problems: set[str]

    def first_stats(self) -> dict[str, Any]:
        return self.common | self.stats.by_name(parsed(XEvent, self.serialized[0]).stats)

    def without_stats(self) -> Events:
        return self._events(self.serialized, {})

    def with_stats(self) -> Iterator[Events]:
        """In as many parts as there are sets of stats."""
        pending = [self.serialized]
        while pending:
            events = pending.pop()
            columns, shapes = self._columns(events)
            if shapes:
                pending += _grouped(shapes, events).values()
            else:
                common = {name: [value] * len(events) for name, value in self.common.items()}
                yield self._events(events, common | columns)

    def _columns(self, events: list[bytes]) -> tuple[dict[str, list[Any]], list[int]]:
        """The stats by name, or else for each event a number that tells their shapes apart."""
        count, boundary = len(events), delimited(4, _BOUNDARY)
        stats = parsed(_classes()["with stats"], boundary + boundary.join(events)).stats[:]
        if stats.count(_BOUNDARY) != count:
            raise DecodeError("an event is cut short")
        width = len(stats) // count
        if len(stats) % count or stats[::width].count(_BOUNDARY) != count:
            starts = [position for position, stat in enumerate(stats) if stat == _BOUNDARY]
            return {}, [end - start for start, end in pairwise([*starts, len(stats)])]
        columns = {}
        for position in range(1, width):
            ids, values = self.stats.column(stats[position::width])
            if values is not None:
                columns[self.stats.names[ids[0]]] = values
            elif not self.stats.names.keys().isdisjoint(ids):
                return {}, ids
        return columns, []

    def _events(self, events: list[bytes], stats: dict[str, list[Any]]) -> Events:
        joined = parsed(_classes()["times"], b"".join(events))
        offsets, lengths = joined.offset_ps[:], joined.duration_ps[:] or [0] * len(events)
        if not len(offsets) == len(lengths) == len(events):  # A 0 is not written.
            each = [parsed(XEvent, event) for event in events]
            kept = [n for n, event in enumerate(each) if not event.num_occurrences]
            if len(kept) < len(each):
                self.problems.add("events that sum up several runs have no start, and are left out")
                stats = {name: [values[n] for n in kept] for name, values in stats.items()}
            offsets, lengths = (
                [each[n].offset_ps for n in kept],
                [each[n].duration_ps for n in kept],
            )
        if min(lengths, default=0) < 0:
            self.problems.add("some events end before they start, and count as 0")
            lengths = [max(length, 0) for length in lengths]
        # Both ends are rounded, so that what was nested stays nested.
        shift = 1000 * self.origin + 500
        starts = [(offset + shift) // 1000 for offset in offsets]
        durations = [length // 1000 for length in lengths]
        if 1000 * sum(durations) != sum(lengths):  # A host's are whole nanoseconds.
            ends = [(end + shift) // 1000 for end in map(add, offsets, lengths)]
            durations = list(map(sub, ends, starts))
        return Events(self.name, starts, durations, stats)


def by_metadata_id(events: list[bytes]) -> dict[int, list[bytes]]:
    ids = parsed(_classes()["ids"], b"".join(events)).metadata_id[:]
    if len(ids) != len(events):
        ids = [parsed(XEvent, event).metadata_id for event in events]
    return _grouped(ids, events)


def _grouped(keys: list[int], events: list[bytes]) -> dict[int, list[bytes]]:
    groups: dict[int, list[bytes]] = defaultdict(list)
    # Every event of a profile comes through here, so the loop is left to `map`.
    deque(map(list.append, map(groups.__getitem__, keys), events), maxlen=0)
    return groups


@cache
def _classes() -> dict[str, Any]:
    skipped = {
        1: ("last_id", "int64"),
        2: ("last_offset", "int64"),
        3: ("last_length", "int64"),
        4: ("last_stats", "bytes"),
    }
    return {
        "ids": partial_class(Ids=skipped | {1: ("metadata_id", "int64")}),
        "times": partial_class(
            Times=skipped | {2: ("offset_ps", "int64"), 3: ("duration_ps", "int64")}
        ),
        "with stats": partial_class(WithStats=skipped | {4: ("stats", "bytes")}),
        "stats": partial_class(Stats=_STAT_FIELDS),
    }
