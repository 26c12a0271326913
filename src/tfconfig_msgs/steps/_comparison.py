"""Whether a run got slower than another, and where."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import expm1, log
from statistics import fmean, median
from typing import Any, Literal

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.steps._grouping import Grouping, named
from tfconfig_msgs.steps._medians import interval
from tfconfig_msgs.steps._model import PARTS, Kind, Part, StepModel
from tfconfig_msgs.steps._samples import Run
from tfconfig_msgs.steps._totals import chance_of_so_high_a_total

Verdict = Literal["slower", "faster", "no clear change", "too few steps"]
Gate = Literal["pass", "fail", "cannot tell"]
FEWEST_STEPS = 5
_FEWEST_SAMPLES = FEWEST_STEPS - 1  # The times between five starts.
# Of each sign. With the medians' interval, at most 7% of unchanged runs get a verdict.
_RISK_OF_THE_TOTAL = 0.015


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
@dataclass(frozen=True)
class Comparison:
    """Two runs, by their steps from start to start.

    `before_us` and `after_us` are the medians, and `change` is a fraction, such as 0.1 for 10%
    slower. `low` and `high` are its 95% interval, and None with too few steps. `total_change` is
    that of the means, and `parts` has the mean of each part of the account, before and after.
    `verdict` is "slower" if the median or the total clearly is. Under asynchronous dispatch, each
    capture is one step: its wall time per step.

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
    # What the gate and the report need beside those. Pickles hold them by these names.
    _total_verdict: Verdict = field(default="too few steps", repr=False)
    _steps: tuple[int, int] = field(default=(0, 0), repr=False)
    _times_us: tuple[list[float], ...] = field(default=(), repr=False)
    _is_asynchronous: bool = field(default=False, repr=False)
    _is_one_capture_each: bool = field(default=False, repr=False)

    def gate(self, above: float) -> Gate:
        """Whether the new run is slower by more than that fraction.

        It fails if the median or the total is clearly slower, and by more. It cannot tell with too
        few steps, or if the median is slower by more, but not clearly.
        """
        if not above >= 0:
            raise ValueError(f"the limit is a fraction from 0 up, such as 0.05, not {above!r}")
        if _median_fails(self, above):
            return "fail"
        if self._total_verdict == "slower" and self.total_change > above:
            return "fail"
        if self._is_asynchronous:
            is_within = min(self._steps) >= FEWEST_STEPS and self.total_change <= above
        else:
            is_within = self.low is not None and self.change <= above
        return "pass" if is_within else "cannot tell"

    def __setstate__(self, state: dict[str, Any]) -> None:
        Comparison.__init__(self, **state)  # Pickles of 0.2.0 lack the later fields.


def compare_steps(
    before: Iterable[StepModel],
    after: Iterable[StepModel],
    by: Grouping,
    depth: int,
) -> Comparison:
    old, new = runs = [Run(*named(run, by, depth)) for run in (before, after)]
    is_asynchronous = old.is_asynchronous or new.is_asynchronous
    samples = [run.samples(as_a_whole=is_asynchronous) for run in runs]
    old_times, new_times = times = [sorted(max(sum(parts), 1) for parts in own) for own in samples]
    steps = min(run.step_count for run in runs)
    low = high = None
    verdict: Verdict = "too few steps"
    total: Verdict = verdict
    if steps >= FEWEST_STEPS and min(map(len, times)) >= _FEWEST_SAMPLES:
        # A difference of logarithms is a ratio.
        old_logs, new_logs = ([log(time) for time in own] for own in times)
        low, high = map(expm1, interval(old_logs, new_logs))
        last = [[] if is_asynchronous else run.last_steps() for run in runs]
        total = _verdict_on_totals(old_times + last[0], new_times + last[1])
        verdict = _either(_verdict(low, high), total)
    names = sorted({*old.rows, *new.rows})
    rows = [_change(*row, old.per_step(row), new.per_step(row), len(names)) for row in names]
    means = [[fmean(part) / 1000 for part in zip(*own, strict=True)] for own in samples]
    return Comparison(
        before_us=median(old_times) / 1000,
        after_us=median(new_times) / 1000,
        change=median(new_times) / median(old_times) - 1,
        low=low,
        high=high,
        verdict=verdict,
        rows=sorted(rows, key=lambda row: -abs(row.change_us)),
        before_spans_us=[span / 1000 for span in old.spans],
        after_spans_us=[span / 1000 for span in new.spans],
        peak_bytes=_in_both(old.peaks, new.peaks),
        in_use_bytes=_in_both(old.in_use, new.in_use),
        total_change=fmean(new_times) / fmean(old_times) - 1,
        parts=dict(zip(PARTS, zip(*means, strict=True), strict=True)),
        _total_verdict=total,
        _steps=(old.step_count, new.step_count),
        _times_us=tuple([time / 1000 for time in own] for own in times),
        _is_asynchronous=is_asynchronous,
        _is_one_capture_each=old.is_one_capture and new.is_one_capture,
    )


def gate_sentence(comparison: Comparison, above: float) -> str:
    """Why the gate failed, or what to do where it cannot tell."""
    limit, (before, now) = f"{100 * above:g}%", comparison._steps
    if comparison.gate(above) == "fail":
        is_median = _median_fails(comparison, above)
        change = (
            f"{comparison.change:.1%}" if is_median else f"in total {comparison.total_change:.1%}"
        )
        return f"{change} slower, which is above {limit}"
    if min(before, now) < FEWEST_STEPS:
        counts = f"{before} before and {now} now"
        return f"a verdict needs {FEWEST_STEPS} steps on each side, but has {counts}; profile more"
    if comparison._is_asynchronous:
        return (
            f"the total is {comparison.total_change:.1%} slower, above {limit}, but dispatch is "
            "asynchronous, so a capture is one sample; wait for the result inside each step, or "
            f"give {FEWEST_STEPS} captures on each side"
        )
    if comparison.low is None:
        return "each capture's last step has no next start, which leaves too few; profile more"
    return (
        f"the median is {comparison.change:.1%} slower, above {limit}, but within the noise; "
        "profile 30 steps or more on each side, on an idle machine"
    )


def _median_fails(comparison: Comparison, above: float) -> bool:
    return (comparison.low or 0) > 0 and comparison.change > above


def _verdict_on_totals(before: list[float], after: list[float]) -> Verdict:
    if fmean(after) > fmean(before):
        is_clear = chance_of_so_high_a_total(before, after) <= _RISK_OF_THE_TOTAL
        return "slower" if is_clear else "no clear change"
    is_clear = chance_of_so_high_a_total(after, before) <= _RISK_OF_THE_TOTAL
    return "faster" if is_clear else "no clear change"


def _either(*verdicts: Verdict) -> Verdict:
    return "slower" if "slower" in verdicts else "faster" if "faster" in verdicts else verdicts[0]


def _change(
    name: str, kind: Kind, before: list[float], after: list[float], row_count: int
) -> Change:
    old, new = median(before), median(after)
    verdict: Verdict = "too few steps"
    if min(len(before), len(after)) >= FEWEST_STEPS:
        verdict = _verdict(*interval(before, after, row_count))
    return Change(name, kind, old / 1000, new / 1000, (new - old) / 1000, verdict)


def _verdict(low: float, high: float) -> Verdict:
    return "slower" if low > 0 else "faster" if high < 0 else "no clear change"


def _in_both(before: Counter[str], after: Counter[str]) -> dict[str, tuple[int, int]]:
    return {name: (before[name], after[name]) for name in sorted(before.keys() & after.keys())}
