"""What can help, for one cause on one kind of allocator."""

import re

from tfconfig_msgs.memory._oom.causes import Cause, is_due_to_padding
from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.pool import Pool

_EXPERIMENTAL = "--set gpu_options.experimental"
_GENERAL: dict[Cause, str] = {
    "too large": "Make this tensor smaller, as with a smaller batch. Freeing others cannot help.",
    "full": "Hold less at once, as with a smaller batch, or let go of tensors that are kept.",
    "fragmented": "Ask for less in one piece, as with a smaller batch.",
    "refused": "Ask for less, or see what else holds the memory, and whether the process is "
    "capped. A higher limit of the allocator cannot help.",
}
_RAISE_LIMIT = {
    "gpu": "If the limit is below the GPU's memory, raise it: "
    "--set gpu_options.per_process_gpu_memory_fraction=0.95, or the memory_limit_mb of a virtual "
    "device.",
    "jax": "If the limit is below the GPU's memory, raise XLA_CLIENT_MEM_FRACTION from its 0.75. "
    "In older releases it is XLA_PYTHON_CLIENT_MEM_FRACTION.",
    "gpu_host_bfc": "This is pinned host memory. Raise its limit: "
    f"{_EXPERIMENTAL}.gpu_host_mem_limit_in_mb=MIB, or TF_GPU_HOST_MEM_LIMIT_IN_MB.",
    "bfc_cpu_allocator_for_gpu": "Raise the limit with TF_CPU_BFC_MEM_LIMIT_IN_MB.",
    "mklcpu": "If TF_MKL_ALLOC_MAX_BYTES is set, raise it.",
}
_SHARE_THE_GPU = {
    "gpu": "If another TensorFlow process uses this GPU, make that one take less: "
    "--set gpu_options.allow_growth=true in its config.",
    "jax": "If another JAX process uses this GPU, run that one with "
    "XLA_PYTHON_CLIENT_PREALLOCATE=false.",
}
_ONE_REGION = {
    "gpu": "The pool grew in regions, which never merge. Take it in one piece: "
    "--set gpu_options.allow_growth=false, and unset TF_FORCE_GPU_ALLOW_GROWTH.",
    "jax": "The pool grew in regions, which never merge. Take it in one piece: leave "
    "XLA_PYTHON_CLIENT_PREALLOCATE at true.",
}
_ONE_REGION_BY_HAND = (
    "The pool grew in regions, which never merge. Make and free one large tensor at the start, so "
    "that it is taken in one piece."
)
_ANOTHER_ALLOCATOR = (
    f"With CUDA 11.2 or later, try its own allocator: {_EXPERIMENTAL}.use_cuda_malloc_async=true, "
    "or TF_GPU_ALLOCATOR=cuda_malloc_async."
)
_SPLIT_CHUNKS = (
    f"Have chunks split more readily: {_EXPERIMENTAL}.internal_fragmentation_fraction=0.001."
)


def advise(cause: Cause | None, dump: Dump, pool: Pool) -> list[str]:
    if cause is None:
        return []
    family = _family(dump)
    advice: list[str | None] = [_GENERAL[cause]]
    if cause == "refused":
        advice.append(_SHARE_THE_GPU.get(family))
    elif cause == "fragmented":
        if family in _ONE_REGION and len(pool.regions) > 1:
            advice.append(_ONE_REGION[family])
        elif pool.has_all_chunks and pool.regions and dump.request:
            advice.append(_ONE_REGION_BY_HAND if dump.request.low > max(pool.regions) else None)
        if family == "gpu":
            advice.append(_ANOTHER_ALLOCATOR)
    else:
        advice.append(_RAISE_LIMIT.get(family))
        if cause == "full" and family == "gpu" and is_due_to_padding(dump.request, pool):
            advice.append(_SPLIT_CHUNKS)
    return list(filter(None, advice))


def _family(dump: Dump) -> str:
    """`gpu` or `jax`, which name their allocators alike, or else the allocator's name."""
    if not re.fullmatch("GPU_[0-9]+_bfc", dump.allocator or ""):
        return dump.allocator or ""
    head = dump.values("head")
    names_no_op = head is not None and head[4].endswith("requested by op") and dump.op is None
    return "jax" if dump.is_jax or names_no_op else "gpu"
