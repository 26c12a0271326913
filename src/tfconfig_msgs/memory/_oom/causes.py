"""Why an allocation failed, by arithmetic on the request and the pool."""

from operator import add
from typing import Literal

from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs.memory._oom.dumps import Dump
from tfconfig_msgs.memory._oom.ordering import INTERLEAVED
from tfconfig_msgs.memory._oom.pool import Pool, is_async
from tfconfig_msgs.memory._oom.sizes import Size, exact

Cause = Literal["too large", "refused", "full", "fragmented", "not memory"]
Diagnosis = tuple[Cause | None, str]  # The cause, and a sentence with the arithmetic.

_TOO_CLOSE = "The sizes are rounded, and too close to tell the cause."
# The diagnoses that a text states outright, by the kind of form.
_STATED: dict[str, Diagnosis] = {
    "disk": ("not memory", "The disk, or your quota on it, is full."),
    "files": ("not memory", "The process has too many open files."),
    "checkpoint": ("not memory", "A checkpoint's file could not be written or opened."),
    "context": ("refused", "The GPU had no room even for this process's CUDA context."),
    "library": ("refused", "The driver, cuDNN or cuBLAS got no memory outside the pool."),
    "killed": ("refused", "Killed after large allocations: most likely the host ran out of RAM."),
    "tpu scratch": ("too large", "One kernel needs more scratch memory than a TPU core has."),
    INTERLEAVED: (None, "Several dumps are mixed here, and nothing shows whose each figure is."),
}
_REFUSED = {
    "region refused": "The driver gave the allocator less of the GPU than it asked for.",
    "pinned refused": "The driver gave less of the host's RAM than was asked for.",
}


def diagnose(dump: Dump, pool: Pool) -> Diagnosis:
    if stated := next((_STATED[kind] for kind in _STATED if dump.has(kind)), None):
        return stated
    if len(dump.others) == 1 and not dump.parts and (refusal := _REFUSED.get(*dump.others)):
        return "refused", f"{refusal} It retries with less, so the program may go on."
    if dump.has("tpu program"):
        return "too large", _beyond_limit(program_of(dump), pool) or "It cannot fit the TPU."
    if dump.has("tpu buffer"):
        return _on_tpu(dump.request, dump.size("tpu buffer", "free"))
    if dump.text("pinned", "refusal") and not dump.parts:
        return "refused", "The driver gave no pinned host memory."
    if dump.allocator == "cpu":
        return "refused", "This allocator has no limit of its own, so the system refused."
    if is_async(dump):
        return _on_card(dump.request, pool, dump.size("card", "free"))
    cause, arithmetic = _in_pool(dump.request, pool)
    return cause, f"{arithmetic} {_beyond_limit(program_of(dump), pool)}".rstrip()


def program_of(dump: Dump) -> Size | None:
    """What one call of an XLA program needs at once."""
    if total := dump.size("buffers", "program") or dump.size("tpu program", "program"):
        return Size(*map(add, total, dump.size("tpu program", "sparse") or exact(0)))
    # The rematerialization warning has an estimate, but that can be of another program.
    estimate = dump.size("rematerialization", "program")
    if estimate and dump.has("xla") and dump.request and not dump.request.exceeds(estimate):
        return estimate
    return None


def _beyond_limit(program: Size | None, pool: Pool) -> str:
    if not (program and pool.limit and program.exceeds(pool.limit)):
        return ""
    return (
        f"The program needs {program} at once, more than the limit of {pool.limit}, so freeing "
        "other memory cannot help."
    )


def _on_tpu(request: Size | None, free: Size | None) -> Diagnosis:
    if request is None or free is None:
        return None, "The text lacks the free memory."
    is_full = request.exceeds(free)
    if is_full is None:
        return None, _TOO_CLOSE
    if is_full:
        return "full", f"{request} is more than the {free} that are free."
    return "fragmented", f"{free} are free, enough for {request}, but not in one piece."


def _on_card(request: Size | None, pool: Pool, free: Size | None) -> Diagnosis:
    """The diagnosis for CUDA's own allocator, which can take the whole card."""
    total, in_use = pool.limit, pool.in_use
    if request is None or total is None or free is None:
        return None, "The text lacks the card's free and total memory."
    if request.exceeds(total):
        return "too large", f"{request} is more than the card's {total}."
    if in_use is None:
        return None, "The text lacks the bytes in use."
    left = total.minus(in_use)
    arithmetic = f"The card's {total} less {in_use} in use leaves {left}"
    if request.exceeds(left):
        return "full", f"{arithmetic}, which is {request.minus(left)} short of {request}."
    if not request.exceeds(free):
        return None, f"{arithmetic}, and {free} are free: they may have been freed since."
    return "refused", f"{arithmetic}, but others hold {left.minus(free)} of that."


def _in_pool(request: Size | None, pool: Pool) -> Diagnosis:
    limit, in_use = pool.limit, pool.in_use
    if request is None or limit is None:
        return None, f"The text lacks the {'limit' if request else 'size of the request'}."

    is_too_large = request.exceeds(limit)
    if is_too_large:
        return "too large", f"{request} is more than the whole limit of {limit}."
    if is_too_large is None:
        return None, _TOO_CLOSE

    # A new region must hold the whole request, so room to grow and free chunks do not add up.
    room = limit.minus(pool.size) if pool.size else None
    if room and request.exceeds(room) is False:
        return "refused", (
            f"The pool of {pool.size} may grow by {room}, to its limit of {limit}, but the system "
            f"or the driver did not give {request}."
        )
    if in_use is None:
        return None, "The text lacks the bytes in use."

    left = limit.minus(in_use)
    arithmetic = f"{limit} less {in_use} in use leaves {left}"
    is_full = request.exceeds(left)
    if is_full:
        short = request.minus(left)
        padding = ""
        if is_due_to_padding(request, pool):
            padding = f" It would fit but for {byte_size(pool.least_padding)} of padding in chunks."
        return "full", f"{arithmetic}, which is {short} short of {request}.{padding}"
    if is_full is None or (room and request.exceeds(room) is None):
        return None, _TOO_CLOSE

    enough = f"{arithmetic}, enough for {request}"
    if room is None:
        return None, f"{enough}. So the pool is fragmented, or the system refused it more memory."
    if pool.largest_free is None:
        return "fragmented", f"{enough}, but not in one piece."
    if request.exceeds(pool.largest_free) is False:
        return None, f"{enough}, and a free chunk is large enough: it may have been freed since."
    return "fragmented", f"{enough}, but the largest free chunk has {pool.largest_free}."


def is_due_to_padding(request: Size | None, pool: Pool) -> bool:
    """Whether a request that found the pool full fits once the chunks' padding is taken off."""
    if request is None or pool.limit is None or pool.in_use is None:
        return False
    return pool.least_padding >= request.minus(pool.limit.minus(pool.in_use)).high
