"""The events of one name on one line, as columns.

Events stay bytes. The events of one name are joined, and parsed as one message whose fields are
all repeated: protobuf then gives each field's values as one list.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from operator import add, sub
from typing import Any, TypeVar

from google.protobuf.message import DecodeError

from tfconfig_msgs._profiles.stats import SKIPPED_FIELDS, VALUE_FIELDS, Columns, Stats
from tfconfig_msgs._runtime import wire
from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.pb.xplane_pb2 import XEvent

_Key = TypeVar("_Key", bound=Hashable)
_Event = TypeVar("_Event")
# Stands before each event: a stat whose id is 0, which no writer spells out.
_BOUNDARY = wire.delimited(4, b"\x08\x00")


@dataclass
class Events:
    """Events of one name that have the same set of stats. Times are in nanoseconds."""

    name: str
    starts: list[int]
    durations: list[int]
    stats: Mapping[str, list[Any]]

    def column(self, name: str, default: object = None) -> list[Any]:
        return self.stats[name] if name in self.stats else [default] * len(self.starts)


@dataclass
class Group:
    """Events of one name, not yet parsed. Parsing adds any defects to `problems`."""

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
        joined = parsed(_classes()["times"], b"".join(self.serialized))
        _, starts, durations = self._times(self.serialized, joined)
        return Events(self.name, starts, durations, {})

    def with_stats(self) -> Iterator[Events]:
        """Parses the events, and gives one `Events` for each set of stats."""
        for events, joined, ids in self._alike(self.serialized):
            events, starts, durations = self._times(events, joined)
            columns = Columns(events, ids, self.common, self.stats)
            yield Events(self.name, starts, durations, columns)

    def _alike(self, events: list[bytes]) -> Iterator[tuple[list[bytes], Any, Sequence[int]]]:
        """Groups events by their stats' ids. Gives each group, its merged message, and the ids."""
        joined = parsed(_classes()["outline"], _BOUNDARY + _BOUNDARY.join(events))
        if 0 in self.stats.names:  # The id 0 is not written, so it shows in no outline.
            stat_ids = [tuple(s.metadata_id for s in parsed(XEvent, raw).stats) for raw in events]
            for ids, alike in grouped(stat_ids, events).items():
                yield alike, parsed(_classes()["times"], b"".join(alike)), ids
            return
        # Packed, the ids of a million stats are compared without an object for any of them.
        data = joined.last_stats.SerializeToString()
        _, start, end = wire.read_field(data, 0)
        packed = data[start:end]
        if packed.count(0) != len(events):
            raise DecodeError("an event is cut short")
        if packed == packed[: len(packed) // len(events)] * len(events):
            all_ids = joined.last_stats.ids
            yield events, joined, all_ids[1 : len(all_ids) // len(events)]
            return
        for alike in grouped(packed.split(b"\0")[1:], events).values():
            ids = parsed(_classes()["outline"], alike[0]).last_stats.ids[:]
            yield alike, parsed(_classes()["times"], b"".join(alike)), ids

    def _times(self, events: list[bytes], joined: Any) -> tuple[list[bytes], list[int], list[int]]:
        """The events that have a start, their starts, and their durations."""
        offsets, lengths = joined.offset_ps[:], joined.duration_ps[:] or [0] * len(events)
        if not len(offsets) == len(lengths) == len(events):  # A 0 is not written.
            unpacked = [parsed(XEvent, event) for event in events]
            kept = [n for n, event in enumerate(unpacked) if not event.num_occurrences]
            if len(kept) < len(unpacked):
                self.problems.add("events that sum up several runs have no start, and are left out")
            events = [events[n] for n in kept]
            offsets = [unpacked[n].offset_ps for n in kept]
            lengths = [unpacked[n].duration_ps for n in kept]
        if min(lengths, default=0) < 0:
            self.problems.add("some events end before they start, and count as 0")
            lengths = [max(length, 0) for length in lengths]
        # Both ends are rounded, so that what was nested stays nested.
        shift = 1000 * self.origin + 500
        starts = [(offset + shift) // 1000 for offset in offsets]
        durations = list(map(self.stats.nanoseconds.__getitem__, lengths))
        if 1000 * sum(durations) != sum(lengths):  # A host's durations are whole nanoseconds.
            ends = [(end + shift) // 1000 for end in map(add, offsets, lengths)]
            durations = list(map(sub, ends, starts))
        return events, starts, durations


def grouped(keys: Iterable[_Key], events: Iterable[_Event]) -> dict[_Key, list[_Event]]:
    groups: dict[_Key, list[_Event]] = defaultdict(list)
    # Every event of a profile comes through here, so the loop is left to `map`.
    deque(map(list.append, map(groups.__getitem__, keys), events), maxlen=0)
    return groups


@cache
def _classes() -> dict[str, Any]:
    times = SKIPPED_FIELDS | {2: ("offset_ps", "int64"), 3: ("duration_ps", "int64")}
    values = {number: (f"last_{name}", kind) for number, (name, kind) in VALUE_FIELDS.items()}
    return {
        "times": partial_class(Times=times),
        # protobuf merges a message that comes again, so `last_stats` gathers all stats' ids.
        "outline": partial_class(
            Outline=times | {4: ("last_stats", "Stat")},
            Stat={1: ("ids", "int64")} | values | {5: ("last_str_value", "bytes")},
        ),
    }
