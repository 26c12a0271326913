"""How long the steps of a profile waited for input, and which stages ran meanwhile."""

from bisect import bisect_left
from itertools import chain

from tfconfig_msgs.steps._input.profile import Profile
from tfconfig_msgs.steps._intervals import Coverage, merged
from tfconfig_msgs.steps._model import DEVICE_PREFETCH, StepModel


def add_input_waits(steps: list[StepModel], profile: Profile) -> None:
    waiting = Coverage(merged(profile.waits.events))
    origins, last = [step.origin for step in steps], max(step.origin + step.span for step in steps)
    # Waits between the steps count too, as in `for batch in dataset`.
    intervals = merged([w for w in profile.activity.waits if w[0] < last and sum(w) > origins[0]])
    coverage, starts = Coverage(intervals), [start for start, _ in intervals]
    waiters = [steps[bisect_left(origins, end) - 1] for _, end in intervals]
    for step in steps:
        step.input_wait = waiting.between(step.origin, step.origin + step.span)
        for track in chain(step.tracks, step.outside):
            if track.kind in ("stage", "input"):
                for start, duration, self_time, node, op, _, _, label in track.events:
                    overlap = coverage.between(start, start + duration)
                    # A strategy's own stages only wait for the real pipeline, once a replica.
                    if overlap and track.details[label] != DEVICE_PREFETCH:
                        # A prefetching thread begins early, so the waiter can be a later step.
                        covered = waiters[bisect_left(starts, start + duration) - 1].waited_for
                        key = track.kind, node, op
                        covered[key] = covered.get(key, 0) + overlap * self_time // duration
