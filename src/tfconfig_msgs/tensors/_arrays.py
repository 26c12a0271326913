"""Reads what TensorFlow's C++ reads, but for what it would lose data on."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError as ProtobufError
from numpy.typing import NDArray

from tfconfig_msgs._io import DecodeError, is_too_large
from tfconfig_msgs._runtime.foreign import require_type
from tfconfig_msgs._runtime.protocols import AnyTensorProto
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.wire import read_varint
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.pb.types_pb2 import DT_STRING
from tfconfig_msgs.tensors._dtypes import Element, data_type_of, element_of

_MOST_DIMENSIONS = 64  # NumPy's limit.
_FIELD_TYPES = {
    "float_val": "f4",
    "scomplex_val": "f4",
    "double_val": "f8",
    "dcomplex_val": "f8",
    "bool_val": "?",
    "half_val": "i4",
    "int_val": "i4",
    "int64_val": "i8",
    "uint32_val": "u4",
    "uint64_val": "u8",
}


@public("tfconfig_msgs.tensors")
def to_numpy(tensor: AnyTensorProto, *, max_bytes: int = 2**31) -> NDArray[Any]:
    """A new, writable array. Quantized types are plain integers, and strings objects of `bytes`.

    Raises `DecodeError` for what TensorFlow refuses or would lose data on, and for an array of
    more than `max_bytes`, which a few bytes can claim.
    """
    message = tensor if type(tensor) is TensorProto else require_type(tensor, TensorProto)
    element = element_of(message.dtype)
    content = message.tensor_content
    # An event file has millions of scalars, and the shape's size costs less than its `dim`.
    if len(content) == element.plain_size <= max_bytes and not message.tensor_shape.ByteSize():
        return np.ndarray((), element.dtype, bytearray(content))
    shape = _shape(message.tensor_shape.dim)
    count = math.prod(shape)
    size = count * element.dtype.itemsize
    if size > max_bytes:
        amount = f"{size:,} bytes" if count < 2**64 else "too many bytes"
        raise DecodeError(f"a tensor of shape {shape} takes {amount}; max_bytes is {max_bytes:,}")
    if content:
        flat = _from_content(content, element, count)
    else:
        flat = _filled(typed_values(message, element), count, shape)
    try:
        return flat.reshape(shape)
    except ValueError as error:
        raise DecodeError(f"NumPy cannot hold the shape {shape}: {error}") from None


@public("tfconfig_msgs.tensors")
def from_numpy(array: NDArray[Any] | np.generic) -> TensorProto:
    """A tensor of the array's dtype and shape. Text becomes UTF-8.

    A list is a `TypeError`, as its dtype would be a guess.
    """
    if not isinstance(array, np.ndarray | np.generic):
        kind = type(array).__name__
        raise TypeError(f"expected an array, got {kind}; make one with np.asarray(values, dtype)")
    if getattr(array, "mask", np.False_).any():
        raise ValueError("a tensor has no mask; choose the missing values with `filled`")
    tensor = TensorProto()
    tensor.tensor_shape.SetInParent()
    for size in array.shape:
        tensor.tensor_shape.dim.add(size=size)
    if array.dtype.kind in "OSTU":
        # A scalar as it is, since an array would drop the NULs at its end.
        items = [array] if isinstance(array, bytes | str) else np.asarray(array).ravel().tolist()
        strings = list(map(_as_bytes, items))
        _require_fit(sum(map(len, strings)) + 2 * len(strings))
        tensor.dtype = DT_STRING
        tensor.string_val.extend(strings)
        return tensor
    tensor.dtype = data_type_of(array.dtype)
    _require_fit(array.nbytes)
    values = np.asarray(array)
    if values.dtype.byteorder == ">":
        values = values.astype(values.dtype.newbyteorder("<"))
    tensor.tensor_content = values.tobytes()
    return tensor


def _shape(dimensions: Any) -> list[int]:
    if len(dimensions) > _MOST_DIMENSIONS:
        raise DecodeError(f"the tensor has {len(dimensions)} dimensions, more than NumPy allows")
    shape = [dimension.size for dimension in dimensions]
    if min(shape, default=0) < 0:
        raise DecodeError(f"the shape {shape} is not fully known, so the tensor has no array")
    return shape


def _from_content(content: bytes, element: Element, count: int) -> NDArray[Any]:
    dtype = element.dtype
    if element.field == "string_val":
        return _objects(_strings_in(content, count))
    if len(content) != count * dtype.itemsize:
        raise DecodeError(
            f"tensor_content has {len(content):,} bytes, but {count:,} of {element.name} take "
            f"{count * dtype.itemsize:,}"
        )
    return viewed_as(np.frombuffer(content, np.uint8).copy(), element)


def viewed_as(data: NDArray[np.uint8], element: Element) -> NDArray[Any]:
    """The numbers that a flat array of bytes holds, in that array's own memory."""
    if element.bits < 8:  # The unused bits vary.
        data &= 2**element.bits - 1
    elif element.field == "bool_val" and data.max(initial=0) > 1:
        raise DecodeError("the tensor has a bool that is neither 0 nor 1")
    return data.view(element.dtype)


