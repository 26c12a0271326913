"""The limits that docs/memory-logs.md states, from both sides."""

from datetime import datetime
from itertools import pairwise

import pytest

from support.logs import allocate, free, log, record
from tfconfig_msgs import FormatWarning, memory


def steps_kept(count):
    lines = (allocate(1, step, step=step) for step in range(1, count + 1))
    return list(memory.profile(log(*lines)).allocators["cpu"].after_step)


def test_a_thousand_steps_are_all_kept():
    assert steps_kept(1000) == list(range(1, 1001))


@pytest.mark.parametrize("count", [1002, 4500])
def test_more_steps_are_thinned_evenly(count):
    *spaced, last = steps_kept(count)
    (stride,) = {after - before for before, after in pairwise(spaced)}
    assert len(spaced) <= 1000
    assert (spaced[0], last) == (1, count)
    assert last - spaced[-1] <= stride


@pytest.mark.parametrize(("id", "warnings"), [(4096, 1), (4097, 0)])
def test_reuse_after_a_free_is_noticed_among_the_first_ids(id, warnings):
    lines = [allocate(1, number) for number in range(1, 4098)]
    assert len(memory.profile(log(*lines, free(id), allocate(1, id))).warnings) == warnings


@pytest.mark.parametrize(("levels", "bad_lines"), [(100, 0), (101, 1)])
def test_a_record_may_have_a_hundred_levels(levels, bad_lines):
    inner = levels - 1
    assert memory.profile(log(record("Step", "a { " * inner + "} " * inner))).bad_lines == bad_lines


def test_the_rest_of_a_record_that_is_too_long_is_no_record():
    handle = "x" * 2**21 + " __LOG_MEMORY__ MemoryLogStep { } "
    with pytest.warns(FormatWarning, match="line 1: .* 1 MiB"):
        records = list(memory.read(log(record("Step", f'handle: "{handle}"'), free(1))))
    assert [found.line for found in records] == [2]


def test_a_time_belongs_to_the_record_that_it_directly_precedes():
    stamp = "2026-12-25 10:29:00.000001: "
    lines = stamp + free(1) + free(2), "." * 5000 + stamp + "." * 5000 + free(3)
    times = [found.time for found in memory.read(log(*lines))]
    assert times == [datetime(2026, 12, 25, 10, 29, 0, 1), None, None]


def test_a_log_may_have_256_allocators():
    lines = [allocate(1, 1, f"allocator{number}") for number in range(257)]
    assert len(memory.profile(log(*lines[:256])).allocators) == 256
    with pytest.raises(ValueError, match="over 256 allocators"):
        memory.profile(log(*lines))


@pytest.mark.parametrize(("count", "stride"), [(1000, 1), (2500, 3)])
def test_calls_are_thinned_above_a_thousand(count, stride):
    lines = (allocate(1, call, step=call) for call in range(1, count + 1))
    after_call = memory.profile(log(*lines)).allocators["cpu"].after_call
    assert after_call == {call: call for call in [*range(1, count, stride), count]}


def test_kernels_are_listed_for_the_first_and_the_last_ten_failures():
    heads = [f"Allocator (cpu) ran out of memory trying to allocate {n}B" for n in range(1, 23)]
    found = memory.failures(log(allocate(8, 1), *heads))
    assert [failure.by_kernel for failure in found] == [{"k": 8}] * 10 + [{}] * 2 + [{"k": 8}] * 10
