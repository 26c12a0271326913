"""The largest difference between two arrays of one dtype and shape."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PART = 1 << 16  # Values at a time, so that no array on the way is large.


def largest_difference(old: NDArray[Any], new: NDArray[Any]) -> float | None:
    """None if the values are equal, where a NaN equals a NaN."""
    old, new = old.reshape(-1), new.reshape(-1)
    if old.dtype.hasobject:
        return None if old.tolist() == new.tolist() else math.nan
    largest = None
    for start in range(0, old.size, _PART):
        before, after = old[start : start + _PART], new[start : start + _PART]
        if before.tobytes() == after.tobytes():
            continue
        distances = _distances(before, after)
        if distances.size:
            if math.isnan(own := float(distances.max())):
                return math.nan
            largest = max(own, largest or 0.0)
    return largest


def _distances(old: NDArray[Any], new: NDArray[Any]) -> NDArray[Any]:
    """Those of the values that differ."""
    if old.dtype.kind in "iu":
        # Without a sign the difference fits, where a float would round neighbors together.
        distances = np.maximum(old, new).astype(np.uint64) - np.minimum(old, new).astype(np.uint64)
        return np.extract(distances, distances)
    with np.errstate(all="ignore"):
        wide = np.complex128 if old.dtype.kind == "c" else np.float64
        old, new = old.astype(wide), new.astype(wide)
        return np.extract((old != new) & ~(np.isnan(old) & np.isnan(new)), np.abs(old - new))
