"""The gate's statistics and samples, against textbook arithmetic."""

import itertools
import math
import random
from dataclasses import fields
from statistics import NormalDist, fmean, median, pvariance

import pytest

from support.profiles import at, host, marker, xspace
from support.traces import CPU, op, step
from tfconfig_msgs import steps
from tfconfig_msgs.steps._gate.medians import interval
from tfconfig_msgs.steps._gate.slowdown import Slowdown, clear_rise, slowdown, verdict_of
from tfconfig_msgs.steps._gate.totals import chance_of_so_high_a_total
from tfconfig_msgs.steps._internal import comparison_report, judged, models_of


@pytest.mark.parametrize(
    ("size", "rank"), [(2, 1), (4, 1), (7, 1), (8, 2), (10, 2), (11, 3), (30, 10), (101, 41)]
)
@pytest.mark.parametrize("tests", [1, 20])
def test_the_interval_comes_from_the_values_of_two_ranks(size, rank, tests):
    sample = [float(n * n) for n in range(size)]
    errors = -NormalDist().inv_cdf(sum(math.comb(size, k) for k in range(rank)) / 2**size)
    scale = NormalDist().inv_cdf(1 - 0.05 / 2 / tests) / errors
    down, up = (scale * abs(sample[n] - median(sample)) for n in (rank - 1, size - rank))
    flat = [median(sample) - 7] * size
    assert interval(flat, sample, tests) == pytest.approx((7 - down, 7 + up))
    assert interval(sample, flat, tests) == pytest.approx((-7 - up, -7 + down))
    both = math.sqrt(down**2 + up**2)
    assert interval(sample, sample, tests) == pytest.approx((-both, both))


def dealt_out(others, tested):
    """Every way to deal the ten extremes, and for the rest the moments of a draw from an urn."""
    pooled = sorted(others + tested, key=lambda time: -abs(time - median(others + tested)))
    extremes, rest, chance = pooled[:10], pooled[10:], 0
    for count in range(11):
        drawn = len(tested) - count
        if not 0 <= drawn <= len(rest):
            continue
        variance = drawn * pvariance(rest) * (len(rest) - drawn) / max(len(rest) - 1, 1)
        for chosen in itertools.combinations(extremes, count):
            needed = sum(tested) - sum(chosen) - drawn * fmean(rest)
            tail = NormalDist(0, math.sqrt(variance)).cdf(-needed) if variance else needed < 1e-6
            chance += tail * math.comb(len(rest), drawn)
    return chance / math.comb(len(pooled), len(tested))


@pytest.mark.parametrize("sizes", [(5, 6), (6, 6), (7, 6), (4, 19), (19, 4), (30, 30)])
def test_the_chance_of_a_total(sizes):
    generator = random.Random(2)
    others, tested = ([generator.lognormvariate(5, 0.5) for _ in range(size)] for size in sizes)
    assert chance_of_so_high_a_total(others, tested) == pytest.approx(dealt_out(others, tested))


@pytest.mark.parametrize("time", [0.1, 1.0, 1e12 / 3])
def test_rounding_does_not_part_equal_totals(time):
    assert chance_of_so_high_a_total([time] * 20, [time] * 20) == pytest.approx(1)
    times = [time * n for n in (1, 2, 3, 7, 11)]
    totals = [sum(one) for one in itertools.combinations([1, 2, 3, 7, 11] * 2, 5)]
    assert chance_of_so_high_a_total(times, times[::-1]) == pytest.approx(
        sum(total >= 24 for total in totals) / len(totals)
    )


