"""XLA's shapes: their element types, sizes and layouts."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from tfconfig_msgs._support.wording import shortened
from tfconfig_msgs.xla.pb import xla_data_pb2 as data
from tfconfig_msgs.xla.pb.xla_data_pb2 import ShapeProto

MAX_RANK = MAX_NESTING = 32


class Element(NamedTuple):
    dtype: np.dtype[Any]
    field: str  # Of LiteralProto.


ELEMENTS = {
    element_type: Element(np.dtype(scalar), field)
    for element_type, scalar, field in [
        (data.PRED, np.bool_, "preds"),
        (data.S8, np.int8, "s8s"),
        (data.S16, np.int16, "s16s"),
        (data.S32, np.int32, "s32s"),
        (data.S64, np.int64, "s64s"),
        (data.U8, np.uint8, "u8s"),
        (data.U16, np.uint16, "u16s"),
        (data.U32, np.uint32, "u32s"),
        (data.U64, np.uint64, "u64s"),
        (data.F8E5M2, ml_dtypes.float8_e5m2, "f8e5m2s"),
        (data.F8E4M3FN, ml_dtypes.float8_e4m3fn, "f8e4m3fns"),
        (data.BF16, ml_dtypes.bfloat16, "bf16s"),
        (data.F16, np.float16, "f16s"),
        (data.F32, np.float32, "f32s"),
        (data.F64, np.float64, "f64s"),
        (data.C64, np.complex64, "c64s"),
        (data.C128, np.complex128, "c128s"),
    ]
}


def validate(shape: ShapeProto, nesting: int = 0) -> None:
    """Raises ValueError unless the shape is of dense arrays of fixed size, or tuples of them."""
    if shape.element_type == data.TUPLE:
        require_nesting(nesting + 1)
        for inner in shape.tuple_shapes:
            validate(inner, nesting + 1)
        return
    rank, layout = len(shape.dimensions), shape.layout
    if shape.element_type not in ELEMENTS:
        raise ValueError(f"{_type_name(shape)} is no element type of an array")
    if rank > MAX_RANK:
        raise ValueError(f"the rank is more than {MAX_RANK}, which is the limit")
    if min(shape.dimensions, default=0) < 0:
        raise ValueError(f"{describe(shape)} has a negative size")
    if any(shape.is_dynamic_dimension) or layout.tiles or any(layout.dim_level_types):
        raise ValueError(f"{describe(shape)} is dynamic, tiled or sparse, which is not supported")
    if shape.HasField("layout") and sorted(layout.minor_to_major) != list(range(rank)):
        raise ValueError(f"the minor_to_major of {describe(shape)} must list each dimension once")


def require_nesting(nesting: int) -> None:
    if nesting > MAX_NESTING:
        raise ValueError(f"tuples are nested more than {MAX_NESTING} deep, which is the limit")


def describe(shape: ShapeProto) -> str:
    """`f32[2,3]` or `(s32[], pred[4])`. Shapes that differ only in layout give the same text."""
    if shape.element_type == data.TUPLE:
        return f"({', '.join(map(describe, shape.tuple_shapes))})"
    return f"{_type_name(shape)}[{','.join(map(str, shape.dimensions))}]"


def require_match(what: str, actual: ShapeProto, expected: ShapeProto) -> None:
    if describe(actual) != describe(expected):
        found, wanted = shortened(describe(actual), 200), shortened(describe(expected), 200)
        raise ValueError(f"{what} is {found}, where {wanted} is expected")


def leaves(shape: ShapeProto) -> Iterator[ShapeProto]:
    if shape.element_type == data.TUPLE:
        for inner in shape.tuple_shapes:
            yield from leaves(inner)
    else:
        yield shape


def byte_size(shape: ShapeProto) -> int:
    return sum(
        math.prod(leaf.dimensions) * ELEMENTS[leaf.element_type].dtype.itemsize
        for leaf in leaves(shape)
    )


def major_to_minor(shape: ShapeProto) -> list[int]:
    """The dimensions in the order of the data. Without a layout that is row-major."""
    return list(shape.layout.minor_to_major)[::-1] or list(range(len(shape.dimensions)))


def _type_name(shape: ShapeProto) -> str:
    value = data.PrimitiveType.DESCRIPTOR.values_by_number.get(shape.element_type)
    return value.name.lower() if value else f"type {shape.element_type}"
