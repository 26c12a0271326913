"""Finds the execution that produced each input of each execution."""

from bisect import bisect_right
from collections.abc import Iterator

from tfconfig_msgs.steps._model import Track

Run = tuple[int, int]  # An execution: its track, and its position among the track's events.
# Producer, consumer, the input as the label spells it, and whether no other pairing fits the times.
Arrow = tuple[Run, Run, str, bool]

_SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
_MERGES = frozenset({"Merge", "RefMerge", "_XlaMerge"})


def arrows(tracks: list[Track]) -> Iterator[Arrow]:
    """Only arrows whose producer has ended when their consumer starts."""
    graph = _Executions(tracks)
    for number, by_node in graph.by_track.items():
        events = tracks[number].events
        for positions in by_node.values():
            first = positions if isinstance(positions, int) else positions[0]
            start, _, _, op, inputs, _ = events[first]
            if not inputs:
                continue
            names = dict.fromkeys(inputs.split(", "))
            if isinstance(positions, int) and op not in _MERGES:
                for name in names:
                    # The usual case, spelt out for speed: both ran once, on one device.
                    source = by_node.get(name.removeprefix("^"))
                    if isinstance(source, int) and (event := events[source])[3] not in _SWITCHES:
                        if event[0] + event[1] <= start:
                            yield (number, source), (number, first), name, True
                    else:
                        yield from graph.join(number, [first], [name])
                continue
            runs = [positions] if isinstance(positions, int) else positions
            # A Merge takes whichever one of its data inputs is ready.
            either = [name for name in names if op in _MERGES and not name.startswith("^")]
            yield from graph.join(number, runs, either)
            for name in names:
                if op not in _MERGES or name.startswith("^"):
                    yield from graph.join(number, runs, [name])


class _Executions:
    def __init__(self, tracks: list[Track]) -> None:
        self._tracks = tracks
        # A list only for the nodes that ran more than once: most do not, and lists cost memory.
        self.by_track: dict[int, dict[str, int | list[int]]] = {}
        for number, track in enumerate(tracks):
            if track.kind == "executor":
                by_node = self.by_track[number] = {}
                for position, event in enumerate(track.events):
                    known = by_node.setdefault(event[2], position)
                    if isinstance(known, list):
                        known.append(position)
                    elif known != position:
                        by_node[event[2]] = [known, position]
        self._repeated: dict[tuple[int, str], list[tuple[int, Run, str]]] = {}

    def join(self, track: int, consumers: list[int], names: list[str]) -> Iterator[Arrow]:
        """Pairs a node's executions with those that made the tensor, or one of these tensors."""
        if len(names) == 1:
            made = self._made(track, names[0])
        else:
            made = sorted(output for name in names for output in self._made(track, name))
        events = self._tracks[track].events
        # A Merge's first input may have no entry, and then all the others come one iteration later.
        skipped = len(names) > 1 and len(made) == len(consumers) - 1
        in_pairs = len(made) == len(consumers) - skipped
        ready_before = 0
        for iteration, position in enumerate(consumers, -skipped):
            ready = bisect_right(made, events[position][0], key=lambda output: output[0])
            # Iterations overlap, so the latest output is often a later iteration's. Where each
            # output is used once, they pair in order. Otherwise one output serves many.
            chosen = iteration if in_pairs else ready - 1
            # No entry says its iteration. It is certain only where a single output was waiting.
            certain = (ready_before, ready) == (chosen, chosen + 1) if in_pairs else ready == 1
            if 0 <= chosen < ready and made[chosen][1] != (track, position):
                yield made[chosen][1], (track, position), made[chosen][2], certain
            ready_before = ready

    def _made(self, track: int, name: str) -> list[tuple[int, Run, str]]:
        """The end of each execution that made the tensor, in order."""
        if (known := self._repeated.get((track, name))) is not None:
            return known
        node, _, slot = name.removeprefix("^").partition(":")
        # `a/_1` without an entry of its own receives `a` from another device.
        sender, _, suffix = node.rpartition("/_")
        found = self._find(track, node)
        if found is None and suffix.isdigit():
            found = self._find(track, sender)
        if found is None:
            return []
        number, positions = found
        home = self._tracks[number]
        made = []
        for position in positions:
            start, duration, producer, op, _, entry = home.events[position]
            if op in _SWITCHES and producer != node and len(positions) > 1:
                break  # The name of a received tensor does not say which side it is.
            if op in _SWITCHES and producer == node and not name.startswith("^"):
                live = [str(output.slot) for output in home.entries[entry].output]
                if live and (slot or "0") not in live:
                    continue
            made.append((start + duration, (number, position), name))
        made.sort()
        if len(positions) > 1:
            self._repeated[track, name] = made
        return made

    def _find(self, track: int, node: str) -> tuple[int, list[int]] | None:
        for number in track, *self.by_track:
            if (positions := self.by_track[number].get(node)) is not None:
                return number, [positions] if isinstance(positions, int) else positions
        return None
