"""`Example` and `SequenceExample` to and from dicts of lists."""

import math
import sys
from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from tfconfig_msgs._runtime.foreign import require_type
from tfconfig_msgs._runtime.protocols import AnyExample, AnySequenceExample
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.pb.example_pb2 import Example, SequenceExample

_Scalar = int | float | str | bytes | bytearray | memoryview
# Only the data knows a feature's kind. A union would need a cast at each use, and a dict of several
# kinds is one of `object` to mypy.
_Values = list[Any] | Any

# pandas gives the keys of a row's dict as `Hashable`.
_Row = Mapping[str, object] | Mapping[Hashable, object]

_INTS, _FLOATS, _BYTES = "int64_list", "float_list", "bytes_list"
_KIND_OF_TYPE = {int: _INTS, float: _FLOATS, bytes: _BYTES}
_LARGEST_FLOAT32 = 3.4028234e38


@public("tfconfig_msgs.features")
def from_example(example: AnyExample) -> dict[str, _Values]:
    """Each feature as a list, also one of a single value, and None for one with no kind."""
    return _as_dict(require_type(example, Example).features.feature)


@public("tfconfig_msgs.features")
def to_example(mapping: _Row) -> Example:
    """An Example of scalars, flat lists and arrays. Arrays are flattened, and `str` is UTF-8.

    A list with any float is of floats, which are rounded to float32. None and `[]` give a feature
    with no kind, which `parse_example` takes as missing. An empty array keeps its kind.
    """
    example = Example()
    _fill_features(example.features, mapping)
    return example


@public("tfconfig_msgs.features")
def from_sequence_example(
    example: AnySequenceExample,
) -> tuple[dict[str, _Values], dict[str, list[_Values]]]:
    """The context as `from_example` gives it, and each feature list with a list for each step."""
    message = require_type(example, SequenceExample)
    lists = message.feature_lists.feature_list
    steps = {key: list(map(_values_of, lists[key].feature)) for key in sorted(lists)}
    return _as_dict(message.context.feature), steps


@public("tfconfig_msgs.features")
def to_sequence_example(
    context: _Row, feature_lists: Mapping[str, Iterable[object]]
) -> SequenceExample:
    """As `to_example`. Each feature list has a value for each step, all of one kind."""
    example = SequenceExample()
    _fill_features(example.context, context)
    example.feature_lists.SetInParent()
    for key, steps in _items(feature_lists):
        try:
            _fill_steps(example.feature_lists.feature_list[_name(key)].feature, steps)
        except (TypeError, ValueError) as error:
            raise _at(f"feature list {key!r}", error) from None
    return example


def _as_dict(features: Any) -> dict[str, _Values]:
    return {key: _values_of(features[key]) for key in sorted(features)}


def _values_of(feature: Any) -> _Values:
    kind = feature.WhichOneof("kind")
    # A slice is a list, and is made faster than by iterating.
    return getattr(feature, kind).value[:] if kind else None


def _fill_features(features: Any, mapping: _Row) -> None:
    features.SetInParent()
    by_name = features.feature
    for key, given in _items(mapping):
        try:
            _fill(by_name[key if type(key) is str and key.isascii() else _name(key)], given)
        except (TypeError, ValueError) as error:
            raise _at(f"feature {key!r}", error) from None


def _fill_steps(features: Any, steps: object) -> None:
    if isinstance(steps, _Scalar | Mapping | set | frozenset) or not isinstance(steps, Iterable):
        raise TypeError(f"expected a list with a value for each step, got {type(steps).__name__}")
    for index, given in enumerate(steps):
        try:
            _fill(features.add(), given)
        except (TypeError, ValueError) as error:
            raise _at(f"step {index}", error) from None
    kinds = {feature.WhichOneof("kind") for feature in features} - {None}
    if len(kinds) > 1:
        raise TypeError(f"its steps mix {' and '.join(sorted(kinds))}, which no parser reads")


def _fill(feature: Any, given: Any) -> None:
    kind = _KIND_OF_TYPE.get(type(given))
    kind, values = (kind, [given]) if kind else _kind_and_values(given)
    if kind is None:
        return
    if kind == _FLOATS:
        values = _within_float32(values)
    target = getattr(feature, kind)
    if not values:
        target.SetInParent()
    try:
        target.value.extend(values)
    except (ValueError, OverflowError):
        raise ValueError("an integer does not fit in 64 bits with a sign") from None


def _kind_and_values(given: Any) -> tuple[str | None, Sequence[Any]]:
    if given is None:
        return None, []
    if isinstance(given, list | tuple | range):
        values, kind = given, None
    elif isinstance(given, _Scalar):
        values, kind = [given], None
    elif _is_numpy(given):
        values, kind = given.reshape(-1).tolist(), _kind_of_dtype(given.dtype)
    elif isinstance(given, Sequence):
        values, kind = list(given), None
    else:
        raise TypeError(
            f"expected a number, a string, a list or an array, got {type(given).__name__}"
        )
    types = set(map(type, values))
    if not types <= _KIND_OF_TYPE.keys():
        values = list(map(_plain, values))
        types = set(map(type, values))
    if bytes in types and len(types) > 1:
        raise TypeError("it mixes strings and numbers")
    if types:
        kind = _FLOATS if float in types else _KIND_OF_TYPE[types.pop()]
    return kind, values


def _plain(value: Any) -> int | float | bytes:
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if _is_numpy(value) and not value.shape:
        _kind_of_dtype(value.dtype)  # For its TypeError: a date's `item` can be an int.
        value = value.tolist()  # None for a masked value, whose `item` is 0.
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, float):
        return float(value)
    raise TypeError(
        f"a feature is a flat list of numbers or strings, not of {type(value).__name__}"
    )


def _is_numpy(value: object) -> bool:
    numpy = sys.modules.get("numpy")  # Whoever has an array has imported it.
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def _kind_of_dtype(dtype: Any) -> str:
    # By name, as the types of ml_dtypes have no letter of their own.
    if dtype.kind in "OSTU":
        return _BYTES
    if "float" in dtype.name:
        return _FLOATS
    if dtype.kind == "b" or "int" in dtype.name:
        return _INTS
    raise TypeError(f"a feature cannot hold {dtype}")


def _within_float32(values: Sequence[float]) -> Sequence[float]:
    """protobuf would store infinity for too large a number, in pure Python even before rounding."""
    try:
        if sum(map(abs, values)) <= _LARGEST_FLOAT32:
            return values
        rounded = array("f", values).tolist()
        if sum(map(math.isinf, rounded)) == sum(map(math.isinf, values)):
            return rounded
    except OverflowError:
        pass
    raise ValueError("a number is too large for float32")


def _items(mapping: Any) -> Iterable[tuple[Any, Any]]:
    if type(mapping) is not dict and not isinstance(mapping, Mapping):
        raise TypeError(f"expected a dict of features, got {type(mapping).__name__}")
    return mapping.items()


def _name(key: object) -> str:
    if not isinstance(key, str):
        raise TypeError(f"a name is a str, not {type(key).__name__}")
    return key.encode().decode()  # Refuses half a surrogate pair, on which upb fails badly.


def _at(place: str, error: Exception) -> Exception:
    return (TypeError if isinstance(error, TypeError) else ValueError)(f"{place}: {error}")
