import gzip
import io
from dataclasses import FrozenInstanceError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.logs import LOGS, TRUTH, allocate, free, log, record
from tfconfig_msgs import memory


def cpu(*lines):
    return memory.profile(log(*lines)).allocators["cpu"]


@pytest.mark.parametrize("name", [name for name in TRUTH if "session" in name])
def test_logs_of_sessions(name):
    truth, profile = TRUTH[name], memory.profile(LOGS / name)
    assert {n: (a.peak_bytes, a.live_bytes) for n, a in profile.allocators.items()} == {
        n: (a["peak_allocated"], a["end_allocated"]) for n, a in truth["allocators"].items()
    }
    skipped = truth["skipped"]
    without_id = sum(skipped.get(f"{kind}Allocation without id", 0) for kind in ("Tensor", "Raw"))
    assert (profile.untracked_allocations, profile.unmatched_frees) == (
        without_id,
        skipped["TensorDeallocation unmatched"],
    )
    assert (profile.bad_lines, profile.warnings, profile.is_lower_bound) == (0, [], True)
    (allocator,) = profile.allocators.values()
    assert (
        sum(b.bytes for b in allocator.at_peak)
        == sum(allocator.peak_by_kernel.values())
        == allocator.peak_bytes
    )


@pytest.mark.parametrize(("release", "peak"), [("2.22", 302800), ("2.12", 256660)])
def test_logs_of_functions(release, peak):
    # The peaks are those of a separate count, which includes the weights.
    profile = memory.profile(LOGS / f"tf{release}-function.log.gz")
    assert (profile.allocators["cpu"].peak_bytes, profile.calls) == (peak, 6)


@pytest.mark.parametrize("name", TRUTH)
def test_both_parsers_give_one_profile(name):
    # A second blank sends every record down the slow path.
    spaced = gzip.decompress((LOGS / name).read_bytes()).replace(b"__ Memory", b"__  Memory")
    assert memory.profile(io.BytesIO(spaced)) == memory.profile(LOGS / name)


@pytest.mark.parametrize(("release", "peak"), [("2.22", 421632), ("2.12", 425472)])
def test_tensorflows_own_figures(release, peak):
    name = f"tf{release}-session-bfc.log.gz"
    (allocator,) = memory.profile(LOGS / name).allocators.values()
    assert (allocator.peak_bytes, allocator.peak_step) == (peak, 3)
    after_training_steps = [
        point["tensorflow"]["current"] for point in TRUTH[name]["checkpoints"][1:6]
    ]
    assert [allocator.after_step[step] for step in range(2, 7)] == after_training_steps


def test_function_calls_are_steps():
    steps = memory.profile(LOGS / "tf2.22-function.log.gz").allocators["cpu"].after_step
    assert sorted(steps) == TRUTH["tf2.22-function.log.gz"]["step_ids"][:6]


@pytest.mark.parametrize("step", range(-7, 0))
def test_only_minus_one_to_minus_six_are_outside_any_step(step):
    # log_memory.h gives these six a meaning. Any other negative id is a tf.function call's.
    expected = {1: 10, -7: 30} if step == -7 else {1: 30}
    assert cpu(allocate(10, 1), allocate(20, 2, step=step)).after_step == expected


@pytest.mark.parametrize(
    "first",
    [
        record("Step", "step_id: 2"),
        allocate(10, 1, step=2, kind="TensorOutput"),
        allocate(8, 0, step=2),
        record("RawAllocation", "step_id: 2 num_bytes: 8"),
    ],
    ids=["step", "output", "tensor", "raw"],
)
def test_a_step_begins_with_its_first_record(first):
    assert cpu(allocate(10, 1), first, free(1)).after_step == {1: 10, 2: 0}


def test_results_are_frozen_and_show_only_public_fields():
    profile = memory.profile(log(allocate(8, 1)))
    allocator = profile.allocators["cpu"]
    for result, name in (
        (profile, "bad_lines"),
        (allocator, "peak_bytes"),
        (allocator.at_peak[0], "bytes"),
    ):
        with pytest.raises(FrozenInstanceError):
            setattr(result, name, 0)
    assert ", _" not in repr(profile)


def test_peak_and_live():
    profile = memory.profile(
        log(
            allocate(100, 1, kernel="a"),
            allocate(50, 2, kernel="b"),
            free(1),
            allocate(30, 3, step=2),
        )
    )
    allocator = profile.allocators["cpu"]
    assert (
        allocator.peak_bytes,
        allocator.peak_line,
        allocator.peak_step,
        allocator.live_bytes,
    ) == (150, 2, 1, 80)
    assert allocator.at_peak == [
        memory.Buffer(100, "a", "DT_UINT8", (100,), 1),
        memory.Buffer(50, "b", "DT_UINT8", (50,), 2),
    ]
    assert [buffer.bytes for buffer in allocator.at_end] == [50, 30]
    assert allocator.after_step == {1: 50, 2: 80}
    assert not profile.is_lower_bound


def test_one_id_on_two_allocators_is_two_buffers():
    profile = memory.profile(log(allocate(100, 1), allocate(50, 1, "gpu"), free(1, "gpu")))
    assert [(a.peak_bytes, a.live_bytes) for a in profile.allocators.values()] == [
        (100, 100),
        (50, 0),
    ]
    assert profile.warnings == []


