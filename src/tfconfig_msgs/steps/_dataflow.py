"""Finds the execution that produced each input of each execution."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, count
from operator import itemgetter

from tfconfig_msgs._profiles import grouped
from tfconfig_msgs.steps._model import DURATION, NODE, OP, START, Track

Execution = tuple[int, int]  # The number of its track, and its position among that track's events.
# Producer, consumer, the input as the label spells it, and whether no other pairing fits the times.
Arrow = tuple[Execution, Execution, str, bool]
_Output = tuple[int, Execution, str]  # When it was ready, its producer, and the input's name.
_Pairs = Iterator[tuple[_Output, int, bool]]  # An output, its consumer's position, the certainty.
_ready_time = itemgetter(0)

_SLOT = re.compile(r"(-?[0-9]+): ")
_SWITCHES = frozenset({"Switch", "RefSwitch", "_SwitchN"})
_MERGES = frozenset({"Merge", "RefMerge", "_XlaMerge"})


class Dataflow:
    """The arrows of a step. An arrow needs a producer that has ended when its consumer starts."""

    def __init__(self, tracks: list[Track]) -> None:
        self._tracks = tracks
        # The positions of each node's events, on each of the executor's tracks.
        # A list only for the nodes that ran more than once: most do not, and lists cost memory.
        self._by_track: dict[int, dict[str, int | list[int]]] = {}
        for number, track in enumerate(tracks):
            if track.kind == "executor":
                self._by_track[number] = _positions(list(map(itemgetter(NODE), track.events)))
        self._cached_outputs: dict[tuple[int, str], list[_Output]] = {}

    def arrows(self) -> Iterator[Arrow]:
        for track, by_node in self._by_track.items():
            events = self._tracks[track].events
            for node, position in by_node.items():
                if isinstance(position, list) or events[position][OP] in _MERGES:
                    yield from self.arrows_into(track, node)
                    continue
                start, _, _, _, _, inputs, _, _ = events[position]
                if not inputs:
                    continue
                for name in _names(inputs) if ", " in inputs else (inputs,):
                    # A fast path for the common case: both nodes ran once, on one device.
                    source = by_node.get(name.removeprefix("^"))
                    if isinstance(source, int) and (event := events[source])[OP] not in _SWITCHES:
                        if start - event[START] >= event[DURATION] and source != position:
                            yield (track, source), (track, position), name, True
                    else:
                        yield from self._pair(track, [position], [name])

    def arrows_into(self, track: int, node: str) -> Iterator[Arrow]:
        positions = self._by_track[track][node]
        consumers = [positions] if isinstance(positions, int) else positions
        _, _, _, _, op, inputs, _, _ = self._tracks[track].events[consumers[0]]
        names = _names(inputs)
        if op in _MERGES:  # A Merge takes whichever one of its data inputs is ready.
            yield from self._pair(track, consumers, [n for n in names if not n.startswith("^")])
        for name in names:
            if op not in _MERGES or name.startswith("^"):
                yield from self._pair(track, consumers, [name])

    def _pair(self, track: int, consumers: list[int], names: list[str]) -> Iterator[Arrow]:
        """Pairs a node's executions with the producers of the input, or of any of these inputs."""
        inputs = [self._outputs(track, name) for name in names]
        surplus = sum(map(len, inputs)) - len(consumers)
        # Where a Merge's first input has no entry, its second execution takes output 0.
        if surplus == 0 or (surplus == -1 and len(names) > 1):
            pairs = self._in_order(track, consumers, sorted(chain(*inputs)), first_output=surplus)
        else:
            pairs = self._with_latest(track, consumers, inputs)
        for (_, producer, name), position, certain in pairs:
            if producer != (track, position):
                yield producer, (track, position), name, certain

    # Entries do not name their iteration, so a pair is certain only where one output was waiting.
    def _in_order(
        self, track: int, consumers: list[int], outputs: list[_Output], first_output: int
    ) -> _Pairs:
        """Pairs each output once, in order, as the latest output is often a later iteration's."""
        events, ready_before = self._tracks[track].events, 0
        for chosen, position in enumerate(consumers, first_output):
            ready = bisect_right(outputs, events[position][START], key=_ready_time)
            if 0 <= chosen < ready:
                yield outputs[chosen], position, ready_before == chosen and ready == chosen + 1
            ready_before = ready

    def _with_latest(self, track: int, consumers: list[int], inputs: list[list[_Output]]) -> _Pairs:
        """Pairs each execution with the latest output. Lists stay apart, as Merges share them."""
        events = self._tracks[track].events
        for position in consumers:
            start = events[position][START]
            counts = [bisect_right(outputs, start, key=_ready_time) for outputs in inputs]
            latest = [
                outputs[ready - 1] for outputs, ready in zip(inputs, counts, strict=True) if ready
            ]
            if latest:
                yield max(latest), position, sum(counts) == 1

    def _outputs(self, track: int, name: str) -> list[_Output]:
        """Each time that the input of this name was produced, in order."""
        if (cached := self._cached_outputs.get((track, name))) is not None:
            return cached
        node, _, slot = name.removeprefix("^").partition(":")
        # `a/_1` without an entry of its own receives `a` from another device.
        sender, _, suffix = node.rpartition("/_")
        found = self._find(track, node)
        if found is None and suffix.isdigit():
            found = self._find(track, sender)
        if found is None:
            return []
        number, positions = found
        producer_track = self._tracks[number]
        outputs = []
        for position in positions:
            start, duration, _, producer, op, _, _, detail = producer_track.events[position]
            if op in _SWITCHES and producer != node and len(positions) > 1:
                break  # A received tensor's name does not say which output of the Switch it is.
            if op in _SWITCHES and producer == node and not name.startswith("^"):
                # A Switch's entry lists only the output of the branch that it took.
                taken = _SLOT.findall(producer_track.details[detail])
                if taken and (slot or "0") not in taken:
                    continue
            outputs.append((start + duration, (number, position), name))
        outputs.sort()
        if len(positions) > 1:
            self._cached_outputs[track, name] = outputs
        return outputs

    def _find(self, track: int, node: str) -> tuple[int, list[int]] | None:
        """The track on which the node ran, preferably this one, and its positions there."""
        number = track if node in self._by_track[track] else self._first_track.get(node)
        if number is None:
            return None
        positions = self._by_track[number][node]
        return number, [positions] if isinstance(positions, int) else positions

    @cached_property
    def _first_track(self) -> dict[str, int]:
        if len(self._by_track) == 1:
            return {}
        return {
            node: number for number, nodes in reversed(self._by_track.items()) for node in nodes
        }


def _positions(nodes: list[str]) -> dict[str, int | list[int]]:
    by_node: dict[str, int | list[int]] = dict(zip(nodes, count()))
    if len(by_node) < len(nodes):
        runs = grouped(nodes, count())
        by_node.update((node, positions) for node, positions in runs.items() if len(positions) > 1)
    return by_node


def _names(inputs: str) -> Iterable[str]:
    if ", " in inputs:
        return dict.fromkeys(inputs.split(", "))
    return (inputs,) if inputs else ()
