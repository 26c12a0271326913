"""Advice must be true for the cause and the allocator. The dumps are real, but renamed."""

import io
import re

import pytest

from support.logs import TEXTS, text_of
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
    assert len(assignments) == 5
    for assignment in assignments:
        config = edit(ConfigProto(), assignment.replace("MIB", "1024"))
        assert [finding for finding in check(config) if finding.severity == "error"] == []


def test_a_pool_in_one_region_is_not_told_to_take_one():
    text = text_of("oom/tf2.22-oom-fragmented-bfc.log.gz").replace(CPU, GPU)
    text = text.replace("Next region of size 65011712", "")
    (failure,) = memory.failures(io.StringIO(text))
    assert failure.cause == "fragmented"
    assert "allow_growth" not in " ".join(failure.advice)


def first_advice(text):
    (failure,) = memory.failures(io.StringIO(text))
    return failure.advice[0]


def exception(shape="32,64", op="[[{{node net/Conv2D}}]]", allocator=GPU):
    return (
        f"OOM when allocating tensor with shape[{shape}] and type float on /device:GPU:0 by "
        f"allocator {allocator} {op}\n"
    )


def frame(path, function):
    return f'  File "keras/src/{path}.py", line 7, in {function}\n'


def created(megabytes, name="Tesla T4", gpu=0):
    return f"Created device /device:GPU:{gpu} with {megabytes} MB memory:  -> name: {name}, pci\n"


TRACEBACK = "Traceback (most recent call last):\n"
INITIALIZER = frame("initializers/random_initializers", "__call__")
BATCH = "If the first dimension, 32, is the batch"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (exception(), BATCH),
        (exception("1,64"), "1 already"),
        (exception("1"), "is the batch"),
        (exception("420000,420000"), "broadcasts"),
        (exception("32,420000"), BATCH),
        (exception(op="[[{{node a/kernel/Initializer/mul}}]]"), "is a weight"),
        (INITIALIZER + exception(), "is a weight"),
        ("File ~/keras/initializers/initializers_v2.py:9, in call\n" + exception(), "is a weight"),
        (INITIALIZER + TRACEBACK + exception(), BATCH),
        ("From ops/init_ops.py:1251: calling X is deprecated\n" + exception(), BATCH),
        (frame("optimizers/adam", "build") + INITIALIZER + exception(), "optimizer's slot"),
        (frame("optimizers/adam", "minimize") + exception(), BATCH),
        (exception(op="[[Node: training_3/Adam/mul_2 = Mul"), "updates a weight"),
        (exception(op="[[Node: training_3/Adam/gradients/conv/Mul_grad = Mul"), BATCH),
        (frame("layers/layer", "build_wrapper") + exception(op="[Op:AddV2]"), "is a weight"),
        (frame("backend/tensorflow/random", "uniform") + exception(op="[Op:Mul]"), "new weight"),
        (frame("backend/tensorflow/random", "dropout") + exception(op="[Op:Mul]"), BATCH),
        (exception(op="[Op:TruncatedNormal]"), "If so, a smaller batch cannot"),
        (exception(op="[[{{node gaussian_noise/RandomStandardNormal}}]]"), BATCH),
        ("in order to run _EagerConst: Dst tensor is not initialized.", "whole array"),
        ("in order to run MatMul: Dst tensor is not initialized.", "being copied to the device"),
        (created(143) + exception(), "143 MiB is small"),
        (created(9000, "NVIDIA A100-SXM4-40GB") + exception(), "is small"),
        (created(38000, "NVIDIA A100-SXM4-40GB") + exception(), BATCH),
        (created(143, gpu=1) + exception(), BATCH),
        (created(143) + exception(allocator=CPU), BATCH),
    ],
)
def test_the_first_advice_follows_what_the_text_shows(text, words):
    assert words in first_advice(text)


@pytest.mark.parametrize(
    ("temporaries", "total", "words"),
    [
        ("26.00GiB", "29.00GiB", "temporaries"),
        ("2.00GiB", "29.00GiB", "parameters"),
        ("9.00MiB", "12.00MiB", "something else holds"),
    ],
)
def test_the_largest_part_of_a_program_comes_first(temporaries, total, words):
    text = (TEXTS / "xla-buffers.txt").read_text()
    assert words in first_advice(text.replace("26.00GiB", temporaries).replace("29.00GiB", total))


def test_the_largest_buffer_is_named():
    (failure,) = memory.failures(TEXTS / "xla-buffers.txt")
    named = (
        "f32[48,16,2048,2048], 12 GiB, of jit(train_step)/jit(main)/block_0/attention/dot_general"
    )
    assert named in " ".join(failure.advice)


@pytest.mark.parametrize(("total", "helps"), [("15.00GiB", False), ("11.00GiB", True)])
def test_freeing_is_not_advised_for_a_program_above_the_limit(total, helps):
    text = (TEXTS / "xla-buffers-dump.txt").read_text().replace("15.00GiB", total)
    (failure,) = memory.failures(io.StringIO(text))
    assert ("Let go" in " ".join(failure.advice)) == helps
    assert ("cannot help" in failure.explanation) != helps


@pytest.mark.parametrize(("padded", "is_advised"), [("19.00G", True), ("4.10G", False)])
def test_a_tpus_padding(padded, is_advised):
    text = (TEXTS / "tpu-compile.txt").read_text() + f"Unpadded (4.00G) Padded ({padded}), 1%"
    (failure,) = memory.failures(io.StringIO(text))
    assert ("128" in " ".join(failure.advice)) == is_advised


def test_no_setting_is_advised_for_a_tensor_beyond_any_device():
    (failure,) = memory.failures(TEXTS / "exception-huge.txt")
    assert len(failure.advice) == 1
