import json
from collections import Counter
from itertools import combinations
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peers.perfetto.built_profiles import (
    ARROWS,
    CROWDED_ARROWS,
    GPU,
    HOST,
    PROMPT_ARROWS,
    SLICES,
    crowded_launches,
    event,
    plane,
    prompt_kernels,
    two_gpu_steps,
    write,
)
from tfconfig_msgs import steps


class Slice(NamedTuple):
    process: str
    thread: str
    node: str
    start: float
    duration: float
    step: int | None


class Trace:
    def __init__(self, folder, *paths):
        steps.write_trace(folder / "trace.json", *steps.load(*paths))
        self.events = json.loads((folder / "trace.json").read_text())["traceEvents"]
        self._names = {e.get("tid", e["pid"]): e["args"]["name"] for e in self.phase("M")}
        self.slices = [
            Slice(*self._lane(e), e["args"]["name"], e["ts"], e["dur"], e["args"]["step"])
            for e in self.phase("X")
        ]

    def phase(self, phase):
        return [e for e in self.events if e["ph"] == phase]

    def arrows(self):
        ends = {e["id"]: e for e in self.phase("f")}
        return [(self._slice_at(e), self._slice_at(ends[e["id"]])) for e in self.phase("s")]

    def joined(self):
        return sorted((a.node, a.start, b.node, b.start) for a, b in self.arrows())

    def _lane(self, e):
        return self._names[e["pid"]], self._names[e["tid"]]

    def _slice_at(self, flow):
        """A viewer takes the innermost. One without duration counts at its own instant."""
        there = [
            s
            for s in self.slices
            if (s.process, s.thread) == self._lane(flow)
            and (s.start <= flow["ts"] < s.start + s.duration or s.start == flow["ts"])
        ]
        return min(reversed(there), key=lambda s: s.duration)


@pytest.fixture
def trace(tmp_path):
    return lambda *paths: Trace(tmp_path, *paths)


def test_times_threads_and_steps_are_the_profiles(trace, tmp_path):
    assert Counter(trace(write(tmp_path / "logs", two_gpu_steps())).slices) == Counter(SLICES)


def test_each_launch_is_joined_to_its_kernel_or_copy(trace, tmp_path):
    assert trace(write(tmp_path / "logs", two_gpu_steps())).joined() == ARROWS


def test_an_arrow_is_not_caught_by_a_slice_nested_at_its_end(trace, tmp_path):
    assert trace(write(tmp_path / "logs", crowded_launches())).joined() == CROWDED_ARROWS


def test_no_arrow_goes_back_in_time(trace, tmp_path):
    written = trace(write(tmp_path / "logs", prompt_kernels()))
    assert written.joined() == PROMPT_ARROWS
    assert all(a["ts"] <= b["ts"] for a, b in zip(*map(written.phase, "sf"), strict=True))


def test_memory_in_use_is_a_counter(trace, tmp_path):
    counters = trace(write(tmp_path / "logs", two_gpu_steps())).phase("C")
    assert [(e["name"], e["ts"], e["args"]["bytes"]) for e in counters] == [
        ("GPU_0_bfc", 110, 4096),
        ("GPU_0_bfc", 260, 1024),
    ]


def test_a_chosen_step_keeps_its_times(tmp_path):
    _, second = steps.load(write(tmp_path / "logs", two_gpu_steps()))
    steps.write_trace(tmp_path / "trace.json", second)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    starts = sorted(e["ts"] for e in events if e["ph"] == "X")
    assert starts == [300, 310, 312, 325, 430]
    assert [e["ph"] for e in events if e["ph"] in "sf"] == ["s", "f"]


