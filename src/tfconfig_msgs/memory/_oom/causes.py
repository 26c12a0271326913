"""Why an allocation failed, by arithmetic on the request and the pool."""

from typing import Literal

from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs.memory._oom.pool import Pool
from tfconfig_msgs.memory._oom.sizes import Size

Cause = Literal["too large", "refused", "full", "fragmented"]

_TOO_CLOSE = "The sizes are rounded, and too close to tell the cause."


def diagnose(allocator: str | None, request: Size | None, pool: Pool) -> tuple[Cause | None, str]:
    """The cause, or None, and a sentence with the arithmetic."""
    limit, in_use = pool.limit, pool.in_use
    if allocator == "cpu":
        return "refused", "This allocator has no limit of its own, so the system refused."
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
