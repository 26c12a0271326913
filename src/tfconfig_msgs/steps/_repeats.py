"""A GPU trace lists each kernel again on `/stream:all`, and each copy again on `/memcpy`."""

from collections import Counter, defaultdict
from itertools import pairwise

from tfconfig_msgs.steps._model import Track
from tfconfig_msgs.steps._names import Kind

_Times = Counter[tuple[int, int]]


def drop_repeats(tracks: list[Track]) -> None:
    """Leaves on the repeating tracks only what no single stream has."""
    repeating = [track for track in tracks if track.place.repeats]
    if not repeating:
        return
    _move_unnamed_copies(tracks)
    seen: defaultdict[tuple[str, Kind], _Times] = defaultdict(Counter)
    for track in tracks:
        if track.place.part and not track.place.repeats:
            seen[track.place.device, track.kind].update(event[:2] for event in track.events)
    for track in repeating:
        known, here = seen[track.place.device, track.kind], _Times()
        events, track.events = track.events, []
        for event in events:
            times = event[:2]
            here[times] += 1
            if here[times] > known[times]:
                known[times] += 1
                track.events.append(event)


def _move_unnamed_copies(tracks: list[Track]) -> None:
    """What `/memcpy` repeats is a copy, whatever its name. Kernels are followed by their copies."""
    copied = {
        (track.place.device, *event[:3])
        for track in tracks
        if track.place.part == "memcpy"
        for event in track.events
    }
    for kernels, copies in pairwise(tracks):
        if copied and kernels.kind == "kernel":
            events, kernels.events = kernels.events, []
            for event in events:
                is_copy = (kernels.place.device, *event[:3]) in copied
                (copies if is_copy else kernels).events.append(event)
