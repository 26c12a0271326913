"""Leaks that are easy to miss, inputs that cannot show one, and today's out-of-memory texts."""

import io

import pytest

from support import DATA
from tfconfig_msgs import memory

FOLDER, TEXTS = DATA / "verdicts", DATA / "faults/out-of-memory"
GIB = 1 << 30


def only(path):
    (allocator,) = memory.profile(path).allocators.values()
    return allocator


def failure(name):
    (found,) = memory.failures(TEXTS / f"{name}.txt")
    return found


def test_a_slow_leak_grows():
    (growth,) = only(FOLDER / "leak-slow.pb.gz").growth
    assert growth.bytes_per_call == 64 << 10


def test_a_rare_leak_is_a_rise():
    allocator = only(FOLDER / "leak-every-eighth.pb.gz")
    assert allocator.growth == [] and next(iter(allocator.rises.items())) == (
        "d1/BiasAdd",
        16 << 20,
    )
    assert only(DATA / "memory/profiles/tf2.22-spike-bfc.xplane.pb.gz").rises == {}


def test_kept_tensors_come_first_where_they_fill_the_pool():
    (found,) = memory.failures(FOLDER / "out-of-memory-by-a-leak.txt.gz")
    assert found.advice[0].startswith("31 tensors of this size")
    others = [one for path in (DATA / "memory/oom").glob("*.gz") for one in memory.failures(path)]
    few = [one for one in others if one.chunks.get(one.requested_bytes, 0) < 16]
    assert few and not any("tensors of this size" in one.advice[0] for one in few)


def test_cudas_new_wording_is_as_the_old():
    assert failure("cuda-new-then-error") == failure("cuda-old-then-error")
    assert failure("cuda-new").cause == "refused"


@pytest.mark.parametrize(
    ("name", "cause"), [("pinned-new", "refused"), ("xla_gpu_host_bfc", "full")]
)
def test_pinned_memory_in_jax(name, cause):
    found = failure(name)
    advice = " ".join(found.advice)
    assert (found.cause, found.requested_bytes) == (cause, 4 * GIB)
    assert "XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB" in advice and "MEM_FRACTION" not in advice
    assert "XLA_PJRT" not in " ".join(failure("cuda-new-then-error").advice)


@pytest.mark.parametrize(("name", "program", "limit"), [("tpu-new", 100.13, 94.74), ("tpu-sparsecore", 34.82 + 174.10, 95.74)])  # fmt: skip
def test_a_program_beyond_a_tpus_memory(name, program, limit):
    found = failure(name)
    assert found.cause == "too large"
    assert (found.program_bytes, found.limit_bytes) == pytest.approx((program * GIB, limit * GIB))


@pytest.mark.parametrize("name", ["command-buffer", "cudnn"])
def test_no_memory_outside_the_pool(name):
    assert "smaller pool" in failure(name).advice[0]
    assert memory.failures(io.StringIO("CUDNN_STATUS_NOT_SUPPORTED")) == []


def test_a_killed_process_needs_both_lines():
    assert "host ran out" in failure("host-killed").explanation
    warning, killed = (TEXTS / "host-killed.txt").read_text().splitlines()
    assert memory.failures(io.StringIO(warning)) == memory.failures(io.StringIO(killed)) == []
    for line in "run.sh: line 3: 41 Killed  python a.py", "\r 3/90 [>...] - ETA: 9sKilled":
        assert memory.failures(io.StringIO(f"{warning}\r\n{line}\r\n"))
    assert memory.failures(io.StringIO(f"{warning}\nKilled 3 stale workers\n")) == []