def test_hosts_stay_apart_on_one_clock(trace, tmp_path):
    delays = {"a": 30, "b": 0}
    for host, delay in delays.items():
        write(tmp_path / "logs", two_gpu_steps(), host, epoch=delay)
    written = trace(tmp_path / "logs")
    expected = [
        ("Steps", host, f"{host} {node}", start + delay, duration)
        if process == "Steps"
        else (f"{host} {process}", thread, node, start + delay, duration)
        for host, delay in delays.items()
        for process, thread, node, start, duration, _ in SLICES
    ]
    assert sorted(s[:-1] for s in written.slices) == sorted(expected)
    # Both hosts use the same ids for their launches.
    assert sorted((a.process, a.start, b.process, b.start) for a, b in written.arrows()) == [
        (f"{host} {HOST}", launched + delay, f"{host} {GPU}", started + delay)
        for host, delay in delays.items()
        for _, launched, _, started in ARROWS
    ]
    assert [(e["name"], e["ts"]) for e in written.phase("C")] == [
        (f"{host} GPU_0_bfc", time + delay) for host, delay in delays.items() for time in (110, 260)
    ]


def test_hosts_without_a_common_clock_follow_each_other(trace, tmp_path):
    for host in "ab":
        write(tmp_path / "logs", two_gpu_steps(), host)
    written = trace(tmp_path / "logs")
    first, second = ([s for s in written.slices if s.process.startswith(host)] for host in "ab")
    assert max(s.start + s.duration for s in first) < min(s.start for s in second)
    assert len({round(b.start - a.start, 3) for a, b in zip(first, second, strict=True)}) == 1


def test_a_second_capture_follows_the_first_with_its_own_arrows(trace, tmp_path):
    written = trace(*(write(tmp_path / name, two_gpu_steps()) for name in ("old", "new")))
    shift = 435.001 - 100  # From its first event to just after the last one before.
    later = [(a, round(s + shift, 3), b, round(t + shift, 3)) for a, s, b, t in ARROWS]
    assert written.joined() == sorted(ARROWS + later)
    assert [s.step for s in written.slices if s.process == "Steps"] == [1, 2, 3, 4]


def test_negative_times_are_moved_to_zero(trace, tmp_path):
    ops = [event("a:A", -30, 5), event("b:B", 10, 5)]
    written = trace(write(tmp_path / "logs", [plane(HOST, {"python": ops}, origin=-40)]))
    assert [(s.node, s.start) for s in written.slices if s.process == HOST] == [("a", 0), ("b", 40)]


def test_memory_before_and_after_the_work_stays_within_its_capture(trace, tmp_path):
    def level(time, size):
        return event("MemoryAllocation", time, 0, allocator_name="cpu", bytes_allocated=size)

    line = [level(10, 1), event("a:A", 100, 5), level(200, 2)]
    planes = [plane(HOST, {"python": line})]
    written = trace(*(write(tmp_path / name, planes) for name in ("old", "new")))
    assert [e["ts"] for e in written.phase("C")] == [10, 200, 200.001, 390.001]


def lanes_of(folder, spans):
    ops = [event(f"n{i}:Op", *span) for i, span in enumerate(sorted(spans))]
    written = Trace(folder, write(folder / "logs", [plane(HOST, {"python": ops})]))
    return [s for s in written.slices if s.process == HOST]


@pytest.mark.parametrize(
    ("second", "thread"),
    [
        ((12, 5), "python"),
        ((15, 5), "python"),
        ((10, 10), "python"),
        ((20, 5), "python"),
        ((15, 6), "python (lane 2)"),
    ],
)
def test_only_an_event_that_crosses_another_leaves_its_thread(tmp_path, second, thread):
    assert [s.thread for s in lanes_of(tmp_path, [(10, 10), second])] == ["python", thread]


def test_many_events_that_all_cross_get_a_lane_each(tmp_path):
    assert len({s.thread for s in lanes_of(tmp_path, [(n, 100) for n in range(20)])}) == 20


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), min_size=1, max_size=30))
def test_no_two_slices_of_a_lane_cross(tmp_path, spans):
    slices = lanes_of(tmp_path, spans)
    assert sorted((s.start, s.duration) for s in slices) == sorted(spans)
    for a, b in combinations(sorted(slices, key=lambda s: s.start), 2):
        crosses = a.start < b.start < a.start + a.duration < b.start + b.duration
        assert not (crosses and a.thread == b.thread)
