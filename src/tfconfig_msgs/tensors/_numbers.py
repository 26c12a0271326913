"""A repeated field of numbers as an array, with no loop over its elements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfconfig_msgs._runtime.wire import read_field

_FIXED = {"float_val": "<f4", "scomplex_val": "<f4", "double_val": "<f8", "dcomplex_val": "<f8"}
_VARINTS = {"bool_val": "?", "uint32_val": "u4", "uint64_val": "u8", "int64_val": "i8"}  # Else i4.
_FEW = 64  # So many are fetched one by one faster than the message is serialized.
_CHUNK = 1 << 18  # Bytes decoded at a time, so that the arrays on the way stay small.


def numbers_in(tensor: Any, name: str) -> NDArray[Any]:
    """A new array, of the field's own type."""
    field, dtype = getattr(tensor, name), _FIXED.get(name) or _VARINTS.get(name, "i4")
    if len(field) <= _FEW or hasattr(field, "__array__"):  # Older protobufs lack it.
        return np.array(field, dtype)
    return from_wire(tensor, name, dtype)


def from_wire(tensor: Any, name: str, dtype: str) -> NDArray[Any]:
    """The typed fields are packed, so each is one run of bytes."""
    data, number = tensor.SerializeToString(), tensor.DESCRIPTOR.fields_by_name[name].number
    tag = start = end = 0
    while tag >> 3 != number:
        tag, start, end = read_field(data, end)
    packed = np.frombuffer(data, np.uint8)[start:end]
    if name in _FIXED:
        return packed.view(dtype).copy()
    parts = []
    while packed.size:
        lasts = np.flatnonzero(packed[:_CHUNK] < 0x80)
        parts.append(_varints(packed, lasts).astype(dtype))
        packed = packed[lasts[-1] + 1 :]
    return np.concatenate(parts)


def _varints(packed: NDArray[np.uint8], lasts: NDArray[np.intp]) -> NDArray[np.uint64]:
    """`lasts` has the position of each number's last byte, which holds its highest bits."""
    sizes = np.diff(lasts, prepend=-1)
    numbers = packed[lasts].astype(np.uint64)
    for back in range(1, int(sizes.max())):
        longer = np.flatnonzero(sizes > back)
        numbers[longer] = numbers[longer] << np.uint64(7) | packed[lasts[longer] - back] & 0x7F
    return numbers