def _strings_in(content: bytes, count: int) -> list[bytes]:
    """All the lengths come first, and then all the bytes."""
    sizes, position = [], 0
    try:
        for _ in range(count):
            size, position = read_varint(content, position)
            sizes.append(size)
    except ProtobufError:
        position = -1
    if position < 0 or position + sum(sizes) != len(content):
        raise DecodeError(f"tensor_content is not the lengths and the bytes of {count:,} strings")
    return [content[start:end] for start, end in pairwise(accumulate(sizes, initial=position))]


def typed_values(message: Any, element: Element) -> NDArray[Any]:
    for field, _ in message.ListFields():
        if field.name != element.field and field.name.endswith("_val"):
            raise DecodeError(
                f"a tensor of {element.name} has its values in {element.field}, not {field.name}"
            )
    if element.field == "string_val":
        return _objects(message.string_val[:])
    if element.field == "float8_val":
        # An older TensorFlow's class lacks the field.
        numbers = np.frombuffer(getattr(message, "float8_val", b""), np.uint8)
    else:
        numbers = np.array(getattr(message, element.field), _FIELD_TYPES[element.field])
    if numbers.dtype == element.dtype:
        return numbers
    if element.dtype.kind == "c":
        if numbers.size % 2:
            raise DecodeError(f"{element.field} ends with half of a complex number")
        return numbers.view(element.dtype)
    return _from_bits(numbers, element)


def _from_bits(numbers: NDArray[Any], element: Element) -> NDArray[Any]:
    """Narrow types come as wider numbers. Writers give their bits with or without a sign."""
    least, most = -(2 ** (element.bits - 1)), 2**element.bits - 1
    for extreme in (int(numbers.min()), int(numbers.max())) if numbers.size else ():
        if not least <= extreme <= most:
            raise DecodeError(f"{element.field} has {extreme}, which {element.name} cannot hold")
    bits: NDArray[Any] = (numbers & most).astype(f"u{element.dtype.itemsize}")
    return bits.view(element.dtype)


def _filled(values: NDArray[Any], count: int, shape: list[int]) -> NDArray[Any]:
    """Too few values are a short form: the last one repeats, and with none all are zero."""
    if values.size == count:
        return values
    if values.size > count:
        raise DecodeError(f"the tensor has {values.size:,} values, too many for the shape {shape}")
    flat = np.zeros(count, values.dtype)
    flat[: values.size] = values
    if values.size:
        flat[values.size :] = values[-1:]
    elif values.dtype.hasobject:
        flat[:] = b""
    return flat


def _objects(strings: list[bytes]) -> NDArray[Any]:
    return np.array(strings, object)


def _as_bytes(item: object) -> bytes:
    if isinstance(item, bytes | str):
        return item.encode() if isinstance(item, str) else bytes(item)
    raise TypeError(f"an array of objects can hold bytes and str, not {type(item).__name__}")


def _require_fit(size: int) -> None:
    if is_too_large(size):
        raise ValueError(f"the array takes {size:,} bytes, but a message must stay under 2 GiB")
