"""What can help, one declaration each, the likeliest first."""

from collections.abc import Callable
from typing import NamedTuple

from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs._support.wording import shortened
from tfconfig_msgs.memory._oom.cases import Case


class _Advice(NamedTuple):
    applies: Callable[[Case], object]
    text: str  # A template, which can use the fields of `_fields`.


_EXPERIMENTAL = "--set gpu_options.experimental"
_REGIONS = "The pool grew in regions, which never merge."
_TEMPORARIES = (
    "Shrink the program's temporaries: a smaller batch or sequence, or recomputation "
    "({recomputation})."
)

_ADVICE = [
    # The program's own size is not the trouble.
    _Advice(lambda c: c.dump.has("disk"), "Free some space on the disk, or write elsewhere."),
    _Advice(
        lambda c: c.dump.has("files"),
        "Close files that are done with, open fewer at once, or raise `ulimit -n`.",
    ),
    _Advice(
        lambda c: c.dump.has("checkpoint"),
        "See whether the disk is full, or the process has too many open files (`ulimit -n`).",
    ),
    _Advice(
        lambda c: c.dump.has("tpu scratch"),
        "Make the blocks of the kernel that the error names smaller. The model's size is not "
        "the cause.",
    ),
    _Advice(
        lambda c: c.dump.has("library"),
        "Leave them more of the GPU, with a smaller pool: TF_FORCE_GPU_ALLOW_GROWTH=true in "
        "TensorFlow, or a lower XLA_CLIENT_MEM_FRACTION in JAX.",
    ),
    _Advice(
        lambda c: c.dump.has("killed"),
        "Hold less in RAM: feed batches, not whole arrays, and shrink shuffle buffers and caches. "
        "`dmesg` shows whether the kernel killed the process for its memory.",
    ),
    _Advice(
        lambda c: c.can_freeing_help and c.copies,
        "{copies} tensors of this size fill most of the pool. If the program keeps them, as in a "
        "list of each step's results, let go of them or keep them as NumPy arrays.",
    ),
    _Advice(
        lambda c: c.tiny_limit and not c.is_absurd,
        "A limit of {tiny_limit} is small for this GPU: another process held it when this one "
        "started, or a cap is set. Look with nvidia-smi.",
    ),
    _Advice(
        lambda c: c.place == "gpu" and (c.cause == "refused" or c.dump.has("region refused")),
        "See with nvidia-smi which other process holds the GPU, and end it or use another GPU. A "
        "higher limit cannot help.",
    ),
    _Advice(
        lambda c: c.cause == "refused" and c.on_bfc_gpu("tensorflow"),
        "To share the GPU, let each TensorFlow process take only what it needs: "
        "--set gpu_options.allow_growth=true, or TF_FORCE_GPU_ALLOW_GROWTH=true.",
    ),
    _Advice(
        lambda c: c.cause == "refused" and c.on_bfc_gpu("jax"),
        "To share the GPU, run each JAX process with XLA_PYTHON_CLIENT_PREALLOCATE=false.",
    ),
    _Advice(
        lambda c: c.place == "pinned" and (c.cause == "refused" or c.dump.has("pinned refused")),
        "The host's RAM is short. Close other programs, prefetch less, and keep large arrays out "
        "of the graph. No limit of the GPU has to do with it.",
    ),
    _Advice(
        lambda c: c.cause == "refused" and c.place in ("cpu", None) and not c.is_absurd,
        "See what else holds the memory, and whether the process is capped, as in a container. A "
        "higher limit of the allocator cannot help.",
    ),
    _Advice(
        lambda c: c.is_program_small,
        "This program needs only {program}, so something else holds the memory: arrays that are "
        "kept, or another process.",
    ),
    _Advice(
        lambda c: c.cause == "fragmented" and c.on_bfc_gpu("tensorflow") and c.pool.regions[1:],
        f"{_REGIONS} Have TensorFlow take it in one piece: --set gpu_options.allow_growth=false, "
        "and unset TF_FORCE_GPU_ALLOW_GROWTH.",
    ),
    _Advice(
        lambda c: c.cause == "fragmented" and c.on_bfc_gpu("jax") and c.pool.regions[1:],
        f"{_REGIONS} Have JAX take it in one piece: leave XLA_PYTHON_CLIENT_PREALLOCATE at true.",
    ),
    _Advice(
        lambda c: c.cause == "fragmented" and c.place != "gpu" and c.is_beyond_regions,
        f"{_REGIONS} Make and free one large tensor at the start, so that it is taken in one "
        "piece.",
    ),
    # What to shrink.
    _Advice(
        lambda c: c.subject == "slot",
        "This is an optimizer's slot, of which Adam has two for each weight. Use an optimizer with "
        "fewer, such as SGD or Adafactor, or a smaller model. A smaller batch cannot help.",
    ),
    _Advice(
        lambda c: c.subject == "weight",
        "This is a weight, so a smaller batch cannot help. Shrink the layer: pool before Flatten, "
        "or use fewer units or a smaller vocabulary.",
    ),
    _Advice(
        lambda c: c.subject == "weight, perhaps",
        "Most likely this fills a new weight. If so, a smaller batch cannot help: shrink the "
        "layer, as by pooling before Flatten, or with fewer units or a smaller vocabulary.",
    ),
    _Advice(
        lambda c: c.subject == "update",
        "This op updates a weight, and its tensor has that weight's size whatever the batch. "
        "Shrink the layer, or use an optimizer with fewer slots.",
    ),
    _Advice(
        lambda c: c.subject == "array",
        "A whole array is being copied, as `fit` and `predict` do whatever the batch's size. Feed "
        "batches from a generator or from tf.data, and call `from_tensor_slices` under "
        '`tf.device("CPU")`.',
    ),
    _Advice(
        lambda c: c.subject == "absurd",
        "No device holds this much, so no setting helps. Check the shapes: [n, 1] - [n] "
        "broadcasts to [n, n], and a whole data set must go in as batches.",
    ),
    _Advice(
        lambda c: c.subject == "transfer",
        "There was no room for a tensor that was being copied to the device. If it is the input, "
        "use a smaller batch or smaller examples.",
    ),
    _Advice(
        lambda c: c.subject == "one example",
        "The first dimension is 1 already. Use smaller inputs (crop or tile them), a smaller "
        "model, or 16-bit floats.",
    ),
    _Advice(
        lambda c: c.subject == "tensor" and c.dump.shape,
        "If the first dimension, {first_dimension}, is the batch, a smaller batch cuts this tensor "
        "in proportion. If not, use smaller inputs, fewer channels or units, or 16-bit floats.",
    ),
    _Advice(
        lambda c: c.subject == "tensor" and not c.dump.shape,
        "Ask for less: a smaller batch, smaller inputs, or 16-bit floats.",
    ),
    _Advice(
        lambda c: c.subject == "program" and not c.is_program_small and not c.is_mostly_arguments,
        _TEMPORARIES,
    ),
    _Advice(
        lambda c: c.subject == "program" and not c.is_program_small,
        "Shrink its parameters and outputs: 16-bit floats, {sharding}.",
    ),
    _Advice(
        lambda c: c.subject == "program" and not c.is_program_small and c.is_mostly_arguments,
        _TEMPORARIES,
    ),
    _Advice(
        lambda c: c.dump.has("largest buffer") and not c.is_program_small,
        "Its largest buffer is {largest_buffer}.",
    ),
    _Advice(
        lambda c: c.has_tpu_padding,
        "Much of it is padding. Make the last dimensions multiples of 128.",
    ),
    _Advice(
        lambda c: c.can_freeing_help and not c.is_program_small and not c.copies,
        "Let go of tensors that are kept, such as an earlier model or the results of past steps.",
    ),
    # More room.
    _Advice(
        lambda c: (
            c.wants_room
            and c.cause is None
            and c.place == "gpu"
            and not c.tiny_limit
            and not c.dump.has("region refused")
        ),
        "See with nvidia-smi whether another process holds part of the GPU.",
    ),
    _Advice(
        lambda c: c.wants_room and c.on_bfc_gpu("tensorflow"),
        "If TensorFlow was given a per_process_gpu_memory_fraction or a memory_limit_mb, remove "
        "it: by default it takes nearly all that is free.",
    ),
    _Advice(
        lambda c: c.wants_room and (c.on_bfc_gpu("jax") or (c.place, c.framework) == (None, "jax")),
        "JAX takes 75% of a GPU. XLA_CLIENT_MEM_FRACTION raises that; in older releases it is "
        "XLA_PYTHON_CLIENT_MEM_FRACTION.",
    ),
    _Advice(
        lambda c: c.wants_room and c.cause and c.dump.allocator == "gpu_host_bfc",
        "This is pinned host memory. Raise its limit: "
        f"{_EXPERIMENTAL}.gpu_host_mem_limit_in_mb=MIB, or TF_GPU_HOST_MEM_LIMIT_IN_MB.",
    ),
    _Advice(
        lambda c: c.place == "pinned" and c.framework == "jax",
        "This is pinned host memory. JAX's limit for that is XLA_PJRT_GPU_HOST_MEMORY_LIMIT_GB, "
        "which can be raised if the host has the RAM.",
    ),
    _Advice(
        lambda c: c.wants_room and c.dump.allocator == "bfc_cpu_allocator_for_gpu",
        "If the machine has the RAM, raise the limit with TF_CPU_BFC_MEM_LIMIT_IN_MB.",
    ),
    _Advice(
        lambda c: c.wants_room and c.dump.allocator == "mklcpu",
        "If TF_MKL_ALLOC_MAX_BYTES is set, raise it.",
    ),
    _Advice(
        lambda c: c.cause == "fragmented" and c.on_bfc_gpu("tensorflow"),
        "With CUDA 11.2 or later, have TensorFlow try CUDA's own allocator: "
        f"{_EXPERIMENTAL}.use_cuda_malloc_async=true, or TF_GPU_ALLOCATOR=cuda_malloc_async.",
    ),
    _Advice(
        lambda c: c.is_due_to_padding and c.on_bfc_gpu("tensorflow"),
        "Have TensorFlow split chunks more readily: "
        f"{_EXPERIMENTAL}.internal_fragmentation_fraction=0.001.",
    ),
]


def advise(case: Case) -> list[str]:
    fields = _fields(case)
    return [advice.text.format_map(fields) for advice in _ADVICE if advice.applies(case)]


def _fields(case: Case) -> dict[str, object]:
    dump = case.dump
    name = shortened(dump.text("largest buffer", "name"), 200)
    recomputation = {"jax": "jax.checkpoint", "tensorflow": "tf.recompute_grad"}
    return {
        "tiny_limit": byte_size(case.tiny_limit or 0),
        "program": case.program,
        "copies": case.copies,
        "first_dimension": dump.shape and dump.shape[0],
        "recomputation": recomputation.get(case.framework or "")
        or " or ".join(recomputation.values()),
        "sharding": "or sharding"
        if case.framework == "tensorflow"
        else "sharding, or JAX's donate_argnums",
        "largest_buffer": f"{dump.text('largest buffer', 'type')}, {dump.size('largest buffer')}"
        + (f", of {name}" if name else ""),
    }
