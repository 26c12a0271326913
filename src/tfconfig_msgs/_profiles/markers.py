"""Which events of a host mark its steps."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tfconfig_msgs._profiles.columns import Events, Group

MARKER_STATS = frozenset({"step_num", "_r", "tf_function_call"})
NUMBERED, ROOTS, CALLS = range(3)  # The ranks of markers, the best first.
_KERAS_ON_JAX = re.compile(r"Profiled batch [0-9]+")
_RUNTIMES_ROOTS = "FunctionRun", "SessionRun"
# Keras 3 gives its functions for training and for validation one name.
_MAY_VALIDATE = re.compile(
    r"^(one_step_on_data|multi_step_on_iterator)|(\b|_)(test|val|valid|validat\w+|eval\w*)(\b|_)"
)
_GRADIENT = re.compile(r"gradient_tape/|gradients(_[0-9]+)?/|transpose\(jvp")


class Marker(NamedTuple):
    start: int
    duration: int
    name: str


class Markers:
    """The steps are the numbered events, else the roots, else the calls of a `tf.function`."""

    def __init__(self) -> None:
        # For each rank, the markers by thread.
        self._found: list[dict[str, list[Marker]]] = [{}, {}, {}]

    def add(self, events: Events, thread: str) -> bool:
        """Keeps the events if they can mark steps, and gives whether they can."""
        stats, name = events.stats, events.name
        names = [name] * len(events.starts)
        if not names:
            return False
        if "step_num" in stats:
            rank, names = NUMBERED, [f"{name} {number}" for number in stats["step_num"]]
        elif "tf_function_call" in stats:
            rank = CALLS
        elif "_r" in stats and name not in _RUNTIMES_ROOTS:
            rank = ROOTS
        elif _KERAS_ON_JAX.fullmatch(name):
            rank = NUMBERED
        else:
            return False
        markers = map(Marker, events.starts, events.durations, names)
        self._found[rank].setdefault(thread, []).extend(markers)
        return True

    def look_at(self, group: Group, thread: str) -> None:
        """As `add`, but opens a group's stats only if its first event can mark a step."""
        if MARKER_STATS & group.first_stats().keys() or _KERAS_ON_JAX.fullmatch(group.name):
            for events in group.with_stats():
                self.add(events, thread)

    def rank(self) -> int:
        """The best rank that was found. Without any marker, 3."""
        return next((rank for rank, found in enumerate(self._found) if found), len(self._found))

    def steps(self) -> dict[str, list[Marker]]:
        """The outermost markers of the best rank, by thread."""
        chosen = next(filter(None, self._found), {})
        return {thread: outermost(markers) for thread, markers in chosen.items()}


def outermost(markers: Iterable[Marker]) -> list[Marker]:
    """One thread's markers that lie inside no other marker, in order of their start."""
    found: list[Marker] = []
    for marker in sorted(markers, key=lambda marker: (marker.start, -marker.duration)):
        if not found or marker.start + marker.duration > found[-1].start + found[-1].duration:
            found.append(marker)
    return found


def without_validation(markers: list[Marker], nodes: Iterable[Iterable[str]]) -> list[Marker]:
    """The markers less those of validation, if any trains. `nodes` has each marker's nodes."""
    if not any(map(_MAY_VALIDATE.search, {marker.name for marker in markers})):
        return markers
    training = {
        marker
        for marker, names in zip(markers, nodes, strict=True)
        if marker.name.startswith("train") or any(map(_GRADIENT.search, names))
    }
    if not training:
        return markers
    return [one for one in markers if one in training or not _MAY_VALIDATE.search(one.name)]