def test_the_output_of_a_known_buffer_adds_nothing_but_can_name_the_kernel():
    outputs = [
        allocate(100, 1, kernel=kernel, kind="TensorOutput") for kernel in ("first", "second")
    ]
    allocator = cpu(allocate(100, 1, kernel="Unknown"), *outputs)
    assert (allocator.peak_bytes, allocator.peak_by_kernel) == (100, {"first": 100})


def test_a_deferred_free_is_subtracted_once():
    held = 'allocation_id: 2 allocator_name: "cpu"'
    lines = [allocate(100, 1), record("RawAllocation", f'operation: "o" num_bytes: 8 {held}')]
    lines += [record("RawDeallocation", f"{held} deferred: true"), record("RawDeallocation", held)]
    profile = memory.profile(log(*lines))
    assert (profile.allocators["cpu"].live_bytes, profile.unmatched_frees) == (100, 0)
    assert profile.allocators["cpu"].at_peak[1] == memory.Buffer(8, "o", None, None, 2)


@pytest.mark.parametrize("second_id", [1, 2, -1], ids=["its own", "another buffer's", "none"])
def test_gpu_scratch_is_freed_at_the_deferred_record(second_id):
    scratch = 'step_id: 1 operation: "o" allocator_name: "cpu"'
    allocator = cpu(
        record("RawAllocation", f"{scratch} num_bytes: 100 allocation_id: 1"),
        record("RawDeallocation", f"{scratch} allocation_id: 1 deferred: true"),
        allocate(30, 2),
        record("RawDeallocation", f"{scratch} allocation_id: {second_id}"),
    )
    assert (allocator.peak_bytes, allocator.live_bytes) == (100, 30)


def test_a_deferred_free_does_not_excuse_that_of_another_operation():
    lines = [
        record(kind, f'operation: "{name}" allocator_name: "cpu" allocation_id: {id} {rest}')
        for kind, name, id, rest in [
            ("RawAllocation", "a", 1, "num_bytes: 100"),
            ("RawAllocation", "b", 2, "num_bytes: 30"),
            ("RawDeallocation", "a", 1, "deferred: true"),
            ("RawDeallocation", "b", 2, ""),
        ]
    ]
    assert cpu(*lines).live_bytes == 0


@pytest.mark.parametrize(
    ("name", "peak", "live", "is_lower_bound"),
    [
        ("weights_only_as_output", 4096 + 256, 0, False),
        ("weights_never_freed", 4096, 256, True),
        ("gpu_scratch", 1000, 0, False),
        ("oom_with_log", 31_457_792, 0, False),
    ],
)
def test_small_logs(name, peak, live, is_lower_bound):
    profile = memory.profile(LOGS / f"small/{name}.log")
    (allocator,) = profile.allocators.values()
    assert (allocator.peak_bytes, allocator.live_bytes) == (peak, live)
    assert profile.is_lower_bound == is_lower_bound


def test_records_without_an_id_are_counted_apart():
    profile = memory.profile(log(allocate(64, 0), free(0)))
    assert (profile.untracked_allocations, profile.untracked_bytes, profile.unmatched_frees) == (
        1,
        64,
        0,
    )
    assert profile.allocators == {}


@pytest.mark.parametrize("between", [[], [free(1)]], ids=["interleaved", "one after the other"])
def test_two_processes_in_one_log_give_a_warning(between):
    (warning,) = memory.profile(log(allocate(8, 1), *between, allocate(8, 1))).warnings
    assert "two processes" in warning
    assert warning.startswith("1 id")


def test_a_log_of_eager_ops_gives_a_warning():
    assert "tf.function" in memory.profile(log(*map(free, range(1, 30)))).warnings[0]


def test_no_records():
    with pytest.raises(ValueError, match="TF_CPP_VMODULE=log_memory=2"):
        memory.profile(log("I0000 hello"))


@given(st.lists(st.one_of(st.integers(1, 50), st.integers(-9, -1)), min_size=1, max_size=40))
def test_the_peaks_buffers_against_a_copy_at_every_record(actions):
    lines, live, peak = [allocate(1, 999)], {999: 1}, {999: 1}
    for id, action in enumerate(actions, 1):
        if action > 0:
            lines.append(allocate(action, id))
            live[id] = action
        elif live:
            victim = list(live)[action % len(live)]
            lines.append(free(victim))
            del live[victim]
        peak = max(peak, dict(live), key=lambda held: sum(held.values()))
    allocator = cpu(*lines)
    assert [b.bytes for b in allocator.at_peak] == sorted(peak.values(), reverse=True)
    assert allocator.live_bytes == sum(live.values())


def test_a_long_log_is_thinned_and_still_shows_its_leak_and_spike():
    lines = [allocate(10, step, step=step) for step in range(1, 5001)]
    lines[3000:3000] = [allocate(10**6, 10**6, step=3000), free(10**6)]
    allocator = cpu(*lines)
    assert 500 <= len(allocator.after_step) <= 1001
    assert all(size == 10 * step for step, size in allocator.after_step.items())
    assert allocator.after_step[5000] == 50_000
    assert allocator.peak_bytes == 1_030_000
