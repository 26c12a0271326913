"""The sentences with which a report leads."""

from collections.abc import Iterator
from statistics import median

from tfconfig_msgs._support.units import duration
from tfconfig_msgs._support.wording import counted, quoted
from tfconfig_msgs.steps._account import Causes, parts_by_name
from tfconfig_msgs.steps._advice import cause, large_parts
from tfconfig_msgs.steps._model import INPUTS, START, Part, StepModel, Track
from tfconfig_msgs.steps._output.records import StepRow

_NOTABLE_SHARE = 0.2  # Stalls that cost less of the wall time get no sentence.
_STALL = 2  # A step has stalled if it takes over this many times the median.
_QUEUED = 100_000  # Nanoseconds from launch to start. An idle GPU takes about 15,000.
_PART_NAMES: dict[Part, str] = {
    "compile": "compilation",
    "input": "input",
    "compute": "compute",
    "host": "the host, inside the steps",
    "between": "the time between the steps",
}


def findings(steps: list[StepModel], rows: list[StepRow], causes: Causes) -> Iterator[str]:
    account = causes.account()
    if not account.wall_us:
        return
    first, *others = large_parts(causes)
    if first == "compute" and "hides compilation" in causes.traits:
        yield "Cannot tell compute from compilation: this TensorFlow does not record XLA's."
    else:
        yield _sentence(f"Bound by {_PART_NAMES[first]}", cause(causes, first))
    if account.is_starved:
        share = causes.pipeline / sum(causes.parts)
        yield f"The pipeline is busy for {share:.0%} of the time, so faster ops gain little."
    for part in others:
        also = f"Also {parts_by_name(account)[part] / account.wall_us:.0%} by {_PART_NAMES[part]}"
        yield _sentence(also, cause(causes, part))
    if "asynchronous" not in causes.traits:
        yield from _stalls(rows, account.wall_us)
    elif len(steps) > 1:
        yield "Dispatch is asynchronous, so only the sums mean anything, and no single step."
    if "unmarked" in causes.traits:
        yield "No step is marked, so the whole profile counts as one, with all its set-up."
    if any(_is_gpu(track) for step in steps if step.clock for track in step.tracks):
        yield from _pace(steps, account.bound_by)


def _stalls(steps: list[StepRow], wall_us: float) -> Iterator[str]:
    typical = median(step.account.wall_us for step in steps)
    stalls = [step for step in steps if step.account.wall_us > _STALL * typical]
    times = [step.account.wall_us for step in stalls]
    if sum(times) - typical * len(stalls) > _NOTABLE_SHARE * wall_us:
        totals = [parts_by_name(step.account) for step in stalls]
        part = max(totals[0], key=lambda part: sum(parts[part] for parts in totals))
        yield (
            f"{len(stalls):,} of {counted(len(steps), 'step')} stalled, in {part}: "
            f"{duration(median(times))} against a median of {duration(typical)}, first "
            f"{quoted(stalls[0].name)}."
        )


def _pace(steps: list[StepModel], bound_by: Part) -> Iterator[str]:
    """Says whether the GPU or the host sets the pace: a kernel that starts late was queued."""
    delays: list[int] = []
    for step in steps:
        launches = {e[INPUTS]: e[START] for t in step.context for e in t.events if e[INPUTS]}
        kernels = (event for track in step.tracks if _is_gpu(track) for event in track.events)
        delays += [e[START] - launches[e[INPUTS]] for e in kernels if e[INPUTS] in launches]
    delay = median(delays) if delays else -1
    if delay < 0:
        reason = "their clocks disagree" if delays else "no launches"
        yield f"Whether the GPU or the host sets the pace cannot be told: {reason}."
        return
    gpu = "The GPU" if bound_by == "compute" else "While busy, the GPU"
    who = "The host" if delay <= _QUEUED else gpu
    yield f"{who} sets the pace: a typical kernel starts {duration(delay / 1000)} after launch."


def _is_gpu(track: Track) -> bool:
    return track.kind == "kernel" and "/device:GPU:" in track.device


def _sentence(claim: str, reason: str) -> str:
    return f"{claim}: {reason}." if reason else f"{claim}."
