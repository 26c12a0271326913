"""The gate on simulated runs, with a limit of 5% and 3% of noise."""

import itertools
import pickle
import random
from collections import Counter
from dataclasses import replace

import pytest

from support.profiles import at, host, line, marker, plane, xspace
from tfconfig_msgs import steps
from tfconfig_msgs.steps._gate.totals import chance_of_so_high_a_total
from tfconfig_msgs.steps._internal import judged
from tfconfig_msgs.steps._model import Clock, StepModel, Timing
from tfconfig_msgs.steps._step import step_of

RUNS = 1000


def capture(times, hosts=1, jitter=lambda: 1, run="run"):
    """The steps that a profile of these times gives, without the time that reading one takes."""
    found = []
    for name in map(str, range(hosts)):
        for number, time in enumerate(times):
            span, gap = round(time * jitter()), None if number == len(times) - 1 else 1000
            timing = Timing((0, 0, 0, span, gap or 0), gap, run, frozenset(), {}, {})
            model = StepModel(
                f"{name} train {number}", [], 0, span, clock=Clock(""), host=name, timing=timing
            )
            found.append(step_of(model))
    return found


def steady(generator, count, scale=1):
    return [10**7 * scale * generator.gauss(1, 0.03) for _ in range(count)]


def noisy(generator, count, scale=1):
    """One step in ten is 2 to 5 times too long."""
    factors = (generator.uniform(2, 5) if generator.random() < 0.1 else 1 for _ in range(count))
    return [10**7 * scale * generator.gauss(1, 0.03) * factor for factor in factors]


def simulated(before, after):
    found = [steps.compare(before(), after()) for _ in range(RUNS)]
    assert not any(one.total_change > 0.05 and one.gate(0.05) == "pass" for one in found)
    assert not any(one.total_change > 0 and one.verdict == "faster" for one in found)
    outcomes = Counter(word for one in found for word in (one.gate(0.05), one.verdict))
    return Counter({word: count / RUNS for word, count in outcomes.items()})


def test_an_unchanged_run_without_outliers_passes():
    generator = random.Random(0)
    shares = simulated(*[lambda: capture(steady(generator, 30))] * 2)
    assert shares["pass"] >= 0.97


@pytest.mark.parametrize(("scale", "least", "most"), [(1, 0, 0.07), (1.5, 0.9, 1)])
def test_the_noise_between_five_profiles_counts(scale, least, most):
    generator = random.Random(0)

    def side(scale):
        times = (steady(generator, 6, scale * generator.gauss(1, 0.1)) for _ in range(5))
        return [one for n, own in enumerate(times) for one in capture(own, run=str(n))]

    assert least <= simulated(lambda: side(1), lambda: side(scale))["fail"] <= most


@pytest.mark.parametrize(("last", "outcome"), [(10**7, "pass"), (10**8, "cannot tell")])
def test_a_stall_in_the_last_step_is_part_of_the_total(last, outcome):
    found = steps.compare(capture([10**7] * 30), capture([10**7] * 29 + [last]))
    assert found.gate(0.05) == outcome


@pytest.mark.parametrize(("count", "hosts"), [(30, 1), (6, 1), (30, 8)])
def test_an_unchanged_run_with_outliers_seldom_fails(count, hosts):
    generator = random.Random(0)

    def run():
        return capture(noisy(generator, count), hosts, lambda: generator.gauss(1, 0.002))

    shares = simulated(run, run)
    assert shares["fail"] <= 0.07 and shares["no clear change"] >= 0.93


def test_slower_runs():
    generator = random.Random(0)

    def runs(count, scale):
        return lambda: capture(noisy(generator, count, scale))

    assert simulated(runs(30, 1), runs(30, 1.1))["fail"] >= 0.95
    assert simulated(runs(6, 1), runs(6, 2))["pass"] <= 0.05


def test_a_stall_in_one_step_of_five_fails():
    generator = random.Random(0)

    def run(stall):
        phase = generator.randrange(5)
        return capture(
            [10**7 * generator.gauss(1, 0.03) * (stall if n % 5 == phase else 1) for n in range(30)]
        )

    assert simulated(lambda: run(1), lambda: run(5))["fail"] >= 0.95


@pytest.mark.parametrize(("sizes", "error"), [((5, 5), 0), ((3, 6), 0), ((8, 8), 0.02)])
def test_the_chance_is_that_of_all_ways_to_deal_the_steps(sizes, error):
    generator = random.Random(1)
    for _ in range(5):
        others, own = ([round(time / 1e5) for time in noisy(generator, size)] for size in sizes)
        totals = list(map(sum, itertools.combinations(others + own, len(own))))
        exact = sum(total >= sum(own) for total in totals) / len(totals)
        assert chance_of_so_high_a_total(others, own) == pytest.approx(exact, abs=error + 1e-9)


def profile(count, span, gap, **fields):
    return xspace(host(*(marker(n, n * (span + gap), span) for n in range(count))), **fields)


