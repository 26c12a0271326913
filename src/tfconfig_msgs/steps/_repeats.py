"""A GPU trace lists each kernel again on `/stream:all`, and each copy again on `/memcpy`."""

from collections import Counter, defaultdict
from itertools import pairwise
from operator import itemgetter

from tfconfig_msgs.steps._model import DURATION, NODE, START, Track
from tfconfig_msgs.steps._names import Kind

_Times = Counter[tuple[int, int]]
_times = itemgetter(START, DURATION)
_times_and_node = itemgetter(START, DURATION, NODE)


def drop_repeats(tracks: list[Track]) -> None:
    """Leaves on the repeating tracks only what no single stream has."""
    repeating = [track for track in tracks if track.place.repeats]
    if not repeating:
        return
    _move_unnamed_copies(tracks)
    seen: defaultdict[tuple[str, Kind], _Times] = defaultdict(Counter)
    for track in tracks:
        if track.place.part and not track.place.repeats:
            seen[track.place.device, track.kind].update(map(_times, track.events))
    for track in repeating:
        known, here = seen[track.place.device, track.kind], _Times()
        events, track.events = track.events, []
        for event in events:
            times = _times(event)
            here[times] += 1
            if here[times] > known[times]:
                known[times] += 1
                track.events.append(event)


def _move_unnamed_copies(tracks: list[Track]) -> None:
    """Moves a stream's event to its copies if `/memcpy` lists it too, whatever its name."""
    copied = {
        (track.place.device, _times_and_node(event))
        for track in tracks
        if track.place.part == "memcpy"
        for event in track.events
    }
    # A stream's track of copies comes right after its track of kernels.
    for kernels, copies in pairwise(tracks):
        if copied and kernels.kind == "kernel":
            events, kernels.events = kernels.events, []
            for event in events:
                if (kernels.place.device, _times_and_node(event)) in copied:
                    copies.events.append(event)
                else:
                    kernels.events.append(event)
