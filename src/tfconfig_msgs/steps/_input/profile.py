"""One host's profile as a whole, and its division into steps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter, le
from typing import Any, NamedTuple

from tfconfig_msgs._profiles import Marker, without_validation
from tfconfig_msgs.steps._intervals import Timed
from tfconfig_msgs.steps._model import (
    BYTES,
    DURATION,
    INPUTS,
    NODE,
    START,
    TIME,
    Clock,
    RawEvent,
    Sample,
    StepModel,
    Track,
    Trait,
)

Launched = dict[object, int | None]  # For the id of work on a device, when it was launched.


class Compilation(NamedTuple):
    start: int
    duration: int
    function: str  # Empty where no call encloses the compilation.
    is_tracing: bool


@dataclass
class Activity:
    """What a host did, for the account. Each item begins with its start and its duration."""

    compilations: list[Compilation] = field(default_factory=list)
    waits: list[tuple[int, int]] = field(default_factory=list)  # The program's waits for input.
    # Lists of work that counts only inside a step: a call returns after its ops.
    ops: list[Sequence[Timed]] = field(default_factory=list)
    issued: list[tuple[int, int]] = field(default_factory=list)  # Work that counts at any time.
    # Annotations, functions and eager ops.
    names: list[tuple[int, int, str]] = field(default_factory=list)


@dataclass
class Profile:
    """Tracks are in order of their start, and so are markers, waits and levels."""

    host: str
    epoch: int = 0  # The Unix time of the profile's time 0, or 0 if it is not stated.
    markers: list[Marker] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)
    waits: Track = field(default_factory=lambda: Track("", "host", [], [""]))
    launches: Track = field(default_factory=lambda: Track("", "host", [], [""]))
    launched_at: Launched = field(default_factory=dict)
    levels: dict[str, list[Sample]] = field(default_factory=dict)
    annotations: list[Track] = field(default_factory=list)
    activity: Activity = field(default_factory=Activity)
    traits: set[Trait] = field(default_factory=set)


class _Segment(NamedTuple):
    """From `start` until the next segment, time belongs to this step, or lies outside, after it."""

    start: float
    step: StepModel
    is_inside: bool


def split(profile: Profile, clock: Clock) -> list[StepModel]:
    """A profile's steps. Work belongs to the step in which it was started or launched."""
    steps = _split(profile, profile.markers or [_whole(profile)], clock)
    nodes = ((event[NODE] for track in step.tracks for event in track.events) for step in steps)
    kept = without_validation(profile.markers, nodes)
    return steps if kept == profile.markers else _split(profile, kept, clock)


def _split(profile: Profile, markers: list[Marker], clock: Clock) -> list[StepModel]:
    steps = [StepModel(name, [], start, duration, clock=clock) for start, duration, name in markers]
    segments = _segments(steps) if profile.markers else [_Segment(float("-inf"), steps[0], True)]
    starts = [segment.start for segment in segments]

    def runs(times: list[int]) -> Iterator[tuple[_Segment, slice]]:
        """Each run of the sorted times that lies in one segment."""
        position = 0
        while position < len(times):
            index = bisect_right(starts, times[position])
            end = bisect_left(times, starts[index], position) if index < len(starts) else len(times)
            yield segments[index - 1], slice(position, end)
            position = end

    for track in profile.tracks:
        events, times = _by_issue(track, profile.launched_at)
        for (_, step, is_inside), run in runs(times):
            piece = Track(track.device, track.kind, events[run], track.details)
            if events is not track.events:
                piece.events.sort(key=itemgetter(START))
            (step.tracks if is_inside else step.outside).append(piece)
    for track in profile.waits, profile.launches, *profile.annotations:
        is_context = track is profile.waits or track is profile.launches
        for (_, step, _), run in runs(list(map(itemgetter(START), track.events))):
            piece = Track(track.device, track.kind, track.events[run], track.details)
            (step.context if is_context else step.annotations).append(piece)
    for allocator, samples in profile.levels.items():
        for segment, run in runs(list(map(itemgetter(TIME), samples))):
            segment.step.levels.setdefault(allocator, []).extend(samples[run])
    for step in steps:
        step.in_use = {key: max(map(itemgetter(BYTES), held)) for key, held in step.levels.items()}
    return steps


def _whole(profile: Profile) -> Marker:
    tracks = [*profile.tracks, profile.waits, profile.launches]
    start = min(track.events[0][START] for track in tracks if track.events)
    end = max(event[START] + event[DURATION] for track in tracks for event in track.events)
    return Marker(start, end - start, "whole profile")


def _segments(steps: list[StepModel]) -> list[_Segment]:
    """Divides time among the steps. Where steps overlap, the latest to have started takes it."""
    segments = [_Segment(float("-inf"), steps[0], False)]
    running: list[StepModel] = []
    started = 0
    for time in sorted({t for step in steps for t in (step.origin, step.origin + step.span)}):
        while started < len(steps) and steps[started].origin == time:
            running.append(steps[started])
            started += 1
        while running and running[-1].origin + running[-1].span <= time:
            running.pop()
        segments.append(
            _Segment(time, running[-1] if running else steps[started - 1], bool(running))
        )
    return segments


def _by_issue(track: Track, launched_at: Launched) -> tuple[list[RawEvent], list[int]]:
    """The events in the order in which they were started or launched, and those times."""
    if not launched_at or track.kind not in ("kernel", "copy"):
        return track.events, list(map(itemgetter(START), track.events))
    times: list[Any] = list(map(launched_at.get, map(itemgetter(INPUTS), track.events)))
    if None in times:
        pairs = zip(times, track.events, strict=True)
        times = [event[START] if time is None else time for time, event in pairs]
    if all(map(le, times, times[1:])):  # As on a single stream.
        return track.events, times
    order = sorted(range(len(times)), key=times.__getitem__)
    return [track.events[position] for position in order], sorted(times)
