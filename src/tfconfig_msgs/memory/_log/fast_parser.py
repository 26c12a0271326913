"""Reads a record with one regular expression, if it is printed exactly as its layout says."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs.memory._lines import LABEL
from tfconfig_msgs.memory._log.layouts import (
    ALLOCATION_DESCRIPTION,
    DTYPES,
    LAYOUTS,
    Field,
    LogMessage,
)
from tfconfig_msgs.pb.tensor_description_pb2 import TensorDescription
from tfconfig_msgs.pb.types_pb2 import DT_INVALID, DataType

# The text of each field of a record, or None, in the order of its layout. A tensor's come last:
# its dtype, its shape, and the fields of its allocation.
Captures = tuple[bytes | None, ...]

# Finds the first label of a line. Its group is the kind of record, such as `TensorOutput`.
find_label = re.compile(LABEL + rb"(?: MemoryLog([^ ]{4,18}) |)").search
# A matcher for each kind of record. Each takes the line, and the offset at which the label ends.
MATCHERS: dict[bytes, Callable[[bytes, int], re.Match[bytes] | None]] = {
    kind: re.compile(layout.pattern().encode()).match for kind, layout in LAYOUTS.items()
}


def parse_shape(text: bytes) -> tuple[int, ...]:
    """`dim { size: 2 } dim { } ` gives `(2, 0)`."""
    return tuple(int(size or 0) for size in re.findall(rb"\{ (?:size: (-?[0-9]+))?", text))


def to_message(kind: bytes, captures: Captures) -> LogMessage:
    layout = LAYOUTS[kind]
    message = layout.message_type()
    for field, text in zip(layout.fields, captures, strict=False):
        if text is not None:
            setattr(message, field.name, field.convert(text))
    if layout.has_tensor:
        _fill_tensor(message.tensor, captures[-8:])  # type: ignore[union-attr]
    return message


def _fill_tensor(tensor: TensorDescription, captures: Captures) -> None:
    dtype, shape, requested, allocated, allocator, id, has_single_reference, pointer = captures
    tensor.MergeFromString(_serialized_tensor(dtype, shape, requested, allocated, allocator))
    allocation = tensor.allocation_description
    if id:
        allocation.allocation_id = int(id)
    if has_single_reference:
        allocation.has_single_reference = True
    if pointer:
        allocation.ptr = int(pointer)


@lru_cache(maxsize=4096)
def _serialized_tensor(
    dtype: bytes | None,
    shape: bytes | None,
    requested_bytes: bytes | None,
    allocated_bytes: bytes | None,
    allocator_name: bytes | None,
) -> bytes:
    """A TensorDescription with the fields that are the same in every step, and so worth a cache."""
    tensor = TensorDescription(dtype=DTYPES.get(dtype or b"", DT_INVALID))
    tensor.shape.SetInParent()
    for size in parse_shape(shape or b""):
        tensor.shape.dim.add(size=size)
    if requested_bytes:
        allocation = tensor.allocation_description
        allocation.requested_bytes = int(requested_bytes)
        allocation.allocated_bytes = int(allocated_bytes or 0)
        allocation.allocator_name = (allocator_name or b"").decode()
    return tensor.SerializeToString()


def to_captures(message: LogMessage) -> tuple[bytes, Captures]:
    """The inverse of `to_message`, for a record that the slow parser read."""
    kind = message.DESCRIPTOR.name.removeprefix("MemoryLog").encode()
    layout = LAYOUTS[kind]
    captures = _field_texts(message, layout.fields)
    if layout.has_tensor:
        tensor: TensorDescription = message.tensor  # type: ignore[union-attr]
        dtype = name_or_number(DataType, tensor.dtype).encode() if tensor.dtype else None
        shape = b"".join(b"dim { size: %d } " % dim.size for dim in tensor.shape.dim)
        allocation = _field_texts(tensor.allocation_description, ALLOCATION_DESCRIPTION)
        captures += (dtype, shape, *allocation)
    return kind, captures


def _field_texts(message: object, fields: Iterable[Field]) -> Captures:
    values = (getattr(message, field.name) for field in fields)
    return tuple(str(value).encode() if value else None for value in values)
