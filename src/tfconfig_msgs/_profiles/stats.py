"""The stats of events, as columns that are decoded when they are asked for.

A Python object for each stat is what makes a profile slow to read. So the stats stay in protobuf's
memory. A column's stats are joined, and parsed as one message whose fields are all repeated.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.pb.xplane_pb2 import XEvent, XPlane, XStat

SKIPPED_FIELDS = {  # An XEvent's fields, declared so that parsing skips them cheaply.
    1: ("last_id", "int64"),
    2: ("last_offset", "int64"),
    3: ("last_length", "int64"),
    4: ("last_stats", "bytes"),
}
VALUE_FIELDS = {
    2: ("double_value", "double"),
    3: ("uint64_value", "uint64"),
    4: ("int64_value", "int64"),
    5: ("str_value", "string"),
    6: ("bytes_value", "bytes"),
    7: ("ref_value", "uint64"),
}


class Stats:
    """Reads the stats of one plane that have one of the `wanted` names."""

    def __init__(self, plane: XPlane, wanted: Collection[str]) -> None:
        self._strings = strings = _Strings(
            (id, metadata.name) for id, metadata in plane.stat_metadata.items()
        )
        self.names = {id: name for id, name in self._strings.items() if name in wanted}
        self.nanoseconds = _Nanoseconds()
        self.value = lru_cache(maxsize=1 << 14)(lambda data: strings.value(parsed(XStat, data)))

    def by_name(self, stats: Sequence[XStat]) -> dict[str, Any]:
        names = self.names
        return {
            names[s.metadata_id]: self._strings.value(s) for s in stats if s.metadata_id in names
        }

    def values(self, stats: list[bytes]) -> list[Any]:
        count = len(stats)
        if stats[0] == stats[-1] and stats.count(stats[0]) == count:
            return [self.value(stats[0])] * count
        for field, values in parsed(_values_class(), b"".join(stats)).ListFields():
            if field.number in VALUE_FIELDS and len(values) == count:
                is_ref = field.name == "ref_value"
                return list(map(self._strings.__getitem__, values[:])) if is_ref else values[:]
        return list(map(self.value, stats))


class _Strings(dict[int, str]):
    def __missing__(self, id: int) -> str:
        return ""

    def value(self, stat: XStat) -> Any:
        which = stat.WhichOneof("value")
        if which == "ref_value":
            return self[stat.ref_value]
        return getattr(stat, which) if which else ""


class _Nanoseconds(dict[int, int]):
    """Nanoseconds by picoseconds. Durations repeat, so sharing the ints saves memory and time."""

    def __missing__(self, picoseconds: int) -> int:
        if len(self) < 1 << 16:
            self[picoseconds] = picoseconds // 1000
        return picoseconds // 1000


class Columns(Mapping[str, list[Any]]):
    """The stats of events that all have these stat `ids`, in order, and the `common` values."""

    def __init__(
        self, events: list[bytes], ids: Sequence[int], common: dict[str, Any], stats: Stats
    ) -> None:
        self._events, self._width, self._common, self._stats = events, len(ids), common, stats
        self._positions = {stats.names[id]: n for n, id in enumerate(ids) if id in stats.names}
        self._decoded: dict[str, list[Any]] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._positions or name in self._common

    def __iter__(self) -> Iterator[str]:
        return iter(self._common | self._positions)

    def __len__(self) -> int:
        return len(self._common | self._positions)

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self._positions:
            return [self._common[name]] * len(self._events)
        if name not in self._decoded:
            self._decoded[name] = self._column(name)
        return self._decoded[name]

    def _column(self, name: str) -> list[Any]:
        if not self._events:
            return []
        if len(self._serialized) == self._width * len(self._events):
            return self._stats.values(self._serialized[self._positions[name] :: self._width])
        # Some stat has the id 0, which is not written, so `ids` lacks it.
        return [self._stats.by_name(parsed(XEvent, event).stats)[name] for event in self._events]

    @cached_property
    def _serialized(self) -> Any:
        return parsed(_stats_class(), b"".join(self._events)).stats


@cache
def _stats_class() -> Any:
    return partial_class(Event=SKIPPED_FIELDS | {4: ("stats", "bytes")})


@cache
def _values_class() -> Any:
    return partial_class(Stat={1: ("last_id", "int64")} | VALUE_FIELDS)
