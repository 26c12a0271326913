"""Memory from a profile: real captures against their truth, and built ones against arithmetic."""

import gzip
import io
import json
import pickle
import shutil

import pytest

from support import DATA
from support.logs import LOGS, MIB
from support.profiles import SHARED_PROFILES, at, host, line, marker, plane, xspace
from tfconfig_msgs import DecodeError, memory, steps

CAPTURES = LOGS / "profiles"
TRUTH = json.loads((CAPTURES / "truth.json").read_text())
SHARED = SHARED_PROFILES.parent / "memory/profiles"
PUBLIC = json.loads((SHARED / "truth.json").read_text()) if SHARED.exists() else {}
WITH_EVENTS = {
    **{CAPTURES / name: truth for name, truth in TRUTH.items() if truth["allocators"]},
    **{SHARED / name: truth for name, truth in PUBLIC.items() if name not in TRUTH},
}
LEAK = CAPTURES / "tf2.12-leak-bfc.xplane.pb.gz"
GPU = "GPU_0_bfc"


def figures(allocator, has_enough_steps):
    top_op, top_bytes = next(iter(allocator.peak_by_kernel.items()), ("", 0))
    shape = next((one.shape for one in allocator.at_peak if one.kernel == top_op), None)
    (growth,) = allocator.growth or [memory.Growth(None, None, 0 if has_enough_steps else None)]
    return {
        "peak_bytes": allocator.peak_bytes,
        "limit_bytes": allocator.limit_bytes,
        "before_bytes": allocator.start_bytes,
        "lifetime_peak_bytes": allocator.lifetime_peak_bytes,
        "older_bytes_at_peak": allocator.older_at_peak_bytes,
        "top_op": top_op or None,
        "top_op_bytes": top_bytes,
        "top_shape": None if shape is None else list(shape),
        "growth_bytes_per_step": growth.bytes_per_call,
        "growth_op": growth.kernel,
    }


@pytest.mark.parametrize("path", WITH_EVENTS, ids=lambda path: path.name)
def test_every_figure_of_a_real_capture(path):
    profile, truth = memory.profile(path), WITH_EVENTS[path]
    assert (profile.calls, list(profile.allocators)) == (truth["steps"], list(truth["allocators"]))
    for name, allocator in profile.allocators.items():
        found, stated = figures(allocator, profile.calls >= 8), truth["allocators"][name]
        expected = {key: stated[key] for key in stated.keys() - {"events", "xprof"}}
        assert {key: found[key] for key in expected} == expected
        held = sum(allocator.peak_by_kernel.values())
        assert held + allocator.older_at_peak_bytes == allocator.peak_bytes
        assert allocator.older_at_peak_bytes <= allocator.start_bytes
        assert {allocator.peak_line, *(buffer.line for buffer in allocator.at_peak)} == {0}
        if info := truth.get("get_memory_info"):
            assert allocator.live_bytes == info["after"]["current"]
            assert (allocator.peak_bytes == info["after"]["peak"]) != ("spike" in path.name)
    assert not profile.is_lower_bound


def test_a_leak_has_its_shape_and_its_steps():
    (allocator,) = memory.profile(LEAK).allocators.values()
    assert allocator.growth == [memory.Growth("hidden", (128, 1024), MIB // 2)]
    assert (allocator.peak_call, list(allocator.after_call)) == (12, list(range(1, 13)))
    assert allocator.at_end[0].dtype == "DT_FLOAT"


def test_a_capture_without_events_says_what_to_switch_on():
    with pytest.raises(ValueError, match="TF_CPU_ALLOCATOR_USE_BFC=true"):
        memory.profile(CAPTURES / "tf2.22-leak-plain.xplane.pb.gz")


@pytest.mark.parametrize(("name", "warns"), [("2.22-leak-default", True), ("2.12-leak-bfc", False)])
def test_the_default_allocator_hides_small_buffers(name, warns):
    warnings = memory.profile(CAPTURES / f"tf{name}.xplane.pb.gz").warnings
    assert ["256 KiB" in warning for warning in warnings] == [True] * warns


def test_a_path_an_open_file_and_a_log_folder_agree(tmp_path):
    for time, source in ("01", CAPTURES / "tf2.22-jit-bfc.xplane.pb.gz"), ("02", LEAK):
        folder = tmp_path / f"plugins/profile/2026_01_01_00_00_{time}"
        folder.mkdir(parents=True)
        shutil.copy(source, folder / "host.xplane.pb.gz")
    expected, zipped = memory.profile(LEAK), LEAK.read_bytes()
    for data in zipped, gzip.decompress(zipped):
        assert memory.profile(io.BytesIO(data)) == expected
    found = memory.profile(tmp_path)
    assert found.allocators == expected.allocators
    assert "of 2 captures, the newest" in found.warnings[0]
    assert memory.failures(tmp_path) == []


def test_several_hosts_stay_apart(tmp_path):
    for name in "ab":
        shutil.copy(LEAK, tmp_path / f"{name}.xplane.pb.gz")
    ((name, expected),) = memory.profile(LEAK).allocators.items()
    assert memory.profile(tmp_path).allocators == {f"a {name}": expected, f"b {name}": expected}


def test_a_folder_without_a_profile(tmp_path):
    with pytest.raises(DecodeError, match="holds no profile"):
        memory.profile(tmp_path)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (gzip.decompress(LEAK.read_bytes())[:5000], "cut short"),
        (LEAK.read_bytes()[:5000], "gzip data is cut short"),
        (bytes.fromhex("83af70d10d884a3f") + bytes(64), "Riegeli"),
    ],
    ids=["cut", "cut gzip", "Riegeli"],
)
def test_what_cannot_be_read_is_named(data, words):
    with pytest.raises(DecodeError, match=words):
        memory.profile(io.BytesIO(data))


