"""Real logs of Keras and tf.function, against `get_memory_info` and what was planted."""

from functools import cache

import pytest

from support.logs import KERAS_TRUTH, LOGS, log, record, text_of
from tfconfig_msgs import memory

# What the report must give as the likely reason, by the program that was logged.
REASONS = {
    "eager": "ran eagerly",
    "eagerleak": "eager ops pile up",
    "predict": "initializer",
    "sgd": "initializer",
    "widepredict": "initializer",
    "xla": "XLA",
    "xlaloop": "XLA",
    "xlamixed": "XLA",
}


def program(name):
    return name.split("-")[2]


def logs_where(is_wanted):
    names = [name for name, truth in KERAS_TRUTH.items() if is_wanted(name, truth)]
    return pytest.mark.parametrize("name", names)


@cache
def read(name):
    profile = memory.profile(LOGS / "keras" / name)
    (allocator,) = profile.allocators.values()
    return profile, allocator, KERAS_TRUTH[name]


@pytest.mark.parametrize("name", KERAS_TRUTH)
def test_the_peak_is_that_of_a_separate_count(name):
    profile, allocator, truth = read(name)
    assert allocator.peak_bytes == truth["recount"]["peak"]
    assert sum(buffer.bytes for buffer in allocator.at_peak) == allocator.peak_bytes
    assert profile.unmatched_frees == truth["recount"]["frees_without_size"]
    assert profile.bad_lines == 0


@logs_where(lambda name, _: "bfc" in name)
def test_the_peak_is_tensorflows_or_the_profile_says_why_not(name):
    profile, allocator, truth = read(name)
    share = allocator.peak_bytes / truth["get_memory_info"]["peak"]
    assert share <= 1
    if program(name) in REASONS:
        assert share < 0.75
        assert REASONS[program(name)] in profile.caveats[0]
    else:
        assert share >= 0.997
        assert profile.caveats == []


@logs_where(lambda name, _: program(name) not in ("eager", "twomodels") and "xla" not in name)
def test_calls_are_counted_without_those_of_tf_data(name):
    profile, allocator, truth = read(name)
    assert profile.calls == truth["calls"]
    assert list(allocator.after_call) == list(range(1, truth["calls"] + 1))


def test_each_of_two_models_has_its_own_calls():
    profile, _, truth = read("tf2.22-log-twomodels-bfc.log.gz")
    assert profile.calls == truth["calls"] // 2


def test_under_xla_the_calls_of_tf_data_do_not_pass_for_the_models():
    profile, _, _ = read("tf2.22-log-xla-bfc.log.gz")
    assert profile.calls == 0 < profile.steps


@logs_where(lambda name, _: "bfc" in name and program(name) in ("adam", "leak", "loop"))
def test_the_last_call_ends_before_the_clean_up(name):
    profile, allocator, truth = read(name)
    assert allocator.after_call[profile.calls] >= 0.99 * truth["get_memory_info"]["current"]
    assert allocator.live_bytes < 0.01 * allocator.peak_bytes


@logs_where(lambda _, truth: truth["leak"] and truth["leak"]["kernel"])
def test_a_planted_leak_is_named(name):
    _, allocator, truth = read(name)
    (growth,), leak = allocator.growth, truth["leak"]
    assert growth.kernel.endswith(leak["kernel"])
    assert growth.shape == tuple(leak["shape"])
    assert growth.bytes_per_call == pytest.approx(leak["bytes_per_call"], rel=0.05)


def test_a_leak_without_a_size_is_counted_in_buffers():
    _, allocator, _ = read("tf2.22-log-eagerleak-bfc.log.gz")
    assert allocator.growth == [memory.Growth(None, None, None, buffers_per_call=1)]


@logs_where(lambda name, truth: not truth["leak"] and "predict" not in program(name))
def test_a_healthy_program_does_not_grow(name):
    assert read(name)[1].growth == []


@logs_where(lambda name, truth: "predict" in program(name))
def test_predict_holds_its_results(name):
    (growth,) = read(name)[1].growth
    assert growth.shape[0] == 16 and growth.bytes_per_call == 16 * growth.shape[1] * 4


@pytest.mark.parametrize("name", ["tf2.22-log-adam-bfc", "tf2.22-log-inputleak-bfc"])
def test_a_log_that_was_cut_says_so(name):
    lines = text_of(f"keras/{name}.log.gz").splitlines()
    profile = memory.profile(log(*lines[: len(lines) * 2 // 3]))
    assert "seems cut" in profile.caveats[0]
    assert profile.is_lower_bound


def test_a_log_without_its_start_says_so():
    lines = text_of("keras/tf2.22-log-adam-bfc.log.gz").splitlines()
    assert any("start of the log" in c for c in memory.profile(log(*lines[2000:])).caveats)


@pytest.mark.parametrize(
    ("argument", "is_slot"),
    [("adam_update_resourceapplyadam_m", True), ("sgd_resourceapplygradientdescent_var", False)],
)
def test_slots_that_are_updated_in_place_get_a_caveat(argument, is_slot):
    line = record("TensorOutput", f'step_id: 7 kernel_name: "{argument}" tensor {{ }}')
    caveats = memory.profile(log(line)).caveats
    assert ["slots in place" in caveat for caveat in caveats] == [True] * is_slot
