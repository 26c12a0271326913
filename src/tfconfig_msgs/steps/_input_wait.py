"""How long the steps of a profile waited for input, and for what."""

from bisect import bisect_left
from collections.abc import Mapping
from itertools import chain, pairwise

from tfconfig_msgs._support import units
from tfconfig_msgs.steps._intervals import Coverage, merged
from tfconfig_msgs.steps._model import DURATION, START, Kind, RawEvent, StepModel

_NOTABLE_SHARE = 0.1  # Of the steps' time.


def add_input_waits(steps: list[StepModel], waits: list[RawEvent]) -> None:
    waiting, in_steps = Coverage(waits), Coverage((step.origin, step.span) for step in steps)
    counted = [w for w in waits if in_steps.between(w[START], w[START] + w[DURATION])]
    coverage, intervals = Coverage(counted), merged(counted)
    starts, origins = [start for start, _ in intervals], [step.origin for step in steps]
    waiters = [steps[bisect_left(origins, end) - 1] for _, end in intervals]
    for step in steps:
        step.input_wait = waiting.between(step.origin, step.origin + step.span)
        for track in chain(step.tracks, step.outside):
            if track.kind in ("stage", "input"):
                for start, duration, own, node, op, _, _, _ in track.events:
                    if overlap := coverage.between(start, start + duration):
                        # A prefetching thread begins early, so this can be a later step.
                        covered = waiters[bisect_left(starts, start + duration) - 1].waited_for
                        key = track.kind, node, op
                        covered[key] = covered.get(key, 0) + overlap * own // duration
    _warn_of_waits_between(steps, waiting)


def _warn_of_waits_between(steps: list[StepModel], waiting: Coverage) -> None:
    """As in `for batch in dataset:`, where the step begins once its batch is there."""
    busy = merged((step.origin, step.span) for step in steps)
    between = sum(waiting.between(end, start) for (_, end), (start, _) in pairwise(busy))
    if between > _NOTABLE_SHARE * sum(step.span for step in steps):
        steps[0].warnings.append(
            f"from here on, the program waited {units.duration(between / 1000)} for input between "
            "the steps, which no figure includes; call next(iterator) inside each step"
        )


def cause_of_waiting(covered: Mapping[tuple[Kind, str, str], int]) -> list[str]:
    """Every stage between the consumer and the slow one waits as long, so the deepest is it."""
    stages = {node: time for (kind, node, _), time in covered.items() if kind == "stage"}
    ops = {f"{node}:{op}": time for (kind, node, op), time in covered.items() if kind == "input"}
    longest = max(stages.values(), default=0)
    long_stages = [node for node, time in stages.items() if 2 * time >= longest]
    cause = []
    if long_stages:
        cause.append(max(long_stages, key=lambda node: (node.count("::"), stages[node])))
    if ops and 2 * max(ops.values()) >= longest:
        cause.append(max(ops, key=ops.__getitem__))
    return cause
