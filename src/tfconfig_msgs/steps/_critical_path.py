"""The chain of nodes that decided when a step ended."""

from collections.abc import Iterator
from typing import NamedTuple

from tfconfig_msgs.steps._dataflow import Dataflow, Execution
from tfconfig_msgs.steps._model import DURATION, INPUTS, NODE, START, RawEvent, StepModel, Track

_NO_INPUTS = (
    "there is no critical path: a profile does not record the inputs of its ops; "
    "only a Session's trace does"
)
_LAUNCHES = (
    "on a GPU, a node's time on the critical path is that of its launch; the time of its kernels "
    "shows as a wait, or inside a later node that needs their result"
)


class Link(NamedTuple):
    track: Track
    event: RawEvent
    wait: int  # The time since the previous link ended, or since the step began.
    is_guess: bool  # The previous link may belong to another iteration of a loop.


def critical_links(step: StepModel, dataflow: Dataflow | None = None) -> list[Link]:
    """The path in order, found back from the last node to end, by the input that was ready last."""
    if step.clock:
        return []
    backwards = list(_backwards(step.tracks, dataflow or Dataflow(step.tracks)))
    links, free_from = [], step.origin
    for (track, position), is_guess in reversed(backwards):
        event = step.tracks[track].events[position]
        links.append(Link(step.tracks[track], event, event[START] - free_from, is_guess))
        free_from = event[START] + event[DURATION]
    return links


def caveats(step: StepModel, links: list[Link]) -> list[str]:
    if step.clock:
        return [_NO_INPUTS]
    notes = []
    if not any(
        e[INPUTS] for track in step.tracks if track.kind == "executor" for e in track.events
    ):
        notes.append("this trace names no node's inputs, so its critical path is no chain")
    if guesses := sum(link.is_guess for link in links):
        notes.append(
            f"{guesses} of the critical path's {len(links)} links are guesses: a trace does not "
            "say which iteration of a loop an input came from"
        )
    if any("gpu:" in link.track.device.lower() for link in links):
        notes.append(_LAUNCHES)
    return notes


def _backwards(tracks: list[Track], dataflow: Dataflow) -> Iterator[tuple[Execution, bool]]:
    def lateness(execution: Execution) -> tuple[int, int, Execution]:
        event = tracks[execution[0]].events[execution[1]]
        return event[START] + event[DURATION], event[START], execution

    last_inputs: dict[Execution, tuple[Execution, bool]] = {}
    paired_nodes, seen = set(), set()
    current = max(_last_of_each(tracks), key=lateness, default=None)
    while current is not None and current not in seen:  # Nodes without duration can form a circle.
        seen.add(current)
        track, position = current
        node = track, tracks[track].events[position][NODE]
        if node not in paired_nodes:
            paired_nodes.add(node)
            for producer, consumer, _, certain in dataflow.arrows_into(*node):
                known = last_inputs.get(consumer)
                if known is None or lateness(producer) > lateness(known[0]):
                    last_inputs[consumer] = producer, certain
        last_input, certain = last_inputs.get(current, (None, True))
        yield current, not certain
        current = last_input


def _last_of_each(tracks: list[Track]) -> Iterator[Execution]:
    for number, track in enumerate(tracks):
        if track.kind == "executor":
            ends = [event[START] + event[DURATION] for event in reversed(track.events)]
            yield number, len(ends) - 1 - ends.index(max(ends))