def test_a_log_has_none_of_a_profiles_figures():
    (allocator,) = memory.profile(LOGS / "tf2.22-session-bfc.log.gz").allocators.values()
    assert {allocator.limit_bytes, allocator.start_bytes, allocator.older_at_peak_bytes} == {None}


def test_a_pickle_keeps_the_new_fields():
    (allocator,) = pickle.loads(pickle.dumps(memory.profile(LEAK))).allocators.values()
    assert (allocator.limit_bytes, allocator.start_bytes) == (256 * MIB, 2130688)


class Pool:
    """Writes the events of an allocator that starts with `level` bytes in use."""

    def __init__(self, level, name=GPU):
        self.level, self.name, self.events = level, name, []

    def add(self, time, address, size, **stats):
        """A negative size is a free."""
        self.level += size
        sizes = {"allocation_bytes": abs(size), "bytes_allocated": self.level}
        name = "MemoryAllocation" if size > 0 else "MemoryDeallocation"
        own = {"allocator_name": self.name, "addr": address, **sizes, **stats}
        self.events.append(at(name, time, 0, **own))
        return self

    def read(self, *others):
        data = xspace(host(*self.events, *others))
        (allocator,) = memory.profile(io.BytesIO(data)).allocators.values()
        return allocator


def test_the_peak_can_be_before_the_first_event():
    allocator = Pool(100).add(1, 7, -60).add(2, 7, 50, tf_op="a").read()
    assert (allocator.peak_bytes, allocator.older_at_peak_bytes, allocator.at_peak) == (
        100,
        100,
        [],
    )
    assert (allocator.limit_bytes, allocator.lifetime_peak_bytes) == (None, None)


def test_freed_old_buffers_leave_the_older_part():
    allocator = Pool(100).add(1, 7, -60, tf_op="b").add(2, 7, 70, tf_op="a").read()
    assert (allocator.start_bytes, allocator.older_at_peak_bytes) == (100, 40)
    assert allocator.peak_by_kernel == {"a": 70}


def test_events_of_one_time_are_ordered_by_their_levels():
    pool = Pool(0).add(1, 7, 10, tf_op="a").add(2, 7, -10).add(2, 7, 20, tf_op="b")
    allocator = pool.add(3, 8, 5, tf_op="c").read()
    assert (allocator.peak_by_kernel, allocator.older_at_peak_bytes) == ({"b": 20, "c": 5}, 0)


def test_lines_that_start_at_other_times():
    first, second = Pool(0).add(500, 7, 10, tf_op="a").add(1, 7, -10).events
    lines = line("one", second, timestamp_ns=10**6), line("two", first)
    allocator = memory.profile(io.BytesIO(xspace(plane("/host:CPU", *lines)))).allocators[GPU]
    assert (allocator.start_bytes, allocator.peak_by_kernel) == (0, {"a": 10})


def test_what_a_tpu_reserves_is_not_older_than_the_capture():
    pool = Pool(0).add(1, 7, 8, tf_op="dummy", shape="f32[2]{0:T(128)}", bytes_reserved=0)
    allocator = pool.add(2, 8, 1, bytes_reserved=90).add(3, 8, -1, bytes_reserved=0).read()
    assert allocator.peak_by_kernel == {"(reserved by the runtime)": 90, "": 9}
    assert (allocator.older_at_peak_bytes, allocator.live_bytes) == (0, 8)
    assert allocator.at_end[0].shape == (2,)


