"""Reads the value of a field that is no message.

protobuf's `ParseDict` wraps enums, cuts fractions, skips what is not base64 and lets numbers
overflow, and differently in each release.
"""

import base64
import json
import math
import re
import reprlib
from array import array
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeGuard

from google.protobuf.descriptor import FieldDescriptor

from tfconfig_msgs._runtime.reflect import Field
from tfconfig_msgs._runtime.versions import is_closed_enum
from tfconfig_msgs.codec._hints import no_such_value

HALF_A_PAIR = "half of a pair of surrogates is no text"
_YAML_ADVICE = "YAML reads a bare OFF or ON as a bool, so put it in quotes"
_SURROGATE = re.compile("[\ud800-\udfff]")
_BASE64 = re.compile("[A-Za-z0-9+/_-]*")
_RANGES = {
    FieldDescriptor.CPPTYPE_ENUM: (-(2**31), 2**31 - 1),
    FieldDescriptor.CPPTYPE_INT32: (-(2**31), 2**31 - 1),
    FieldDescriptor.CPPTYPE_INT64: (-(2**63), 2**63 - 1),
    FieldDescriptor.CPPTYPE_UINT32: (0, 2**32 - 1),
    FieldDescriptor.CPPTYPE_UINT64: (0, 2**64 - 1),
}


class JsonNumber:
    """A bare number of JSON as it is written, since a float would round a 64-bit integer."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


def read_scalar(field: Field, value: object) -> Any:
    """The value for the field, or for one element of it. A `ValueError` says why there is none."""
    if field.enum_type:
        return _enum(field, value)
    if isinstance(value, str) and not is_text(value):
        raise ValueError(HALF_A_PAIR)
    try:
        return _READERS.get(field.type, _integer)(field, value)
    except ValueError as error:
        reason = "" if isinstance(value, bool | None) else f": {error}"
        raise ValueError(f"{field.name} does not take {spelt(value)}{reason}") from None


def read_key(field: Field, key: object) -> Any:
    """As `read_scalar`, for a map's key, which in JSON is always a string."""
    if field.type == field.TYPE_BOOL and key in ("true", "false"):
        return key == "true"
    return read_scalar(field, key)


def is_text(value: object) -> TypeGuard[str]:
    """Whether the value is a string without half a surrogate pair, on which upb fails badly."""
    return isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value))


def spelt(value: object) -> str:
    """A value's short text for an error. A bool or None is spelt as in JSON."""
    if isinstance(value, bool | None):
        return json.dumps(value)
    try:
        return reprlib.repr(value)
    except ValueError:  # Python refuses to print such an int.
        return "a number of thousands of digits"


def _enum(field: Field, value: object) -> int:
    enum = field.enum_type
    if is_text(value) and value in enum.values_by_name:
        return int(enum.values_by_name[value].number)
    with suppress(ValueError):
        number = _integer(field, value)
        if number in enum.values_by_number or not is_closed_enum(enum):
            return number
    problem = no_such_value(enum, value if isinstance(value, str) else spelt(value))
    if isinstance(value, bool) and {"ON", "OFF"} & set(enum.values_by_name):
        problem += f". {_YAML_ADVICE}"
    raise ValueError(problem)


def _integer(field: Field, value: Any) -> int:
    least, most = _RANGES[field.cpp_type]
    if type(value) is int and least <= value <= most:
        return value
    nearest = _nearest_double(value)
    if math.isnan(nearest) or " " in (_text_of(value) or ""):
        raise ValueError("it is no number")
    if abs(nearest) <= 2**64:  # `int` would spell out all of 1e999999999.
        number = _whole(value)
        if least <= number <= most:
            return number
    raise ValueError(f"it is out of range, {least} to {most}")


def _whole(value: Any) -> int:
    """The integer that a finite number or its text equals, with all of its digits."""
    text = _text_of(value)
    with suppress(ArithmeticError, TypeError):
        exact = value if text is None else Decimal(text)
        number = int(exact)
        if number == exact or not hasattr(exact, "__float__"):  # A type with only `__index__`.
            return number
    raise ValueError("it is no whole number")


def _real(field: Field, value: Any) -> float:
    number = _nearest_double(value)
    if field.type == field.TYPE_FLOAT:
        number = array("f", [number])[0]
    if math.isfinite(number):
        return number
    text = _text_of(value)
    was_finite = value not in (math.inf, -math.inf) if text is None else any(map(str.isdigit, text))
    if math.isinf(number) and was_finite:
        raise ValueError("it is too large")
    if text == "nan":
        raise ValueError('it is spelt "NaN"')
    if isinstance(value, JsonNumber):
        raise ValueError(f'JSON needs it in quotes, "{text}"')
    return number


def _nearest_double(value: Any) -> float:
    text = _text_of(value)
    # NumPy would turn its bools, complex numbers and times into floats too.
    if text is None and (isinstance(value, bool) or _numpy_kind(value) in ("b", "c", "m", "M")):
        raise ValueError("it is no number")
    try:
        return float(value if text is None else text)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        raise ValueError("it is no number") from None


def _text_of(number: object) -> str | None:
    if isinstance(number, JsonNumber):
        return number.text
    if isinstance(number, bytes | bytearray):
        return number.decode("ascii", "replace")
    return number if isinstance(number, str) else None


def _numpy_kind(value: object) -> object:
    return getattr(getattr(value, "dtype", None), "kind", None)


def _bool(field: Field, value: Any) -> bool:
    if isinstance(value, bool) or (_numpy_kind(value) == "b" and value.shape == ()):
        return bool(value)
    raise ValueError("expected true or false, without quotes")


def _string(field: Field, value: object) -> str:
    if isinstance(value, str):
        return value
    raise ValueError("expected a string")


def _bytes(field: Field, value: object) -> bytes:
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if not isinstance(value, str):
        raise ValueError("expected bytes, or a string of base64")
    # Base64 is often wrapped, and YAML folds its lines with spaces. Other spaces mean plain text.
    pieces = "".join(line.strip() for line in value.split("\n")).split(" ")
    digits = "".join(pieces).rstrip("=")
    is_split_in_a_group = any(len(piece) % 4 for piece in pieces[:-1])
    if is_split_in_a_group or len(digits) % 4 == 1 or not _BASE64.fullmatch(digits):
        raise ValueError("it is not base64")
    return base64.urlsafe_b64decode(digits + "=" * (-len(digits) % 4))


_READERS: dict[int, Callable[[Field, Any], object]] = {
    FieldDescriptor.TYPE_BOOL: _bool,
    FieldDescriptor.TYPE_BYTES: _bytes,
    FieldDescriptor.TYPE_DOUBLE: _real,
    FieldDescriptor.TYPE_FLOAT: _real,
    FieldDescriptor.TYPE_STRING: _string,
}
