"""An XSpace, the `.xplane.pb` of one host, as planes and lines whose events are read on demand."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import Any

from google.protobuf.message import DecodeError

from tfconfig_msgs._profiles.columns import Group, grouped
from tfconfig_msgs._profiles.limits import require_few_events
from tfconfig_msgs._profiles.stats import SKIPPED_FIELDS, Stats
from tfconfig_msgs._runtime import wire
from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.wording import shortened
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.pb.xplane_pb2 import XEvent, XLine, XPlane, XSpace

DAMAGED = "this profile is cut short or damaged; copy it again, in binary mode"
RIEGELI = bytes.fromhex("83af70d10d884a3f")  # How a Riegeli file starts.
IN_RIEGELI = (
    "this profile is in the Riegeli format, which is not read; capture with jax.profiler.trace or "
    "tf.profiler.experimental.Profile, which write an .xplane.pb"
)
# The first plane, with or without an id, and its name. A copy as text adds the CR.
starts_as_space = re.compile(
    rb"\r?\n.{1,5}?(?:\x08.{1,10}?)?\x12.(?:/host:|/device:|Task Env)", re.DOTALL
).match
_PLANES, _LINES, _EVENTS = 1, 3, 4  # Field numbers in XSpace, XPlane and XLine.
_PLANE_NAMES = "/host:", "/device:", "Task Environment"
# In a traced step, field 1 within field 1 has a length. In an XSpace that field is a number.
_STARTS_AS_STEP = re.compile(rb"\n[\x80-\xff]{0,4}[\x00-\x7f]\n(?<!\x00\n)").match
# The most events of a line, and of one name, that are in memory as objects at a time.
_MOST_OF_A_LINE, _MOST_OF_A_NAME = 1 << 17, 1 << 12
_Span = tuple[int, int]


@dataclass
class Line:
    """One thread or stream of a plane. Reading its events can raise one of `MALFORMED`."""

    id: int
    name: str
    display_name: str
    origin: int
    events: Any  # Serialized.
    span: _Span
    plane: "Plane"

    def groups(self, is_wanted: Callable[[str], object] = lambda name: True) -> Iterator[Group]:
        """The events with wanted names, grouped by name. A name can have several groups."""
        plane, all_ids = self.plane, self._metadata_ids()
        for start in range(0, len(all_ids), _MOST_OF_A_LINE):
            ids = all_ids[start : start + _MOST_OF_A_LINE]
            described = {id: plane.described(id) for id in set(ids)}
            if None in described.values():
                plane.problems.add("some events have no name in the file, and are left out")
            wanted = {id: info for id, info in described.items() if info and is_wanted(info[0])}
            if not wanted:
                continue
            events = self.events[start : start + _MOST_OF_A_LINE]
            if 2 * sum(map(wanted.__contains__, ids[::100])) < len(ids[::100]):  # Few are wanted.
                are_wanted = list(map(wanted.__contains__, ids))
                ids, events = compress(ids, are_wanted), compress(events, are_wanted)
            for id, named in grouped(ids, events).items():
                if id not in wanted:
                    continue
                for first in range(0, len(named), _MOST_OF_A_NAME):
                    some = named[first : first + _MOST_OF_A_NAME]
                    yield Group(*wanted[id], some, self.origin, plane.stats, plane.problems)

    def _metadata_ids(self) -> Any:
        ids = parsed(_ids_class(), self.plane.data[slice(*self.span)]).last_events.ids
        if len(ids) == len(self.events):
            return ids
        return [parsed(XEvent, event).metadata_id for event in self.events]  # A 0 is not written.


class Plane:
    def __init__(self, data: bytes, span: _Span, wanted: Collection[str], problems: set[str]):
        rest, self._lines = _without(_LINES, data, span)
        self.data, self._span = data, span
        self.message = parsed(XPlane, rest)  # Without its lines.
        self.name = self.message.name
        self.stats, self.problems = Stats(self.message, wanted), problems
        self._described: dict[int, tuple[str, str, dict[str, Any]]] = {}

    def lines(self) -> Iterator[Line]:
        for start, end in self._lines:
            line = parsed(_line_class(), self.data[start:end])
            yield Line(
                line.last_id,
                line.last_name,
                line.last_display_name,
                line.last_origin,
                line.events,
                (start, end),
                self,
            )

    def described(self, id: int) -> tuple[str, str, dict[str, Any]] | None:
        """An event's name, its short name, and the stats that all events of that name share."""
        if id not in self._described and id in self.message.event_metadata:
            metadata = self.message.event_metadata[id]
            stats = self.stats.by_name(metadata.stats)
            self._described[id] = metadata.name, metadata.display_name, stats
        return self._described.get(id)

    def mentions(self, text: bytes) -> bool:
        """Whether the plane's bytes hold the text: a quick way to rule out a name or a stat."""
        return self.data.find(text, *self._span) >= 0


@dataclass
class Space:
    host: str  # Empty if the profile names no host.
    complaints: list[str]  # The profiler's own errors and warnings.
    planes: list[Plane]
    problems: set[str]  # Filled as the events are read.

    def notes(self) -> list[str]:
        said = [f"the profiler says: {shortened(text, 300)}" for text in self.complaints[:10]]
        return said + sorted(self.problems)


def space_of(data: bytes, wanted_stats: Collection[str]) -> Space | None:
    """The XSpace that the data holds, or None if the data is no XSpace."""
    if _STARTS_AS_STEP(data):  # Parsed as an XSpace, a step makes protobuf 3.19 log an error.
        return None
    require_few_events(data, _PLANES, _LINES, _EVENTS)
    problems: set[str] = set()
    try:
        rest, spans = _without(_PLANES, data, (0, len(data)))
        planes = [Plane(data, span, wanted_stats, problems) for span in spans]
        # A RunMetadata parses as an XSpace too, but as one plane without a name.
        if not any(plane.name.startswith(_PLANE_NAMES) for plane in planes):
            return None
        space = parsed(XSpace, rest)
    except MALFORMED:
        return None
    return Space(
        next(iter(space.hostnames), ""), [*space.errors, *space.warnings], planes, problems
    )


def _without(number: int, data: bytes, span: _Span) -> tuple[bytes, list[_Span]]:
    """A message without one of its fields, and where that field's values are, uncopied."""
    kept, values = [], []
    first = position = span[0]
    while position < span[1]:
        tag, start, end = wire.read_field(data, position)
        if end > span[1] or tag & 7 > wire.FIXED32 or tag < 8:
            raise DecodeError("no message")
        if tag == number << 3 | wire.LENGTH_DELIMITED:
            kept.append(data[first:position])
            values.append((start, end))
            first = end
        position = end
    return b"".join([*kept, data[first : span[1]]]), values


@cache
def _line_class() -> Any:
    numbers = {field.name: field.number for field in XLine.DESCRIPTOR.fields}
    return partial_class(
        Line={
            numbers["id"]: ("last_id", "int64"),
            numbers["name"]: ("last_name", "string"),
            numbers["display_name"]: ("last_display_name", "string"),
            numbers["timestamp_ns"]: ("last_origin", "int64"),
            _EVENTS: ("events", "bytes"),
        }
    )


@cache
def _ids_class() -> Any:
    """A class that gathers the ids of all events, as protobuf merges a message that comes again."""
    return partial_class(
        Line={_EVENTS: ("last_events", "Event")}, Event=SKIPPED_FIELDS | {1: ("ids", "int64")}
    )
