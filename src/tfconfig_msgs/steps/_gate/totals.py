"""Whether one run's total is higher than chance allows: a permutation test, without random numbers.

If nothing has changed, every way to deal the steps out to the two runs is as likely as the real
one. A few outliers make the total far from normal, so all ways to deal the most extreme steps are
gone through. The sum of the others is taken to be normal.
"""

from collections.abc import Sequence
from math import erfc, fsum, perm, sqrt
from statistics import median

_EXTREMES = 10


def chance_of_so_high_a_total(others: Sequence[float], tested: Sequence[float]) -> float:
    """The chance that as many steps as `tested` has, drawn from both runs, add up to as much."""
    middle = median([*others, *tested])
    pooled = sorted((time - middle for time in (*others, *tested)), key=abs, reverse=True)
    extremes, rest = pooled[:_EXTREMES], pooled[_EXTREMES:]
    # The total is lowered a little, so that rounding does not part equal sums.
    total = fsum(time - middle for time in tested) - 1e-9 * abs(pooled[0]) - 1e-9
    mean = fsum(rest) / len(rest) if rest else 0.0
    squares = fsum((time - mean) ** 2 for time in rest)
    sums: list[list[float]] = [[0.0]]  # The possible sums of extremes, by how many are drawn.
    for time in extremes:
        with_it = [[], *([value + time for value in level] for level in sums)]
        sums = [old + new for old, new in zip([*sums, []], with_it, strict=True)]
    chance = 0.0
    for count, values in enumerate(sums):
        ways = perm(len(tested), count) * perm(len(others), len(extremes) - count)
        if not ways:
            continue
        drawn = len(tested) - count
        spread = sqrt(
            2 * squares * drawn * (len(rest) - drawn) / max(len(rest) * (len(rest) - 1), 1)
        )
        shortfalls = [total - value - drawn * mean for value in values]
        tails = (erfc(short / spread) / 2 if spread else short <= 0 for short in shortfalls)
        chance += sum(tails) * ways / perm(len(pooled), len(extremes))
    return chance
