"""Small tensors from nested lists, without NumPy."""

from collections.abc import Callable, Sequence
from typing import Any, Union

from tfconfig_msgs.pb import types_pb2 as types
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.tpu._attrs import (
    DType,
    as_bool,
    as_bytes,
    as_float,
    as_integer,
    as_shape,
    dtype_name,
)

Nested = Union[bool, int, float, str, bytes, Sequence["Nested"]]  # noqa: UP007

_MAX_RANK = 32
_STORAGE: dict[DType, tuple[str, Callable[[Any], object]]] = {
    types.DT_BOOL: ("bool_val", as_bool),
    types.DT_INT32: ("int_val", as_integer),
    types.DT_INT64: ("int64_val", as_integer),
    types.DT_UINT32: ("uint32_val", as_integer),
    types.DT_FLOAT: ("float_val", as_float),
    types.DT_DOUBLE: ("double_val", as_float),
    types.DT_STRING: ("string_val", as_bytes),
}


def tensor_proto(value: Nested, dtype: DType | None) -> TensorProto:
    shape, elements = _flattened(value)
    dtype = dtype or _infer_dtype(elements)
    if dtype not in _STORAGE:
        raise TypeError(f"a constant is one of {', '.join(map(dtype_name, _STORAGE))}")
    field, convert = _STORAGE[dtype]
    tensor = TensorProto(dtype=dtype, tensor_shape=as_shape(shape))
    getattr(tensor, field).extend([convert(element) for element in elements])
    return tensor


def _flattened(value: object) -> tuple[list[int], list[Any]]:
    shape: list[int] = []
    level: list[Any] = [value]
    while any(map(_is_list, level)):
        if not all(map(_is_list, level)) or len({len(row) for row in level}) > 1:
            raise ValueError("the lists are not all of one length")
        if len(shape) == _MAX_RANK:
            raise ValueError(f"the lists are nested more than {_MAX_RANK} deep, which is the limit")
        shape.append(len(level[0]))
        level = [element for row in level for element in row]
    return shape, level


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _infer_dtype(elements: list[Any]) -> DType:
    """The dtype that `tf.constant` would choose."""
    if not elements or any(isinstance(element, float) for element in elements):
        return types.DT_FLOAT
    if isinstance(elements[0], bool):
        return types.DT_BOOL
    if isinstance(elements[0], str | bytes):
        return types.DT_STRING
    fits_int32 = all(-(2**31) <= as_integer(element) < 2**31 for element in elements)
    return types.DT_INT32 if fits_int32 else types.DT_INT64
