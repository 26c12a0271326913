"""Packed integers as an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._runtime.wire import delimited
from tfconfig_msgs.pb.feature_pb2 import Int64List

_PIECE = 1 << 16  # Bytes at a time, so that the arrays on the way stay in the processor's cache.
_FEW = 1000  # So many numbers cost less in protobuf than NumPy's calls do.
_Ints = NDArray[np.int64]


def decoded(data: NDArray[np.uint8], sizes: _Ints) -> tuple[_Ints, _Ints] | None:
    """The numbers in rows of so many bytes, and each row's count. None if a number is cut."""
    if data.max(initial=0) < 0x80:
        return data.astype(np.int64), sizes
    row_ends = np.cumsum(sizes)
    if (data[row_ends[sizes > 0] - 1] >= 0x80).any():
        return None
    values = np.empty(np.count_nonzero(data < 0x80), np.int64)
    before = np.empty(len(sizes), np.int64)  # How many numbers come before each row's end.
    start = count = row = 0
    while start < len(data):
        piece = data[start : start + _PIECE]
        lasts = np.flatnonzero(piece < 0x80)
        if not lasts.size:
            return None
        end = int(lasts[-1]) + 1
        values[count : count + len(lasts)] = _numbers(piece[:end], lasts)
        later_row = int(row_ends.searchsorted(start + end, "right"))
        before[row:later_row] = count + lasts.searchsorted(row_ends[row:later_row] - start)
        start, count, row = start + end, count + len(lasts), later_row
    return values, np.diff(before, prepend=0)


def _numbers(data: NDArray[np.uint8], lasts: NDArray[np.intp]) -> NDArray[np.integer]:
    """`lasts` has the position of each number's last byte."""
    if len(lasts) < _FEW:
        return _by_protobuf(data)
    # The four bytes after each number's end hold the next number, if that is below 2**28.
    padded = np.zeros(len(data) + 4, np.uint8)
    padded[: len(data)] = data
    words: NDArray[Any] = np.empty(len(lasts), np.uint32)
    words[0] = padded[:4].view("<u4")[0]
    np.ndarray(len(data), "<u4", padded.data, 1, (1,)).take(lasts[:-1], out=words[1:], mode="clip")
    ends = ~words & 0x80808080
    if not ends.all():
        return _by_protobuf(data)
    words &= ends ^ (ends - 1)  # Up to the first byte that ends a number.
    words = (words & 0x007F007F) | (words & 0x7F007F00) >> 1
    numbers: NDArray[np.integer] = (words & 0x00003FFF) | (words & 0x3FFF0000) >> 2
    return numbers


def _by_protobuf(data: NDArray[np.uint8]) -> _Ints:
    return np.asarray(parsed(Int64List, delimited(1, data.data)).value, np.int64)
