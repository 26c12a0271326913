"""Gives each instant from a profile's first step to its last one's end to one part.

An instant goes to the first that applies: compile, input, compute, host (inside a step), between.
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from operator import sub
from statistics import median

from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._intervals import Coverage, Interval, Timed, intersection, merged, union
from tfconfig_msgs.steps._model import DURATION, INPUTS, START, StepModel, Timing

# Dispatch is asynchronous if the work ends more than this many steps after the host's last step.
_MOST_STEPS_AHEAD = 1.5


def add_timing(steps: list[StepModel], profile: Profile, run: str) -> None:
    activity = profile.activity
    marked = merged([(step.origin, step.span) for step in steps])
    issued, others = _work(steps, profile)
    bounds = [*(step.origin for step in steps), max(end for _, end in marked[-1:] + issued[-1:])]
    # Each layer of time includes the layers before it.
    waiting = merged(activity.compilations, activity.waits)
    busy = Coverage(union(waiting, issued, intersection(others, marked)))
    layers = Coverage(merged(activity.compilations)), Coverage(waiting), busy

    traits = set(profile.traits)
    if not profile.markers:
        traits.add("unmarked")
    paces = [later - start for start, later in pairwise(bounds[:-1])] or [steps[0].span]
    if bounds[-1] - marked[-1][1] > _MOST_STEPS_AHEAD * median(paces):
        traits.add("asynchronous")
    shared = frozenset(traits)
    timings = []
    pipeline = Coverage(merged(*(t.events for t in profile.tracks if t.kind == "stage")))
    in_steps = Coverage(marked)
    for step, (start, end) in zip(steps, pairwise(bounds), strict=True):
        inside = in_steps.between(start, end)  # The time between the steps comes after this time.
        totals = [layer.between(start, end) for layer in layers]
        totals += [inside + busy.between(start + inside, end), end - start]
        parts = tuple(map(sub, totals, (0, *totals)))
        gap = None if step is steps[-1] else max(end - start - step.span, 0)
        step.timing = Timing(parts, gap, run, shared, {}, {}, pipeline.between(start, end))
        timings.append(step.timing)

    for start, _, function, is_tracing in activity.compilations:
        if function:
            compiled = timings[max(bisect_right(bounds, start, hi=len(steps)) - 1, 0)].compiled
            compiled[function, is_tracing] = compiled.get((function, is_tracing), 0) + 1
    for start, end, name in _innermost(activity.names):
        for index in range(max(bisect_right(bounds, start) - 1, 0), len(steps)):
            first, last = max(start, bounds[index]), min(end, bounds[index + 1])
            if first < last and (idle := last - first - busy.between(first, last)):
                work = timings[index].host_work
                work[name] = work.get(name, 0) + idle
            if end <= bounds[index + 1]:
                break


def _work(steps: list[StepModel], profile: Profile) -> tuple[list[Interval], list[Interval]]:
    """The time of work that the steps issued, and of other work, which counts only inside one."""
    issued: list[Sequence[Timed]] = [profile.activity.issued]
    others = list(profile.activity.ops)
    launched = profile.launched_at
    for step in steps:
        issued += (track.events for track in step.tracks if "/device:" in track.device)
        for track in step.outside:
            if "/device:" in track.device:  # Work with no launch, such as a TPU's, is issued too.
                issued.append([e for e in track.events if launched.get(e[INPUTS]) is None])
                others.append(track.events)
    return merged(*issued), merged(*others)


def _innermost(events: list[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """Stretches of time, each named by the latest event to have started. Events can cross."""
    if not events:
        return
    ordered = sorted(events, key=lambda event: (event[START], -event[DURATION]))
    last_end = max(start + duration for start, duration, _ in events)
    running: list[tuple[int, str]] = []
    now = ordered[0][START]
    for start, duration, name in chain(ordered, [(last_end, 0, "")]):
        while running and now < start:
            end, innermost = running[-1]
            if end > now:
                yield now, min(end, start), innermost
                now = min(end, start)
            if end <= start:
                running.pop()
        now = start
        running.append((start + duration, name))
