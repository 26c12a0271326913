"""Whether a run got slower than another, and where."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean, median
from typing import Literal

from tfconfig_msgs._runtime.public import opens_old_pickles, public
from tfconfig_msgs.steps._gate.medians import interval
from tfconfig_msgs.steps._gate.samples import Run, mean_parts, unlike
from tfconfig_msgs.steps._gate.slowdown import (
    FEWEST_STEPS,
    Slowdown,
    Verdict,
    clear_rise,
    slowdown,
    verdict_of,
)
from tfconfig_msgs.steps._grouping import Grouping, named
from tfconfig_msgs.steps._model import PARTS, Kind, Part, StepModel

Gate = Literal["pass", "fail", "cannot tell"]


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Change:
    """The median self time per step of one op, node, scope or layer, on all devices."""

    name: str
    kind: Kind
    before_us: float
    after_us: float
    change_us: float
    verdict: Verdict


@public("tfconfig_msgs.steps")
@opens_old_pickles
@dataclass(frozen=True)
class Comparison:
    """Two runs, by their steps from start to start.

    `before_us` and `after_us` are the medians, and `change` is a fraction, such as 0.1 for 10%
    slower. `low` and `high` are its 95% interval, and None with too few steps. `total_change` is
    that of the means, and `parts` has the mean of each part of the account, before and after.
    `verdict` is "slower" if the median or the total clearly is, and never "faster" if the total
    rose. Under asynchronous dispatch, each capture is one step: its wall time per step.

    `rows` has the largest change first. `peak_bytes` and `in_use_bytes` are those of `Summary`,
    before and after, for the allocators that both runs have.
    """

    before_us: float
    after_us: float
    change: float
    low: float | None
    high: float | None
    verdict: Verdict
    rows: list[Change]
    before_spans_us: list[float]
    after_spans_us: list[float]
    peak_bytes: dict[str, tuple[int, int]]
    in_use_bytes: dict[str, tuple[int, int]]
    total_change: float = 0.0
    parts: dict[Part, tuple[float, float]] = field(default_factory=dict)
    # What the gate and the report need besides. Pickles hold these fields by name.
    _total_verdict: Verdict = field(default="too few steps", repr=False)
    _steps: tuple[int, int] = field(default=(0, 0), repr=False)  # A step's hosts count as one.
    _times_us: tuple[list[float], ...] = field(default=(), repr=False)
    _is_asynchronous: bool = field(default=False, repr=False)
    _is_one_capture_each: bool = field(default=False, repr=False)
    _whole_change: float = field(default=0.0, repr=False)  # The total's, with last steps.
    _pace_change: float = field(default=0.0, repr=False)  # A clear rise in a Session's pace.
    _unlike: str = field(default="", repr=False)  # Why the steps are not the same thing.

    def gate(self, above: float) -> Gate:
        """Whether the new run is slower by more than that fraction.

        The gate fails if the median or the total is clearly slower, and by more. It passes if
        both are within the limit, in enough steps of the same kind. Else it cannot tell.
        """
        if not above >= 0:
            raise ValueError(f"the limit is a fraction from 0 up, such as 0.05, not {above!r}")
        return judged(self, above)[0]


def compare_steps(
    before: Iterable[StepModel], after: Iterable[StepModel], by: Grouping, depth: int
) -> Comparison:
    old, new = runs = [Run(*named(run, by, depth)) for run in (before, after)]
    is_asynchronous = old.is_asynchronous or new.is_asynchronous
    # The steps of one capture share that process's luck, so captures are the better samples.
    by_capture = min(len(old.captures), len(new.captures)) >= FEWEST_STEPS
    then, now = sides = [run.samples(is_asynchronous, by_capture) for run in runs]
    found = Slowdown()
    if min(old.step_count, new.step_count) >= FEWEST_STEPS:
        found = slowdown([then.for_median, now.for_median], [then.for_total, now.for_total])
    total_change = fmean(now.times) / fmean(then.times) - 1
    whole_change = fmean(now.whole) / fmean(then.whole) - 1
    pace_change, reason = clear_rise(old.paces(), new.paces()), unlike(old, new)
    has_risen = max(total_change, whole_change, pace_change) > 0
    names = sorted(old.rows | new.rows)
    rows = [
        _change(*row, [run.per_step(row, by_capture) for run in runs], len(names), bool(reason))
        for row in names
    ]
    means = [[time / 1000 for time in mean_parts(side.parts)] for side in sides]
    return Comparison(
        before_us=median(then.times) / 1000,
        after_us=median(now.times) / 1000,
        change=median(now.times) / median(then.times) - 1,
        low=found.low,
        high=found.high,
        verdict="no clear change" if reason else found.verdict(has_risen),
        rows=sorted(rows, key=lambda row: -abs(row.change_us)),
        before_spans_us=[span / 1000 for span in old.spans],
        after_spans_us=[span / 1000 for span in new.spans],
        peak_bytes=_in_both(old.peaks, new.peaks),
        in_use_bytes=_in_both(old.in_use, new.in_use),
        total_change=total_change,
        parts=dict(zip(PARTS, zip(*means, strict=True), strict=True)),
        _total_verdict=found.of_total,
        _steps=(old.step_count, new.step_count),
        _times_us=tuple([time / 1000 for time in sorted(side.times)] for side in sides),
        _is_asynchronous=is_asynchronous,
        _is_one_capture_each=old.is_one_capture and new.is_one_capture,
        _whole_change=whole_change,
        _pace_change=pace_change,
        _unlike=reason,
    )


def judged(found: Comparison, above: float) -> tuple[Gate, str]:
    """The gate's outcome, with why it failed, or with what to do where it cannot tell."""
    limit, (before, now) = f"above {100 * above:g}%", found._steps
    total = found.total_change if found.total_change > above else found._whole_change
    if found._unlike:
        return "cannot tell", "the steps of the two sides are not the same thing"
    if (found.low or 0) > 0 and found.change > above:
        return "fail", f"{found.change:.1%} slower, which is {limit}"
    if found._total_verdict == "slower" and total > above:
        return "fail", f"in total {total:.1%} slower, which is {limit}"
    what, change = ("median", found.change) if found.change > above else ("total", total)
    if min(before, now) < FEWEST_STEPS:
        counts = f"{before} before and {now} now"
        doubt = f"a verdict needs {FEWEST_STEPS} steps on each side, but has {counts}; profile more"
    elif found.low is None and not found._is_asynchronous:
        doubt = "each capture's last step has no next start, which leaves too few; profile more"
    elif found._pace_change > above:
        doubt = f"the runs start {found._pace_change:.1%} further apart, {limit}"
    elif change <= above:
        return "pass", ""
    elif found.low is None:
        doubt = (
            f"the {what} is {change:.1%} slower, {limit}, but dispatch is asynchronous; wait for "
            f"the result inside each step, or give {FEWEST_STEPS} captures on each side"
        )
    else:
        doubt = (
            f"the {what} is {change:.1%} slower, {limit}, but within the noise; look at the "
            "longest steps, and profile 30 steps or more on each side, on an idle machine"
        )
    return "cannot tell", doubt


def _change(
    name: str, kind: Kind, times: list[list[float]], row_count: int, is_unlike: bool
) -> Change:
    old, new = map(median, times)
    verdict: Verdict = "no clear change" if is_unlike else "too few steps"
    if min(map(len, times)) >= FEWEST_STEPS and not is_unlike:
        verdict = verdict_of(*interval(times[0], times[1], row_count))
    return Change(name, kind, old / 1000, new / 1000, (new - old) / 1000, verdict)


def _in_both(before: Counter[str], after: Counter[str]) -> dict[str, tuple[int, int]]:
    return {name: (before[name], after[name]) for name in sorted(before.keys() & after.keys())}
