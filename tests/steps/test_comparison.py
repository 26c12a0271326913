import pickle
import random

import pytest

from support import DATA
from support.traces import CPU, allocating, op, run, step
from tfconfig_msgs import FormatWarning, StepStats, steps


def lasting(*spans):
    return [step({CPU: [op("a = A()", 1, round(span))]}) for span in spans]


def noisy(generator, typical):
    """3% of noise, and one step in ten several times too long."""
    stretch = [generator.uniform(2, 8) if generator.random() < 0.1 else 1 for _ in range(30)]
    return lasting(*(typical * generator.gauss(1, 0.03) * factor for factor in stretch))


@pytest.mark.parametrize(
    ("typical", "verdict", "fewest"), [(10_000, "no clear change", 0.93), (11_000, "slower", 0.95)]
)
def test_simulated_runs(typical, verdict, fewest):
    generator = random.Random(0)
    found = [steps.compare(noisy(generator, 10_000), noisy(generator, typical)) for _ in range(300)]
    assert sum(one.verdict == verdict for one in found) >= fewest * 300
    assert sum(one.low <= typical / 10_000 - 1 <= one.high for one in found) >= 0.93 * 300


def test_real_runs_give_their_planted_truth():
    before, again, after = map(run, ["before", "before_again", "after"])
    same = steps.compare(before, again, by="scope")
    assert (round(same.before_us), round(same.after_us)) == (1810, 1796)
    assert {same.verdict, *(row.verdict for row in same.rows)} == {"no clear change"}
    for baseline in before, again:
        slower = steps.compare(baseline, after, by="scope")
        assert (slower.verdict, round(slower.after_us)) == ("slower", 2417)
        assert {row.name: row.verdict for row in slower.rows[:3]} == {
            "layer1": "slower",
            "layer2": "slower",
            "layer0": "no clear change",
        }
        assert all(1.4 < row.after_us / row.before_us < 1.7 for row in slower.rows[:2])
    assert steps.compare(after, before).verdict == "faster"


def test_the_interval_of_five_steps():
    """The extremes of five miss the median once in 32 on each side: 1.8627 standard errors."""
    found = steps.compare(lasting(*[100] * 5), lasting(150, 200, 200, 200, 400))
    assert (found.before_us, found.after_us, found.change) == (100, 200, 1)
    assert found.low == pytest.approx(2 * 0.75 ** (1.96 / 1.8627) - 1, abs=1e-3)
    assert found.high == pytest.approx(2 * 2 ** (1.96 / 1.8627) - 1, abs=1e-3)


def test_the_order_of_steps_does_not_matter():
    spans = [100, 104, 98, 300, 101, 99]
    forward, backward = (
        steps.compare(lasting(*own), lasting(*own)) for own in (spans, spans[::-1])
    )
    assert (forward.low, forward.high) == (backward.low, backward.high)


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [(4, 9, "too few steps"), (9, 4, "too few steps"), (5, 5, "slower")],
)
def test_a_verdict_needs_five_steps(before, after, verdict):
    found = steps.compare(lasting(*[10] * before), [*lasting(*[20] * after), StepStats()])
    assert (found.verdict, found.rows[0].verdict, found.change) == (verdict, verdict, 1)
    assert (found.low is None) == (verdict == "too few steps")


def test_a_row_counts_as_nothing_in_a_step_without_it():
    rare = step({CPU: [op("a = A()", 1, 10), op("b = B()", 11, 500)]})
    found = steps.compare(lasting(*[10] * 5), [rare, rare, *lasting(10, 10, 10)])
    assert {row.name: row.after_us for row in found.rows} == {"A": 10, "B": 0}


def test_peaks_need_both_sides():
    small, large = ([step({CPU: [allocating((10, size))]})] for size in (8, 24))
    assert steps.compare(small, large).peak_bytes == {"cpu": (8, 24)}
    assert steps.compare(lasting(5), large).peak_bytes == {}


def test_profiles_compare_and_the_result_pickles():
    profile = steps.load(DATA / "profiles/tf2.22-keras")
    with pytest.warns(FormatWarning) as caught:
        found = steps.compare(profile * 2, profile)
    assert (found.verdict, found.change) == ("too few steps", 0)
    assert ["counts once" in str(caught[0]), "both sides" in str(caught[1])] == [True, True]
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize("wrong", ["old/", StepStats()])
def test_a_side_is_a_list_of_steps(wrong):
    with pytest.raises(TypeError, match="a list of steps"):
        steps.compare(wrong, lasting(1))