@pytest.mark.parametrize(
    ("count", "frees_old", "grows"), [(8, False, True), (7, False, False), (20, True, False)]
)
def test_growth_takes_eight_steps_and_is_not_the_turnover_of_a_long_queue(count, frees_old, grows):
    pool = Pool(100 * MIB)
    for step in range(count):
        pool.add(10 * step + 2, step, MIB, tf_op="a")
        if frees_old:
            pool.add(10 * step + 3, 1000 + step, -MIB)
    others = [at("test", 1000 + number, 0.5, step_num=number) for number in range(3)]
    allocator = pool.read(*(marker(step, 10 * step + 1, 9) for step in range(count)), *others)
    assert allocator.growth == [memory.Growth("a", None, MIB)] * grows


def test_what_windows_damaged():
    pool = Pool(0, "\0PU_0_bfc").add(2, 7, 10, shape="\x00250", tf_op="a")
    data = xspace(host(*pool.events, marker(0, 1, 5)))
    assert memory.profile(io.BytesIO(data)).allocators[GPU].at_peak[0].shape is None


def test_steps_shows_that_name_readably_too(tmp_path):
    pool = Pool(0, "\0PU_0_bfc").add(2, 7, 10)
    (tmp_path / "a.xplane.pb").write_bytes(xspace(host(*pool.events, marker(0, 1, 5))))
    steps.write_trace(tmp_path / "trace.json", *steps.load(tmp_path))
    assert GPU in (tmp_path / "trace.json").read_text()


def test_events_without_their_sizes_are_left_out_with_a_warning():
    events = *Pool(0).add(1, 7, 10).events, at("MemoryAllocation", 2, 0, allocator_name=GPU)
    profile = memory.profile(io.BytesIO(xspace(host(*events))))
    assert (profile.allocators[GPU].peak_bytes, len(profile.warnings)) == (10, 1)


@pytest.mark.parametrize(("name", "warns"), [("gpu_host_bfc", True), (GPU, False)])
def test_a_gpu_without_events_is_not_passed_over_in_silence(name, warns):
    data = xspace(host(*Pool(0, name).add(1, 7, 10).events), plane("/device:GPU:0"))
    warnings = memory.profile(io.BytesIO(data)).warnings
    assert ["cuda_malloc_async" in warning for warning in warnings] == [True] * warns


def test_a_lost_free_is_told():
    pool = Pool(0).add(1, 7, 10, tf_op="a").add(2, 7, -10).add(3, 8, 20, tf_op="a")
    del pool.events[1]
    profile = memory.profile(io.BytesIO(xspace(host(*pool.events))))
    allocator = profile.allocators[GPU]
    assert (allocator.peak_bytes, allocator.older_at_peak_bytes) == (20, None)
    assert "frees" in profile.warnings[0]


def test_of_two_markers_that_start_together_the_longer_is_the_step():
    markers = [at(name, 1, length, step_num=0) for name, length in (("inner", 2), ("outer", 9))]
    data = xspace(host(*Pool(0).add(2, 7, 10).events, *markers, at("inner", 4, 2, step_num=1)))
    assert memory.profile(io.BytesIO(data)).calls == 1


def test_what_is_reserved_at_the_start_is_part_of_a_peak_there():
    allocator = Pool(30).add(1, 7, -10, bytes_reserved=5).read()
    assert (allocator.peak_bytes, allocator.start_bytes, allocator.older_at_peak_bytes) == (
        35,
        35,
        30,
    )


def test_a_tie_at_the_start_begins_with_the_level_that_no_event_ends_at():
    pool = Pool(30).add(1, 7, -10).add(1, 8, 4, tf_op="a")
    pool.events.reverse()
    assert pool.read().start_bytes == 30


def test_validation_is_no_step():
    assert memory.profile(DATA / "verdicts/fit-validation.pb.gz").calls == 15


@pytest.mark.parametrize(
    ("first", "later", "later_op", "calls"),
    [
        ("train", "test", "dense", 10),
        ("one_step_on_data", "one_step_on_data", "dense", 10),
        ("one_step_on_data", "one_step_on_data", "gradient_tape/dense", 30),
        ("train", "latest", "dense", 20),
    ],
)
def test_a_long_validation_hides_no_leak_of_the_training(first, later, later_op, calls):
    pool = Pool(0)
    for step in range(10):
        pool.add(10 * step + 2, step, 4096, tf_op="gradient_tape/dense")
    for step in range(10, 30):
        pool.add(10 * step + 2, step, 4096, tf_op=later_op).add(10 * step + 3, step, -4096)
    markers = [at(first if n < 10 else later, 10 * n + 1, 9, step_num=n) for n in range(30)]
    profile = memory.profile(io.BytesIO(xspace(host(*pool.events, *markers))))
    growth = [memory.Growth("gradient_tape/dense", None, 4096)] * (calls == 10)
    assert (profile.calls, profile.allocators[GPU].growth) == (calls, growth)