@pytest.mark.parametrize(("sizes", "clear"), [((4, 4), True), ((2, 10), False), ((2, 11), True)])
def test_a_total_is_clear_from_one_chance_in_67(sizes, clear):
    """All steps of one side are longer: one way to deal them out of 70, of 66, and of 78."""
    short, long = [1.0] * sizes[0], [2.0] * sizes[1]
    enough = [[1.0] * 4] * 2
    found = slowdown(enough, [short, long]).of_total, slowdown(enough, [long, short]).of_total
    assert found == (("slower", "faster") if clear else ("no clear change",) * 2)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.01, 0.5, "slower"),
        (0, 0.5, "no clear change"),
        (-0.5, 0, "no clear change"),
        (-0.5, 0.5, "no clear change"),
        (-0.5, -0.01, "faster"),
    ],
)
def test_an_interval_must_leave_out_zero(low, high, verdict):
    assert verdict_of(low, high) == verdict


@pytest.mark.parametrize(
    ("tests", "fell", "rose"),
    [
        (("slower", "faster"), "slower", "slower"),
        (("no clear change", "slower"), "slower", "slower"),
        (("faster", "no clear change"), "faster", "no clear change"),
        (("no clear change", "faster"), "faster", "no clear change"),
        (("too few steps", "too few steps"), "too few steps", "too few steps"),
    ],
)
def test_the_two_tests_give_one_verdict(tests, fell, rose):
    found = Slowdown(0, 0, *tests)
    assert (found.verdict(has_risen=False), found.verdict(has_risen=True)) == (fell, rose)


def test_a_clear_rise_is_the_larger_of_the_two():
    before = [10.0] * 30
    assert clear_rise(before, [15.0] * 30) == 0.5
    assert clear_rise(before, [10.0, 10.0, 19.0] * 10) == pytest.approx(0.3)
    assert clear_rise([*before, 10_000.0], [12.0] * 30) == pytest.approx(0.2)
    assert clear_rise(before, [5.0] * 30) == clear_rise(before, [*before, 99.0]) == 0


def runs(span, pace=None):
    """A Session's runs, which start together unless `pace` is given."""
    return [step({CPU: [op("a = A()", 1 + n * (pace or 0), span)]}) for n in range(9)]


def profile(spans, gaps, **fields):
    starts = itertools.accumulate(map(sum, zip(spans, gaps, strict=False)), initial=0)
    events = [
        event
        for n, (start, span) in enumerate(zip(starts, spans, strict=False))
        for event in (marker(n, start, span), at("a:A", start, span / 2))
    ]
    return xspace(host(*events), **fields)


def notes(old, new):
    return comparison_report(list(models_of(old)), list(models_of(new)), "op", 1, []).notes


def test_every_figure_of_two_profiles(loaded):
    before = loaded(profile([10.5, 12.5, 11.5, 14.5, 99.5], [1, 3, 2, 6]), "before")
    after = loaded(profile([21.5] * 6, [0] * 5), "after")
    found = steps.compare(before, after)
    assert (found.before_spans_us, found.after_spans_us) == (
        [10.5, 12.5, 11.5, 14.5, 99.5],
        [21.5] * 6,
    )
    assert (found.before_us, found.after_us) == ((13.5 + 15.5) / 2, 21.5)
    assert found._times_us == ([11.5, 13.5, 15.5, 20.5], [21.5] * 5)
    assert (found.change, found.total_change) == pytest.approx((7 / 14.5, 21.5 / 15.25 - 1))
    # The last step gets the median gap.
    assert found._whole_change == pytest.approx(21.5 / ((61 + 99.5 + 2.5) / 5) - 1)
    assert found.parts == {
        "compile": (0, 0), "input": (0, 0), "compute": (6.125, 10.75), "host": (6.125, 10.75), "between": (3, 0),
    }  # fmt: skip
    assert found.rows == [steps.Change("A", "executor", 6.25, 10.75, 4.5, "no clear change")]


def test_a_step_of_several_hosts_is_their_mean(saved, tmp_path):
    for side in "old", "new":
        for name, span in ("a", 10), ("b", 10.002):
            saved(profile([span] * 5, [1] * 4, hostnames=[name]), f"{side}/{name}.xplane.pb")
    found = steps.compare(steps.load(tmp_path / "old"), steps.load(tmp_path / "new"))
    assert (found.before_us, found.rows[0].before_us, found._steps) == (11.001, 5.0005, (5, 5))


