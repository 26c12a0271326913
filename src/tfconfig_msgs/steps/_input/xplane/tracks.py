"""Gathers the events of a plane's lines into tracks."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat

from tfconfig_msgs._profiles import Events, Line, Plane
from tfconfig_msgs.steps._input.threads import thread_labels
from tfconfig_msgs.steps._intervals import in_order
from tfconfig_msgs.steps._model import Kind, RawEvent, Track

Work = defaultdict[Kind, list[RawEvent]]  # One line's events, by kind.


class Tracks:
    def __init__(self, device: str) -> None:
        self._device = device
        self._lines: defaultdict[Kind, list[list[RawEvent]]] = defaultdict(list)
        self._labels: dict[str, int] = {"": 0}

    def label(self, text: object) -> int:
        return self._labels.setdefault(str(text), len(self._labels))

    def add(self, work: Work) -> None:
        """Adds one line's work. Each list of events is in order of their start."""
        for kind, events in work.items():
            if events:
                self._lines[kind].append(events)

    def with_labels(self, kind: Kind, events: list[RawEvent]) -> list[Track]:
        """A track of events that are no work, if there are any."""
        return [Track(self._device, kind, events, list(self._labels))] if events else []

    def finished(self) -> list[Track]:
        labels = list(self._labels)
        return [
            Track(self._device, kind, in_order(runs), labels) for kind, runs in self._lines.items()
        ]


def threads_of(plane: Plane) -> list[tuple[str, Line]]:
    lines = list(plane.lines())
    labels = thread_labels({line.id: line.display_name or line.name for line in lines})
    return [(labels[line.id], line) for line in lines]


def launch_ids(events: Events) -> list[object]:
    """The ids that join device work to its launch. Only an event without an id gets a false one."""
    ids = events.column("correlation_id", "")
    return ids if all(ids) else [id or str(id) for id in ids]


def raw_events(
    events: Events,
    thread: str,
    node: str | Iterable[str],
    op: str | Iterable[str],
    launch: str | Iterable[object] = "",
    label: int | Iterable[int] = 0,
) -> list[RawEvent]:
    """The events as tuples. Each of the last four arguments is one value, or one for each event."""
    node, op = (repeat(name) if isinstance(name, str) else name for name in (node, op))
    launch = repeat(launch) if isinstance(launch, str) else launch
    labels = repeat(label) if isinstance(label, int) else label
    times = events.starts, events.durations, events.durations
    return list(zip(*times, node, op, launch, repeat(thread), labels, strict=False))
