"""The 95% interval of a difference of two medians.

Each median's own limits are values of its sample, chosen by rank, so no distribution is assumed and
no random numbers are needed. The limits are combined side by side, as in the method MOVER, since
step times have a long tail upwards only.
"""

from collections.abc import Sequence
from functools import cache
from math import exp, hypot, lgamma, log, sqrt
from statistics import NormalDist, median


def interval(
    before: Sequence[float], after: Sequence[float], tests: int = 1
) -> tuple[float, float]:
    """Bounds the change of the median. Samples are sorted, of 2 or more. `tests` share the risk."""
    z = -NormalDist().inv_cdf(0.025 / tests)
    (old_down, old_up), (new_down, new_up) = _errors(before), _errors(after)
    difference = median(after) - median(before)
    return difference - z * hypot(new_down, old_up), difference + z * hypot(new_up, old_down)


def _errors(sample: Sequence[float]) -> tuple[float, float]:
    """The standard error of the median, downwards and upwards."""
    rank, z = _rank_and_z(len(sample))
    middle = median(sample)
    return (middle - sample[rank - 1]) / z, (sample[-rank] - middle) / z


@cache
def _rank_and_z(size: int) -> tuple[int, float]:
    """A rank about two standard errors below the median's, and the exact number of errors."""
    rank = max(1, round((size + 1) / 2 - sqrt(size)))
    # The binomial chance that the true median lies below the value of that rank.
    whole = lgamma(size + 1) - size * log(2)
    tail = sum(exp(whole - lgamma(k + 1) - lgamma(size - k + 1)) for k in range(rank))
    return rank, -NormalDist().inv_cdf(tail)
