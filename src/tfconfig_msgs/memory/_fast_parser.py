"""Reads a record with one regular expression, if it is printed exactly as its layout says."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Protocol

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs.memory._layouts import ALLOCATION_DESCRIPTION, DTYPES, LAYOUTS, Field, LogMessage
from tfconfig_msgs.memory._lines import LABEL
from tfconfig_msgs.pb.tensor_description_pb2 import TensorDescription
from tfconfig_msgs.pb.types_pb2 import DT_INVALID, DataType


class Captures(Protocol):
    """The text of each field of a record, or None: a pattern's match, or a dict like it."""

    def __getitem__(self, name: str, /) -> bytes | None: ...


# Finds the first label of a line. Its group is the kind of record, such as `TensorOutput`.
find_label = re.compile(LABEL + rb"(?: MemoryLog([^ ]{4,18}) |)").search
# By kind. Each takes the line, and the offset at which the label ends.
MATCHERS: dict[bytes, Callable[[bytes, int], Captures | None]] = {
    kind: re.compile(layout.pattern().encode()).match for kind, layout in LAYOUTS.items()
}


def parse_shape(text: bytes) -> tuple[int, ...]:
    """`dim { size: 2 } dim { } ` gives `(2, 0)`."""
    return tuple(int(size or 0) for size in re.findall(rb"\{ (?:size: (-?[0-9]+))?", text))


def to_message(kind: bytes, captures: Captures) -> LogMessage:
    layout = LAYOUTS[kind]
    message = layout.message_type()
    for field in layout.fields:
        if (text := captures[field.name]) is not None:
            setattr(message, field.name, field.convert(text))
    if layout.has_tensor:
        _fill_tensor(message.tensor, captures)  # type: ignore[union-attr]
    return message


def _fill_tensor(tensor: TensorDescription, captures: Captures) -> None:
    tensor.MergeFromString(
        _serialized_tensor(
            captures["dtype"],
            captures["shape"],
            captures["requested_bytes"],
            captures["allocated_bytes"],
            captures["allocator_name"],
        )
    )
    allocation = tensor.allocation_description
    if allocation_id := captures["allocation_id"]:
        allocation.allocation_id = int(allocation_id)
    if captures["has_single_reference"]:
        allocation.has_single_reference = True
    if pointer := captures["ptr"]:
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
    allocation = tensor.allocation_description
    allocation.requested_bytes = int(requested_bytes or 0)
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
        captures |= _field_texts(tensor.allocation_description, ALLOCATION_DESCRIPTION)
        captures["shape"] = b"".join(b"dim { size: %d } " % dim.size for dim in tensor.shape.dim)
        dtype = name_or_number(DataType, tensor.dtype).encode()
        captures["dtype"] = dtype if tensor.dtype else None
    return kind, captures


def _field_texts(message: object, fields: Iterable[Field]) -> dict[str, bytes | None]:
    texts = {}
    for field in fields:
        value = getattr(message, field.name)
        texts[field.name] = str(value).encode() if value else None
    return texts
