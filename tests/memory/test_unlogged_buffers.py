"""Buffers that show only as outputs."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from support.logs import allocate, free, log, output
from tfconfig_msgs import memory


def cpu(*lines):
    return memory.profile(log(*lines)).allocators["cpu"]


def test_it_counts_once_however_often_it_is_read():
    allocator = cpu(output(100, 1, kernel="first"), output(100, 1, kernel="second"), free(1))
    assert allocator.at_peak == [memory.Buffer(100, "first", "DT_UINT8", (100,), 1)]
    assert (allocator.live_bytes, allocator.unfreed_bytes) == (0, 0)


def test_it_raises_a_peak_that_is_past_only_if_its_id_is_older():
    assert cpu(allocate(50, 2), free(2), output(7, 1), free(1)).peak_bytes == 57
    assert cpu(allocate(50, 2), free(2), output(7, 3), free(3)).peak_bytes == 50


def test_the_ids_of_another_allocator_say_nothing():
    lines = allocate(1, 9, "gpu"), allocate(50, 1), free(1), output(7, 2), free(2)
    assert cpu(*lines).peak_bytes == 50


def test_without_a_free_it_ends_at_its_last_output():
    lines = [output(100, 1), allocate(5, 2), output(100, 1), allocate(30, 3)]
    assert (cpu(*lines).peak_bytes, cpu(*lines).unfreed_bytes) == (105, 100)
    assert cpu(*lines, free(1)).peak_bytes == 135


def test_an_output_after_the_free_adds_nothing():
    assert cpu(allocate(100, 1), free(1), allocate(5, 2), output(100, 1)).peak_bytes == 100


def test_an_allocation_that_another_thread_logs_late_counts_once():
    assert cpu(allocate(5, 2), allocate(100, 1), output(100, 1)).peak_bytes == 105


@st.composite
def runs(draw):
    """Records, as kind and id, of a program in which some allocations and frees go unlogged."""
    records, live = [], []
    for id in range(1, draw(st.integers(1, 25)) + 1):
        live.append(id)
        if draw(st.booleans()):
            records.append((allocate, id))
        for kind in draw(st.lists(st.sampled_from([output, output, free, None]), max_size=3)):
            if live:
                chosen = draw(st.sampled_from(live))
                records += [(kind, chosen)] * bool(kind)
                if kind is not output:
                    live.remove(chosen)
    return [*records, (allocate, 99)]


def lifetime(records, id):
    """The places at which a buffer is live, by the rule in the docs."""
    places = {kind: place for place, (kind, other) in enumerate(records) if other == id}
    if allocate in places:
        return range(places[allocate], places.get(free, len(records)))
    if output not in places:
        return range(0)
    start = next(place for place, (_, other) in enumerate(records) if other >= id)
    return range(start, places.get(free, places[output] + 1))


@given(runs(), st.sampled_from([300, 2**17]))
def test_against_each_buffers_lifetime(records, batch_bytes):
    size_of = {id: 1 + id * 37 % 101 for _, id in records}
    lifetimes = {id: lifetime(records, id) for id in size_of}
    live = [
        sum(size for id, size in size_of.items() if place in lifetimes[id])
        for place in range(len(records))
    ]
    lines = [free(id) if kind is free else kind(size_of[id], id) for kind, id in records]
    with patch("tfconfig_msgs.memory._lines._CHUNK", batch_bytes):
        allocator = cpu(*lines)
    # A free also proves that older buffers exist, just before it.
    before_frees = [
        live[place] + size_of[id] * bool(lifetimes[id])
        for place, (kind, id) in enumerate(records)
        if kind is free
    ]
    assert (allocator.peak_bytes, allocator.live_bytes) == (max(live + before_frees), live[-1])