def test_a_lower_median_and_an_equal_total_are_faster():
    before, after = ([step({CPU: [op("a = A()", 1, span)]}) for span in spans] for spans in ([20] * 30, [10] * 29 + [310]))  # fmt: skip
    assert steps.compare(before, after).verdict == "faster"
    assert steps.compare(before, [*after, after[-1]]).verdict == "no clear change"
    assert steps.compare(runs(20, 100), runs(10, 50)).verdict == "faster"


def test_steps_without_a_length_compare():
    found = steps.compare(runs(0), runs(0))
    assert (found.change, found.before_us, found.gate(0)) == (0, 0.001, "pass")


def test_the_largest_change_comes_first():
    def run(*times):
        return [step({CPU: [op(f"{n} = {n}()", 1, time) for n, time in zip("ABC", times, strict=True)]})] * 5  # fmt: skip

    rows = steps.compare(run(50, 50, 50), run(60, 20, 70)).rows
    assert [(row.name, row.change_us, row.verdict) for row in rows] == [
        ("B", -30, "faster"), ("C", 20, "slower"), ("A", 10, "slower"),
    ]  # fmt: skip


def test_the_pace_of_a_sessions_runs():
    found = steps.compare(runs(10, pace=100), runs(9, pace=150))
    assert found.verdict == "no clear change"
    assert judged(found, 0.25) == ("cannot tell", "the runs start 50.0% further apart, above 25%")
    assert (found.gate(0.5), steps.compare(runs(10, 100), runs(9, 100)).verdict) == (
        "pass",
        "faster",
    )


@pytest.mark.parametrize(("old", "new"), [(1, 1), (1, 2), (2, 1), (0, 0)])
def test_only_two_single_captures_get_their_note(loaded, old, new):
    def side(count, name):
        captures = (loaded(profile([10] * 5, [1] * 4), f"{name}{n}") for n in range(count))
        return list(itertools.chain(*captures)) or runs(10)

    said = notes(side(old, "old"), side(new, "new"))
    assert ["single capture" in note for note in said] == [True] * (old == new == 1)


@pytest.mark.parametrize("order", [1, -1])
def test_calls_do_not_compare_with_marked_steps(loaded, order):
    calls = xspace(host(*(at("f", 11 * n, 10, tf_function_call="notTraced") for n in range(9))))
    sides = loaded(calls, "calls"), loaded(profile([10] * 9, [1] * 8), "marked")
    assert steps.compare(*sides[::order]).gate(0.05) == "cannot tell"


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [(1, 2, "cannot tell"), (2, 1, "cannot tell"), (2, 2, "pass"), (0, 2, "pass"), (2, 0, "pass")],
)
def test_batches_count_only_where_both_sides_fetch_some(old, new, outcome):
    def run(count):
        fetches = [op(f"n{n} = IteratorGetNext()", 1, 1) for n in range(count)]
        return [step({CPU: [op("a = A()", 1, 10), *fetches]})] * 5

    assert steps.compare(run(old), run(new)).gate(0.05) == outcome


def test_a_comparison_shows_only_its_public_fields():
    found = steps.compare(runs(10), runs(10))
    shown = [one.name for one in fields(found) if f" {one.name}=" in repr(found).replace("(", " ")]
    assert shown == [one.name for one in fields(found) if not one.name.startswith("_")]


def test_the_fields_that_an_old_pickle_lacks_claim_nothing():
    found = steps.compare(runs(10), runs(10))
    names = [one.name for one in fields(found)]

    def stored_without(first):
        old = object.__new__(steps.Comparison)
        old.__setstate__({name: getattr(found, name) for name in names[: names.index(first)]})
        return old

    assert stored_without("_is_asynchronous") == found
    oldest = stored_without("total_change")
    assert oldest.total_change == 0
    assert judged(oldest, 0)[0] == "cannot tell" and "0 before and 0 now" in judged(oldest, 0)[1]
