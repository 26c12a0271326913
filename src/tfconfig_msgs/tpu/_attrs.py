"""Turns Python values into attrs, refusing what TensorFlow would refuse."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any, TypeAlias

from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._runtime.versions import complete_bytes
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue, NameAttrList
from tfconfig_msgs.pb.op_def_pb2 import OpDef
from tfconfig_msgs.pb.tensor_shape_pb2 import TensorShapeProto
from tfconfig_msgs.pb.types_pb2 import DT_INVALID, DataType

DType: TypeAlias = DataType.ValueType
Text = str | bytes | Message
Shape = Sequence[int | None] | TensorShapeProto | None
Function = str | NameAttrList


def dtype_name(dtype: int) -> str:
    return name_or_number(DataType, dtype)


def attr_value(definition: OpDef.AttrDef, value: object) -> AttrValue:
    kind = definition.type.removeprefix("list(").removesuffix(")")
    field, convert = _KINDS[kind]
    is_list = kind != definition.type
    items: list[Any] = [convert(item) for item in (as_list(value) if is_list else [value])]
    if allowed := list(getattr(definition.allowed_values.list, field)):
        show: Any = dtype_name if kind == "type" else repr
        for item in items:
            if item not in allowed:
                problem = f"{show(item)} is not allowed; it takes {', '.join(map(show, allowed))}"
                raise TypeError(problem) if kind == "type" else ValueError(problem)
    if definition.has_minimum:
        require_minimum(definition, len(items) if is_list else items[0], is_length=is_list)
    if is_list:  # Passing the list makes it present even when it is empty.
        return AttrValue(list=AttrValue.ListValue(**{field: items}))
    return AttrValue(**{field: items[0]})


def require_minimum(definition: OpDef.AttrDef, number: int, is_length: bool) -> None:
    if number < definition.minimum:
        what = "its length must be" if is_length else "it must be"
        raise ValueError(f"{what} at least {definition.minimum}, not {number}")


def as_list(value: object) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise TypeError(f"expected a list, got {type(value).__name__}")
    return list(value)


def as_integer(value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"expected an int, got {type(value).__name__}")
    if not -(2**63) <= (number := int(value)) < 2**63:
        raise ValueError("the number does not fit in 64 bits")
    return number


def as_float(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise TypeError(f"expected a float, got {type(value).__name__}")
    return value


def as_bool(value: object) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"expected a bool, got {type(value).__name__}")
    return value


def as_bytes(value: object) -> bytes:
    if isinstance(value, Message):
        return complete_bytes(value)
    if not isinstance(value, str | bytes):
        raise TypeError(f"expected str, bytes or a message, got {type(value).__name__}")
    return value.encode() if isinstance(value, str) else value


def as_dtype(value: object) -> DType:
    if (
        type(value) is not int
        or value == DT_INVALID
        or value not in DataType.DESCRIPTOR.values_by_number
    ):
        raise TypeError(f"expected a dtype such as types_pb2.DT_FLOAT, got {value!r}")
    return DType(value)


def as_shape(value: object) -> TensorShapeProto:
    """None is an unknown rank, `()` a scalar, and a size of None or -1 an unknown size."""
    if value is None:
        return TensorShapeProto(unknown_rank=True)
    if isinstance(value, TensorShapeProto):
        return value
    sizes = [-1 if size is None else as_integer(size) for size in as_list(value)]
    if min(sizes, default=0) < -1:
        raise ValueError(f"{min(sizes)} is no size")
    return TensorShapeProto(dim=[TensorShapeProto.Dim(size=size) for size in sizes])


def _as_function(value: object) -> NameAttrList:
    if not isinstance(value, str | NameAttrList):
        raise TypeError(f"expected a function's name, got {type(value).__name__}")
    return NameAttrList(name=value) if isinstance(value, str) else value


# For each type of attr: its field of AttrValue, and the function that converts an argument.
_KINDS: dict[str, tuple[str, Any]] = {
    "bool": ("b", as_bool),
    "float": ("f", as_float),
    "func": ("func", _as_function),
    "int": ("i", as_integer),
    "shape": ("shape", as_shape),
    "string": ("s", as_bytes),
    "type": ("type", as_dtype),
}


@contextmanager
def argument_errors(op: str, argument: str) -> Iterator[None]:
    """Prefixes an error raised in the block, as in `Const, argument value: ...`."""
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{op}, argument {argument}: {error}") from None
