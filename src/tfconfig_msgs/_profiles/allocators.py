"""The events in which a profile shows each allocation and free."""

ALLOCATION, DEALLOCATION = "MemoryAllocation", "MemoryDeallocation"
# TensorFlow 2.4 on Windows wrote NUL for a name's first letter.
_MENDED = {"\0PU_": "GPU_", "\0pu_": "gpu_"}


def allocator_name(stated: object) -> str:
    name = str(stated)
    return _MENDED.get(name[:4], name[:4].replace("\0", "?")) + name[4:]
