"""Converts between messages and the groups of the fast path's patterns."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs.pb import log_memory_pb2 as log
from tfconfig_msgs.pb.tensor_description_pb2 import TensorDescription
from tfconfig_msgs.pb.types_pb2 import DT_INVALID, DataType

LogMessage = (
    log.MemoryLogStep
    | log.MemoryLogTensorAllocation
    | log.MemoryLogTensorDeallocation
    | log.MemoryLogTensorOutput
    | log.MemoryLogRawAllocation
    | log.MemoryLogRawDeallocation
)
DTYPES = {name.encode(): number for name, number in DataType.items()}
_Fields = tuple[bytes | None, ...]

_STEP_ID, _NUMBER = ("step_id", int), ("allocation_id", int)
_NAME, _OPERATION_NAME = ("allocator_name", bytes.decode), ("operation", bytes.decode)
# The field and conversion for each group of a pattern, up to those of `tensor`.
_OWN_FIELDS: dict[bytes, list[tuple[str, Callable[[bytes], object]]]] = {
    b"TensorDeallocation": [_NUMBER, _NAME],
    b"TensorAllocation": [_STEP_ID, ("kernel_name", bytes.decode)],
    b"TensorOutput": [_STEP_ID, ("kernel_name", bytes.decode), ("index", int)],
    b"RawAllocation": [_STEP_ID, _OPERATION_NAME, ("num_bytes", int), ("ptr", int), _NUMBER, _NAME],
    b"RawDeallocation": [_STEP_ID, _OPERATION_NAME, _NUMBER, _NAME, ("deferred", bool)],
    b"Step": [_STEP_ID, ("handle", bytes.decode)],
}
_CLASSES = {kind: getattr(log, f"MemoryLog{kind.decode()}") for kind in _OWN_FIELDS}


def sizes_of(dimensions: bytes) -> tuple[int, ...]:
    """The sizes in `dim { size: 2 } dim { } `."""
    return tuple(int(size or 0) for size in re.findall(rb"\{ (?:size: (-?[0-9]+))?", dimensions))


def build(kind: bytes, fields: _Fields) -> LogMessage:
    """The message for the groups of a pattern."""
    message: Any = _CLASSES[kind]()
    if kind in (b"TensorAllocation", b"TensorOutput"):
        _fill_tensor(message.tensor, *fields[-8:])
    for (name, convert), value in zip(_OWN_FIELDS[kind], fields):  # noqa: B905
        if value is not None:
            setattr(message, name, convert(value))
    result: LogMessage = message
    return result


def _fill_tensor(tensor: TensorDescription, *fields: bytes | None) -> None:
    tensor.MergeFromString(_tensor_head(fields[:5]))
    allocation_id, single_reference, pointer = fields[5:]
    allocation = tensor.allocation_description
    if allocation_id:
        allocation.allocation_id = int(allocation_id)
    if single_reference:
        allocation.has_single_reference = True
    if pointer:
        allocation.ptr = int(pointer)


@lru_cache(maxsize=4096)  # The same tensors come again in every step.
def _tensor_head(fields: _Fields) -> bytes:
    dtype, dimensions, requested, allocated, allocator = fields
    tensor = TensorDescription(dtype=DTYPES.get(dtype or b"", DT_INVALID))
    tensor.shape.SetInParent()
    for size in sizes_of(dimensions or b""):
        tensor.shape.dim.add(size=size)
    allocation = tensor.allocation_description
    allocation.requested_bytes, allocation.allocated_bytes = (
        int(requested or 0),
        int(allocated or 0),
    )
    allocation.allocator_name = (allocator or b"").decode()
    return tensor.SerializeToString()


def groups_of(message: LogMessage) -> tuple[bytes, _Fields]:
    """The inverse of `build`, for a record that took the slow path."""
    kind = message.DESCRIPTOR.name.removeprefix("MemoryLog").encode()
    groups = _texts(getattr(message, name) for name, _ in _OWN_FIELDS[kind])
    if isinstance(message, log.MemoryLogTensorAllocation | log.MemoryLogTensorOutput):
        tensor, held = message.tensor, message.tensor.allocation_description
        groups += _texts([tensor.dtype and name_or_number(DataType, tensor.dtype)])
        groups.append(b"".join(b"dim { size: %d } " % dim.size for dim in tensor.shape.dim))
        groups += _texts([held.requested_bytes, held.allocated_bytes, held.allocator_name])
        groups += _texts([held.allocation_id, held.has_single_reference, held.ptr])
    return kind, tuple(groups)


def _texts(values: Iterable[object]) -> list[bytes | None]:
    return [str(value).encode() if value else None for value in values]
