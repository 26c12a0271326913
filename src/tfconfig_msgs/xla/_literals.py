"""Converts between NumPy arrays, or nested tuples of them, and XLA's literals."""

import math
from typing import Any, TypeAlias

import numpy as np
from google.protobuf.empty_pb2 import Empty
from numpy.typing import ArrayLike, NDArray

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._runtime.wire import delimited
from tfconfig_msgs.xla import _shapes
from tfconfig_msgs.xla._shapes import ELEMENTS, describe
from tfconfig_msgs.xla.pb.xla_data_pb2 import TUPLE, LiteralProto, ShapeProto

Value: TypeAlias = "NDArray[Any] | tuple[Value, ...]"
ValueLike: TypeAlias = "ArrayLike | tuple[ValueLike, ...]"

_ELEMENT_TYPES = {element.dtype: element_type for element_type, element in ELEMENTS.items()}
# On the wire these are little-endian arrays, so their bytes are copied with no Python floats.
_PACKED = {"f32s", "f64s", "c64s", "c128s"}
_CHUNK = 1 << 16
_MAX_BYTES = 2**31 - 2**10  # protobuf's limit for a message, less room for the shape.


@public("tfconfig_msgs.xla")
def to_literal(array: ValueLike) -> LiteralProto:
    """The row-major literal of an array or a scalar, or of nested tuples of them."""
    value = as_value(array)
    literal = LiteralProto()
    fill_literal(literal, value, shape_of(value))
    return literal


@public("tfconfig_msgs.xla")
def from_literal(literal: LiteralProto) -> Value:
    """A new array, or nested tuples of them. Data that does not fit its shape is a ValueError."""
    literal = adopted(literal, LiteralProto)
    _shapes.validate(literal.shape)
    shape = literal.shape
    if shape.element_type == TUPLE:
        data_field = "tuple_literals"
    else:
        data_field = ELEMENTS[shape.element_type].field
    for field, _ in literal.ListFields():
        if field.name not in ("shape", data_field):
            raise ValueError(
                f"a literal of {describe(shape)} has data in {field.name}, not {data_field}"
            )
    if shape.element_type != TUPLE:
        return _array(literal)
    parts = literal.tuple_literals
    _require_count(shape, len(parts), len(shape.tuple_shapes), "elements")
    for part, expected in zip(parts, shape.tuple_shapes, strict=True):
        _shapes.require_match("an element of the tuple", part.shape, expected)
    return tuple(map(from_literal, parts))


def as_value(value: ValueLike, nesting: int = 0) -> Value:
    if isinstance(value, tuple):
        _shapes.require_nesting(nesting + 1)
        return tuple(as_value(part, nesting + 1) for part in value)
    if np.ma.is_masked(value):
        raise ValueError("a literal has no mask; choose the missing values with `filled`")
    array = np.asarray(value)
    native = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
    if native not in _ELEMENT_TYPES:
        raise TypeError(f"XLA has no element type for {array.dtype}")
    if array.nbytes > _MAX_BYTES:
        raise ValueError("the array is larger than 2 GiB, which is protobuf's limit")
    return array.astype(native, copy=False)


def shape_of(value: Value) -> ShapeProto:
    if isinstance(value, tuple):
        return ShapeProto(element_type=TUPLE, tuple_shapes=map(shape_of, value))
    shape = ShapeProto(element_type=_ELEMENT_TYPES[value.dtype], dimensions=value.shape)
    shape.is_dynamic_dimension.extend([False] * value.ndim)
    shape.layout.SetInParent()
    shape.layout.minor_to_major.extend(reversed(range(value.ndim)))
    _shapes.validate(shape)
    return shape


def fill_literal(literal: LiteralProto, value: Value, shape: ShapeProto) -> None:
    """Writes a value of that shape in the shape's layout."""
    literal.shape.CopyFrom(shape)
    if isinstance(value, tuple):
        for part, inner in zip(value, shape.tuple_shapes, strict=True):
            fill_literal(literal.tuple_literals.add(), part, inner)
        return
    field = ELEMENTS[shape.element_type].field
    flat = value.transpose(_shapes.major_to_minor(shape)).ravel()
    if field in _PACKED:
        number = LiteralProto.DESCRIPTOR.fields_by_name[field].number
        literal.MergeFromString(delimited(number, flat.view(np.uint8).data))
    elif isinstance(getattr(literal, field), bytes):
        setattr(literal, field, flat.tobytes())
    else:
        for start in range(0, flat.size, _CHUNK):
            getattr(literal, field).extend(flat[start : start + _CHUNK].tolist())


def _array(literal: LiteralProto) -> NDArray[Any]:
    shape = literal.shape
    dtype, field = ELEMENTS[shape.element_type]
    stored, count = getattr(literal, field), math.prod(shape.dimensions)
    if isinstance(stored, bytes):
        _require_count(shape, len(stored), count * dtype.itemsize, "bytes")
        flat = np.frombuffer(stored, dtype)
    else:
        numbers_per_element = 2 if dtype.kind == "c" else 1  # Complex: real and imaginary.
        _require_count(shape, len(stored), count * numbers_per_element, "numbers")
        if field in _PACKED and count:
            flat = np.frombuffer(_packed_bytes(literal, field), dtype)
        else:
            flat = np.fromiter(stored, dtype, count)
    order = _shapes.major_to_minor(shape)
    in_layout = flat.reshape([shape.dimensions[axis] for axis in order])
    return in_layout.transpose([order.index(axis) for axis in range(len(order))]).copy()


def _packed_bytes(literal: LiteralProto, field: str) -> bytes:
    number = LiteralProto.DESCRIPTOR.fields_by_name[field].number
    # Parsed as Empty, every field is unknown, and so keeps its raw bytes.
    fields = unknown_fields(parsed(Empty, literal.SerializeToString()))
    return next(f.value for f in fields if f.number == number and isinstance(f.value, bytes))


def _require_count(shape: ShapeProto, found: int, expected: int, unit: str) -> None:
    if found != expected:
        raise ValueError(f"a literal of {describe(shape)} needs {expected} {unit}, but has {found}")
