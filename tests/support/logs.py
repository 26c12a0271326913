"""Memory logs: the real ones, and small constructed ones."""

import gzip
import io
import json

from support import DATA

LOGS = DATA / "memory"
TRUTH = json.loads((LOGS / "memory-log-truth.json").read_text())
KERAS_TRUTH = json.loads((LOGS / "keras/truth.json").read_text())
OOM_TRUTH = json.loads((LOGS / "oom/truth.json").read_text())
TEXTS = LOGS / "texts"
TEXT_TRUTH = json.loads((TEXTS / "truth.json").read_text())
MIB = 2**20


def text_of(name):
    return gzip.decompress((LOGS / name).read_bytes()).decode()


def record(kind, body, prefix="I log_memory.cc:34] "):
    return f"{prefix}__LOG_MEMORY__ MemoryLog{kind} {{ {body} }}"


def allocate(size, id, allocator="cpu", kernel="k", step=1, kind="TensorAllocation"):
    held = (
        f'requested_bytes: {size} allocator_name: "{allocator}"'
        + f" allocation_id: {id}" * bool(id)
    )
    tensor = (
        f"dtype: DT_UINT8 shape {{ dim {{ size: {size} }} }} allocation_description {{ {held} }}"
    )
    return record(kind, f'step_id: {step} kernel_name: "{kernel}" tensor {{ {tensor} }}')


def output(size, id, **options):
    return allocate(size, id, kind="TensorOutput", **options)


def free(id, allocator="cpu"):
    return record(
        "TensorDeallocation", f"allocation_id: {id} " * bool(id) + f'allocator_name: "{allocator}"'
    )


def log(*lines):
    return io.BytesIO(
        b"\n".join(line if isinstance(line, bytes) else line.encode() for line in lines)
    )
