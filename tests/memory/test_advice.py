"""Advice must be true for the cause and the allocator. The dumps are real, but renamed."""

import io
import re

import pytest

from support.logs import text_of
from tfconfig_msgs import ConfigProto, check, edit, memory

DUMPS = [
    "toolarge-bfc",
    "full-bfc",
    "padding-bfc",
    "fragmented-bfc",
    "regions-bfc",
    "refused-roomy",
]
CPU, GPU, HOST = "bfc_cpu_allocator_for_gpu", "GPU_0_bfc", "gpu_host_bfc"


def advice(dump, allocator):
    text = text_of(f"oom/tf{'2.12' if 'toolarge' in dump else '2.22'}-oom-{dump}.log.gz")
    if allocator == "jax":
        text = re.sub(r"bfc_allocator\.cc", r"external/xla/xla/tsl/framework/\g<0>", text)
    text = text.replace(CPU, GPU if allocator == "jax" else allocator)
    (failure,) = memory.failures(io.StringIO(text))
    return " ".join(failure.advice)


@pytest.mark.parametrize(
    ("words", "allocator", "dumps"),
    [
        ("per_process_gpu_memory_fraction", GPU, ["toolarge-bfc", "full-bfc", "padding-bfc"]),
        ("allow_growth=true", GPU, ["refused-roomy"]),
        ("allow_growth=false", GPU, ["fragmented-bfc", "regions-bfc"]),
        ("cuda_malloc_async", GPU, ["fragmented-bfc", "regions-bfc"]),
        ("internal_fragmentation_fraction", GPU, ["padding-bfc"]),
        ("gpu_host_mem_limit_in_mb", HOST, ["toolarge-bfc", "full-bfc", "padding-bfc"]),
        ("TF_CPU_BFC_MEM_LIMIT_IN_MB", CPU, ["toolarge-bfc", "full-bfc", "padding-bfc"]),
        ("XLA_CLIENT_MEM_FRACTION", "jax", ["toolarge-bfc", "full-bfc", "padding-bfc"]),
        ("PREALLOCATE=false", "jax", ["refused-roomy"]),
    ],
)
def test_a_setting_is_advised_only_where_it_helps(words, allocator, dumps):
    cases = [(dump, other) for dump in DUMPS for other in (CPU, GPU, HOST, "jax")]
    assert [case for case in cases if words in advice(*case)] == [(d, allocator) for d in dumps]


def test_every_path_can_be_set_and_passes_the_check():
    texts = " ".join(advice(dump, allocator) for dump in DUMPS for allocator in (GPU, HOST))
    assignments = set(re.findall(r"--set ([\w.]+=\w+(?:\.\d+)?)", texts))
    assert len(assignments) == 6
    for assignment in assignments:
        config = edit(ConfigProto(), assignment.replace("MIB", "1024"))
        assert [finding for finding in check(config) if finding.severity == "error"] == []


def test_a_pool_in_one_region_is_not_told_to_take_one():
    text = text_of("oom/tf2.22-oom-fragmented-bfc.log.gz").replace(CPU, GPU)
    text = text.replace("Next region of size 65011712", "")
    (failure,) = memory.failures(io.StringIO(text))
    assert failure.cause == "fragmented"
    assert "allow_growth" not in " ".join(failure.advice)
