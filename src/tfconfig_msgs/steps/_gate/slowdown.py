"""Whether one set of times is longer than another, by the median and by the total."""

from collections.abc import Sequence
from math import expm1, log
from statistics import fmean, median
from typing import Literal, NamedTuple

from tfconfig_msgs.steps._gate.medians import interval
from tfconfig_msgs.steps._gate.totals import chance_of_so_high_a_total

Verdict = Literal["slower", "faster", "no clear change", "too few steps"]
FEWEST_STEPS = 5
FEWEST_SAMPLES = FEWEST_STEPS - 1  # The times between five starts.
# The risk in each direction. With the medians' test, at most 7% of unchanged runs get a verdict.
_RISK_OF_THE_TOTAL = 0.015


class Slowdown(NamedTuple):
    low: float | None = None  # With `high`, the 95% interval of the median's change.
    high: float | None = None
    of_median: Verdict = "too few steps"
    of_total: Verdict = "too few steps"

    def verdict(self, has_risen: bool) -> Verdict:
        """Slower if either test says so. Never faster if a total `has_risen`."""
        if "slower" in (self.of_median, self.of_total):
            return "slower"
        if "faster" in (self.of_median, self.of_total):
            return "no clear change" if has_risen else "faster"
        return self.of_median


def slowdown(medians: Sequence[list[float]], totals: Sequence[list[float]]) -> Slowdown:
    """Tests the median and the total. Each argument has that test's times before and after."""
    if min(map(len, medians)) < FEWEST_SAMPLES:
        return Slowdown()
    # A difference of logarithms is a ratio.
    old_logs, new_logs = (sorted(map(log, times)) for times in medians)
    low, high = map(expm1, interval(old_logs, new_logs))
    shorter, longer = sorted(totals, key=fmean)
    of_total: Verdict = "no clear change"
    if chance_of_so_high_a_total(shorter, longer) <= _RISK_OF_THE_TOTAL:
        of_total = "slower" if longer is totals[1] else "faster"
    return Slowdown(low, high, verdict_of(low, high), of_total)


def clear_rise(before: list[float], after: list[float]) -> float:
    """The larger clear rise, of the median or the total, as a fraction. 0 if neither is clear."""
    found = slowdown([before, after], [before, after])
    tests = (median, found.of_median), (fmean, found.of_total)
    rises = (average(after) / average(before) - 1 for average, says in tests if says == "slower")
    return max(rises, default=0)


def verdict_of(low: float, high: float) -> Verdict:
    return "slower" if low > 0 else "faster" if high < 0 else "no clear change"
