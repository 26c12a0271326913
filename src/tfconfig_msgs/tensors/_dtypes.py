"""Each `DataType` that has an array form: its NumPy type, and its typed field."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._support.extras import require
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.pb.types_pb2 import DataType

# The quantized types come last, so that an array of plain integers gets the plain type.
_TYPES = {
    "DT_FLOAT": ("float32", "float_val"),
    "DT_DOUBLE": ("float64", "double_val"),
    "DT_HALF": ("float16", "half_val"),
    "DT_COMPLEX64": ("complex64", "scomplex_val"),
    "DT_COMPLEX128": ("complex128", "dcomplex_val"),
    "DT_BOOL": ("bool", "bool_val"),
    "DT_STRING": ("object", "string_val"),
    "DT_INT64": ("int64", "int64_val"),
    "DT_UINT64": ("uint64", "uint64_val"),
    "DT_UINT32": ("uint32", "uint32_val"),
    "DT_INT32": ("int32", "int_val"),
    "DT_INT16": ("int16", "int_val"),
    "DT_UINT16": ("uint16", "int_val"),
    "DT_INT8": ("int8", "int_val"),
    "DT_UINT8": ("uint8", "int_val"),
    "DT_INT4": ("ml_dtypes.int4", "int_val"),
    "DT_UINT4": ("ml_dtypes.uint4", "int_val"),
    "DT_INT2": ("ml_dtypes.int2", "int_val"),
    "DT_UINT2": ("ml_dtypes.uint2", "int_val"),
    "DT_BFLOAT16": ("ml_dtypes.bfloat16", "half_val"),
    "DT_FLOAT8_E5M2": ("ml_dtypes.float8_e5m2", "float8_val"),
    "DT_FLOAT8_E4M3FN": ("ml_dtypes.float8_e4m3fn", "float8_val"),
    "DT_FLOAT8_E4M3FNUZ": ("ml_dtypes.float8_e4m3fnuz", "float8_val"),
    "DT_FLOAT8_E4M3B11FNUZ": ("ml_dtypes.float8_e4m3b11fnuz", "float8_val"),
    "DT_FLOAT8_E5M2FNUZ": ("ml_dtypes.float8_e5m2fnuz", "float8_val"),
    "DT_FLOAT4_E2M1FN": ("ml_dtypes.float4_e2m1fn", "float8_val"),
    "DT_QINT32": ("int32", "int_val"),
    "DT_QINT16": ("int16", "int_val"),
    "DT_QUINT16": ("uint16", "int_val"),
    "DT_QINT8": ("int8", "int_val"),
    "DT_QUINT8": ("uint8", "int_val"),
}
# Each of these still takes a byte.
_FEW_BITS = {"DT_INT4": 4, "DT_UINT4": 4, "DT_FLOAT4_E2M1FN": 4, "DT_INT2": 2, "DT_UINT2": 2}


@dataclass(frozen=True, slots=True)
class Element:
    name: str
    dtype: np.dtype[Any]
    field: str
    bits: int
    plain_size: int  # Any bytes of this length are a value, as they are. -1 where not all are.


@cache
def element_of(data_type: int) -> Element:
    name = name_or_number(DataType, data_type)
    if name not in _TYPES:
        raise DecodeError(f"a tensor of dtype {name} has no array form")
    spelling, field = _TYPES[name]
    module, _, member = spelling.rpartition(".")
    if module:
        require("data", module)
        if not hasattr(import_module(module), member):
            raise DecodeError(f"{name} needs a newer ml_dtypes: 0.5 has all types")
    dtype = np.dtype(getattr(import_module(module), member) if module else member)
    plain_size = -1 if name in ("DT_STRING", "DT_BOOL", *_FEW_BITS) else dtype.itemsize
    return Element(name, dtype, field, _FEW_BITS.get(name, 8 * dtype.itemsize), plain_size)


def data_type_of(dtype: np.dtype[Any]) -> "DataType.ValueType":
    for name, (spelling, _) in _TYPES.items():
        if spelling.removeprefix("ml_dtypes.") == dtype.name:
            return DataType.Value(name)
    raise TypeError(f"TensorFlow has no dtype for an array of {dtype}")
