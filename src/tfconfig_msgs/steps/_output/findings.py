"""The sentences with which a report leads."""

from collections.abc import Iterator
from statistics import median

from tfconfig_msgs._support.units import duration
from tfconfig_msgs._support.wording import counted, quoted
from tfconfig_msgs.steps._account import Causes, account_of, parts_by_name
from tfconfig_msgs.steps._advice import cause
from tfconfig_msgs.steps._model import INPUTS, START, Part, StepModel
from tfconfig_msgs.steps._output.records import StepRow

_NOTABLE_SHARE = 0.2  # Of the wall time. A smaller part, or a smaller stall, gets no sentence.
_STALL = 2  # Times the median step.
_QUEUED = 100_000  # Nanoseconds from launch to start. An idle GPU takes about 15,000.
_BOUND_BY: dict[Part, str] = {
    "compile": "Bound by compilation",
    "input": "Bound by input",
    "compute": "Bound by compute",
    "host": "Bound by the host, inside the steps",
    "between": "Bound by the time between the steps",
}


def findings(steps: list[StepModel], rows: list[StepRow], causes: Causes) -> Iterator[str]:
    account = account_of(causes.parts)
    if not account.wall_us:
        return
    largest = cause(causes, account.bound_by)
    yield f"{_BOUND_BY[account.bound_by]}{': ' if largest else ''}{largest}."
    for part, time in parts_by_name(account).items():
        is_notable = part in ("compile", "input") and time > _NOTABLE_SHARE * account.wall_us
        if is_notable and part != account.bound_by and (other := cause(causes, part)):
            yield f"Also, {other}."
    if "asynchronous" not in causes.traits:
        yield from _stalls(rows, account.wall_us)
    elif len(steps) > 1:
        yield "Dispatch is asynchronous, so only the sums mean anything, and no single step."
    if "unmarked" in causes.traits:
        yield "No step is marked, so the whole profile counts as one, with all its set-up."
    yield from _pace(steps, account.bound_by)


def _stalls(steps: list[StepRow], wall_us: float) -> Iterator[str]:
    typical = median(step.account.wall_us for step in steps)
    stalls = [step for step in steps if step.account.wall_us > _STALL * typical]
    times = [step.account.wall_us for step in stalls]
    if sum(times) - typical * len(stalls) > _NOTABLE_SHARE * wall_us:
        totals = [parts_by_name(step.account) for step in stalls]
        part = max(totals[0], key=lambda part: sum(own[part] for own in totals))
        yield (
            f"{len(stalls):,} of {counted(len(steps), 'step')} stalled, in {part}: "
            f"{duration(median(times))} against a median of {duration(typical)}, first "
            f"{quoted(stalls[0].name)}."
        )


def _pace(steps: list[StepModel], bound_by: Part) -> Iterator[str]:
    """A kernel that waits long after its launch stood in a queue."""
    delays: list[int] = []
    has_gpu = False
    for step in steps:
        gpus = [
            t
            for t in step.tracks
            if step.clock and t.kind == "kernel" and "/device:GPU:" in t.device
        ]
        if gpus:
            has_gpu = True
            launches = {e[INPUTS]: e[START] for t in step.context for e in t.events if e[INPUTS]}
            kernels = (event for track in gpus for event in track.events)
            delays += [e[START] - launches[e[INPUTS]] for e in kernels if e[INPUTS] in launches]
    if not has_gpu:
        return
    delay = median(delays) if delays else -1
    if delay < 0:
        reason = "their clocks disagree" if delays else "no launches"
        yield f"Whether the GPU or the host sets the pace cannot be told: {reason}."
        return
    who = (
        "The host"
        if delay <= _QUEUED
        else "The GPU"
        if bound_by == "compute"
        else "While busy, the GPU"
    )
    yield f"{who} sets the pace: a typical kernel starts {duration(delay / 1000)} after launch."