def test_five_steps_give_a_verdict_and_the_last_does_not_bias_it(loaded):
    before = loaded(profile(30, 10, 90), "before")
    same, slower = (
        steps.compare(before, loaded(profile(5, 10, gap), str(gap))) for gap in (90, 190)
    )
    assert (same.verdict, same.total_change, same.gate(0)) == ("no clear change", 0, "pass")
    assert (slower.verdict, slower.change, slower.total_change) == ("slower", 1, 1)
    assert (slower.parts["host"], slower.parts["between"]) == ((10, 10), (90, 190))
    assert (slower.gate(0.99), slower.gate(1), slower.after_spans_us) == ("fail", "pass", [10] * 5)
    assert pickle.loads(pickle.dumps(slower)).gate(0.99) == "fail"
    assert steps.compare(before, loaded(profile(4, 10, 90), "four")).gate(0.05) == "cannot tell"
    with pytest.raises(ValueError, match="a fraction from 0"):
        same.gate(float("nan"))


def test_the_hosts_of_one_step_are_one_sample(saved, tmp_path):
    for side, span in ("old", 10), ("new", 20):
        for name in "abcdefgh":
            saved(profile(2, span, 1, hostnames=[name]), f"{side}/{name}.xplane.pb")
    found = steps.compare(steps.load(tmp_path / "old"), steps.load(tmp_path / "new"))
    assert (found.verdict, len(found.after_spans_us), found.after_us) == ("too few steps", 16, 21)


def test_under_asynchronous_dispatch_only_the_total_counts(loaded):
    def run(name, dispatch, work):
        main = [
            e
            for n in range(6)
            for e in (marker(n, n * dispatch, dispatch), at("PjitFunction(f)", n * dispatch, 1))
        ]
        ops = [at("dot", n * work, work, hlo_op="dot", hlo_module="jit_f") for n in range(6)]
        return loaded(xspace(plane("/host:CPU", line("main", *main), line("xla", *ops))), name)

    before = run("before", 10, 1000)
    slow_dispatch, slow_work = (
        steps.compare(before, run(*one)) for one in [("a", 30, 1000), ("b", 10, 2000)]
    )
    assert (slow_dispatch.total_change, slow_dispatch.gate(0.05)) == (0, "pass")
    assert (slow_work.total_change, slow_work.gate(0.05)) == (1, "cannot tell")
    assert "median is 100.0% slower, above 5%, but dispatch is" in judged(slow_work, 0.05)[1]


def test_comparisons_whose_gates_differ_are_not_equal():
    run = capture(range(1000, 1009))
    passing = steps.compare(run, run)
    failing = replace(passing, total_change=1.0, _total_verdict="slower")
    assert (passing.gate(0.05), failing.gate(0.05)) == ("pass", "fail")
    assert passing != failing
    assert passing == steps.compare(run, run)


@pytest.mark.parametrize("side", [0, 1])
def test_one_asynchronous_side_makes_each_capture_one_sample(side):
    runs = [capture([1000] * 9), capture([1000] * 9)]
    assert steps.compare(*runs).verdict == "no clear change"
    for one in runs[side]:
        one._model.timing.traits = frozenset({"asynchronous"})
    found = steps.compare(*runs)
    assert (found.verdict, found.low, found.gate(0)) == ("too few steps", None, "pass")


@pytest.mark.parametrize(
    ("times", "outcome", "reason"),
    [
        ([1999] * 30, "fail", "50.0% slower, which is above 5%"),
        ([999, 999, 3999] * 10 + [999], "fail", "in total 50.0% slower, which is above 5%"),
        ([999] * 4, "cannot tell", "but has 30 before and 4 now"),
        ([15499] + [999] * 29, "cannot tell", "the total is 25.0% slower, above 5%, but within"),
        ([1099] * 30, "pass", ""),
    ],
)
def test_the_gates_reasons(times, outcome, reason):
    """With the gap, the steps before take 2 us each."""
    found = judged(
        steps.compare(capture([1000] * 30), capture([n + 1 for n in times])), 0.05 + 1e-12
    )
    assert found[0] == outcome and reason in found[1]


@pytest.mark.parametrize(("count", "verdict"), [(4, "slower"), (5, "no clear change")])
def test_from_five_profiles_on_each_is_one_sample(count, verdict):
    def side(scales):
        return [one for n in scales[:count] for one in capture([10**5 * n] * 30, run=str(n))]

    found = steps.compare(side([100, 101, 90, 102, 130]), side([110, 111, 80, 112, 125]))
    assert found.verdict == verdict


def test_a_row_of_five_profiles_has_the_median_of_each(loaded):
    def side(name, times):
        runs = [[e for n in range(9) for e in (marker(n, 200 * n, 199), at("a:A", 200 * n, time))] for time in times]  # fmt: skip
        return [
            one for n, run in enumerate(runs) for one in loaded(xspace(host(*run)), f"{name}{n}")
        ]

    (row,) = steps.compare(
        side("a", [100, 101, 90, 102, 130]), side("b", [110, 111, 80, 112, 125])
    ).rows
    assert (row.before_us, row.after_us, row.change_us, row.verdict) == (
        101,
        111,
        10,
        "no clear change",
    )


@pytest.mark.parametrize(("lengths", "outcome"), [((3, 3), "pass"), ((3, 2), "cannot tell")])
def test_a_verdict_needs_four_times_from_start_to_start(lengths, outcome):
    run = [one for n, length in enumerate(lengths) for one in capture([1000] * length, run=str(n))]
    assert steps.compare(run, run).gate(0.05) == outcome
