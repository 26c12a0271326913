"""Calls and growth, on constructed logs."""

from itertools import count

import pytest

from support.logs import MIB, allocate, free, log, output
from tfconfig_msgs import memory


def profile_of(held):
    """`held` has, for each call, the number of buffers of 256 KiB that are live after it."""
    lines, live, ids = [], [], count(1)
    for call, wanted in enumerate(held):
        step = -(10**18) - call
        lines.append(output(0, 0, kernel="model", step=step))
        while len(live) < wanted:
            live.append(next(ids))
            lines.append(allocate(MIB // 4, live[-1], kernel="kept", step=step))
        while len(live) > wanted:
            lines.append(free(live.pop()))
    return memory.profile(log(*lines))


def growth(held):
    return profile_of(held).allocators["cpu"].growth


def test_it_takes_eight_calls():
    assert growth(range(4, 36, 4)) == [memory.Growth("kept", (MIB // 4,), MIB)]
    assert growth(range(4, 32, 4)) == []


def test_it_takes_a_rise_in_each_quarter_however_small():
    # The quarters begin with calls 3, 13, 23 and 33.
    assert growth([1] * 10 + [2] * 10 + [3] * 10 + [4] * 12) != []
    assert growth([1] * 10 + [2] * 10 + [2] * 10 + [4] * 12) == []


@pytest.mark.parametrize(
    ("held", "rises"),
    [
        ([1] * 6 + [5] * 6, {"kept": MIB}),
        ([1] * 6 + [4] * 6, {}),
        ([1] + [9] * 11, {}),  # The warm-up.
        ([1] * 4 + [9] * 4 + [1] * 4, {}),
        (range(4, 52, 4), {}),  # Growth is not told twice.
    ],
)
def test_another_net_rise_takes_one_mib(held, rises):
    assert profile_of(held).allocators["cpu"].rises == rises


@pytest.mark.parametrize(
    "held",
    [
        [8, 80] + [80] * 18,
        [min(4 * call, 32) for call in range(1, 41)],
        [4 * (call % 5) + 1 for call in range(40)],
        [1] * 30 + [50] * 10,
    ],
    ids=["warm-up", "a cache that fills", "epochs", "one late jump"],
)
def test_what_is_no_growth(held):
    assert growth(held) == []


def test_a_leak_shows_under_swings_that_are_larger():
    (found,) = growth([call + 40 * (call % 2) for call in range(1, 43)])
    assert found.bytes_per_call == pytest.approx(MIB / 4, rel=0.05)


def calls_of(*functions):
    """Each function is the names of its kernels. The last step allocates."""
    lines = [
        output(0, 0, kernel=kernel, step=-100 - number)
        for number, kernels in enumerate(functions)
        for kernel in kernels
    ]
    return memory.profile(log(*lines, allocate(8, 1, step=-99 - len(functions))))


def test_two_steps_are_one_function_if_over_half_of_their_kernels_agree():
    assert calls_of("abcd", "abce").calls == 2  # 3 of 5
    assert calls_of("abc", "abd").calls == 1  # 2 of 4


def test_a_map_with_more_records_than_the_model_is_not_the_main_function():
    example = ["args_0", "decode", "resize"]
    profile = calls_of(*[example] * 8, "ab", *[example] * 8, "ab", example)
    allocator = profile.allocators["cpu"]
    assert (profile.calls, profile.steps) == (2, 19)
    assert (allocator.peak_function, allocator.peak_call) == ("tf.data", 2)


def test_the_peak_has_the_number_of_its_call_and_the_raw_id():
    allocator = profile_of([1, 5, 2]).allocators["cpu"]
    assert (allocator.peak_function, allocator.peak_call) == ("main", 2)
    assert allocator.peak_step == -(10**18) - 1


def test_a_call_that_tf_data_interrupts_stays_one_call():
    lines = [
        output(0, 0, kernel=kernel, step=step)
        for call in range(3)
        for kernel, step in [("a", -100 - call), ("args_0", -200 - call), ("b", -100 - call)]
    ]
    assert memory.profile(log(*lines)).calls == 3
