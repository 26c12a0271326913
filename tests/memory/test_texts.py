"""The forms other than a whole dump."""

import io
import re

import pytest

from support.logs import TEXT_TRUTH, TEXTS
from tfconfig_msgs import memory

GIB = 2**30


def failures(text):
    return memory.failures(io.StringIO(text))


@pytest.mark.parametrize("name", TEXT_TRUTH)
def test_each_text_gives_its_figures_and_fitting_advice(name):
    found = memory.failures(TEXTS / name)
    for failure, stated in zip(found, TEXT_TRUTH[name]["failures"], strict=True):
        truth = dict(stated)
        about, or_null = truth.pop("about", []), truth.pop("or_null", [])
        advice = " ".join(failure.advice).lower()
        assert advice
        assert [words for words in truth.pop("advice_has") if not re.search(words, advice)] == []
        assert [words for words in truth.pop("advice_lacks") if re.search(words, advice)] == []
        for field, expected in truth.items():
            value = getattr(failure, field)
            if field.endswith("_bytes") and expected is not None:
                expected = pytest.approx(expected, abs=expected / 100 if field in about else 255)
            value = list(value) if isinstance(value, tuple) else value
            assert value == expected or (value is None and field in or_null), field


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_OUT_OF_MEMORY: total", "refused"),
        ("cudaSetDevice() on GPU:0 failed. Status: out of memory", "refused"),
        ("ResourceExhaustedError: data/part-7; Too many open files", "not memory"),
        ("Resource exhausted: ckpt.tmp; Disk quota exceeded", "not memory"),
        ("ResourceExhaustedError: /ckpt.tmp\n\t [[Node: save/save = SaveSlices[T=", "not memory"),
        ("Ran out of memory in memory space vmem. Used 20.00M of 16.00M vmem.", "too large"),
        ("Attempting to allocate 8.00M. That was not possible. There are 6.43M free.", "full"),
        ("Attempting to allocate 8.00M. That was not possible. There are 9.4M free", "fragmented"),
        ("Attempting to allocate 8.00M. That was not possible. There are 8.00M free.", None),
    ],
)
def test_an_error_that_is_printed_twice_is_one_failure_with_advice(text, cause):
    (failure,) = failures(f"{text}\n{text}\n")
    assert (failure.cause, failure.limit_bytes, failure.missing) == (cause, None, [])
    assert failure.advice
    assert ("batch" in " ".join(failure.advice)) == ("Attempting" in text)


@pytest.mark.parametrize(
    "text",
    [
        "OSError: [Errno 28] No space left on device",
        "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB",
        "cuDevicePrimaryCtxRetain: CUDA_ERROR_INVALID_DEVICE",
        "ResourceExhaustedError: quota\n\t [[Node: a = MatMul[T=",
        "Created device /device:GPU:0 with 143 MB memory",
        "Stats:\nTime Limit: 240\n",
    ],
)
def test_near_misses_are_no_failure(text):
    assert failures(text) == []


@pytest.mark.parametrize(
    ("asked", "cause"), [(GIB, "refused"), (14 * GIB, "full"), (17 * GIB, "too large"), (99, None)]
)
def test_cudas_own_allocator_is_measured_against_the_card(asked, cause):
    text = (TEXTS / "cuda-async.txt").read_text().partition("Traceback")[0]
    (failure,) = failures(text.replace("allocate 1073741824", f"allocate {asked}"))
    assert (failure.cause, failure.limit_bytes) == (cause, 16 * GIB)


def test_a_full_disk_does_not_join_a_dump():
    text = "".join((TEXTS / name).read_text() for name in ("tiny-limit.txt", "disk-full.txt"))
    assert [failure.cause for failure in failures(text)] == ["full", "not memory"]


@pytest.mark.parametrize(("asked", "program"), [(32212254720, 33715493376), (40 * GIB, None)])
def test_an_estimate_below_the_request_is_of_another_program(asked, program):
    (failure,) = failures((TEXTS / "xla-remat.txt").read_text().replace("32212254720", str(asked)))
    assert failure.program_bytes == program


def test_a_refusal_gives_a_later_exception_advice_but_no_cause():
    names = "cuda-backoff.txt", "exception-batch-of-one.txt"
    (failure,) = failures("".join((TEXTS / name).read_text() for name in names))
    assert failure.cause is None
    assert "nvidia-smi" in failure.advice[0]
