"""Order, one-line text and differences of messages of any type."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import (
    Field,
    MessageType,
    element_field,
    is_map,
    is_optional,
    is_repeated,
)
from tfconfig_msgs._runtime.show import plain_value, show
from tfconfig_msgs._runtime.unknown import unknown_fields

__all__ = ["Change", "diff", "show", "sort_key"]

_M = TypeVar("_M", bound=Message)
_Key = tuple[object, ...]


def sort_key(message: Message) -> tuple[object, ...]:
    """A hashable key that orders messages of one type as Haskell's `Ord` does.

    Fields count in the order of their declaration, then oneofs, then unknown fields. NaN, which
    Haskell leaves unordered, comes after every number and equals itself.
    """
    fields, oneofs = _ordered_members(message.DESCRIPTOR)
    return (
        message.DESCRIPTOR.full_name,
        *(_field_key(message, field) for field in fields),
        *(_oneof_key(message, oneof) for oneof in oneofs),
        tuple(unknown_fields(message)),
    )


@cache
def _ordered_members(message: MessageType) -> tuple[list[Field], list[Any]]:
    # protoc wraps each proto3 `optional` field in a oneof named after it.
    oneofs = [o for o in message.oneofs if [f"_{f.name}" for f in o.fields] != [o.name]]
    cases = {field.name for oneof in oneofs for field in oneof.fields}
    return [field for field in message.fields if field.name not in cases], oneofs


def _field_key(message: Message, field: Field) -> object:
    value = getattr(message, field.name)
    if is_map(field):
        return tuple((key, _value_key(element_field(field), value[key])) for key in sorted(value))
    if is_repeated(field):
        return tuple(_value_key(field, element) for element in value)
    if is_optional(field):
        return (_value_key(field, value),) if message.HasField(field.name) else ()
    return _value_key(field, value)


def _oneof_key(message: Message, oneof: Any) -> _Key:
    for position, field in enumerate(oneof.fields):
        if message.HasField(field.name):
            return position, _value_key(field, getattr(message, field.name))
    return ()


def _value_key(field: Field, value: Any) -> object:
    if field.message_type:
        return sort_key(value)
    if field.enum_type:
        return value not in field.enum_type.values_by_number, value
    if isinstance(value, float):
        return (True, 0.0) if math.isnan(value) else (False, value)
    return value


@dataclass(frozen=True)
class Change:
    """One difference. `old` or `new` is None where the field is absent.

    An enum is given by its name, a message that is merely present as an empty message, and an
    unknown field as a tuple of its raw values.
    """

    path: str
    old: object
    new: object


def diff(old: _M, new: _M) -> list[Change]:
    """The fields in which two messages of one type differ, in the order of their declaration."""
    if not isinstance(old, Message) or type(old) is not type(new):
        names = " and ".join(f"{type(m).__module__}.{type(m).__qualname__}" for m in (old, new))
        raise TypeError(f"diff takes two messages of one class, not {names}")
    return list(_message_changes("", old, new))


def _message_changes(path: str, old: Any, new: Any) -> Iterator[Change]:
    """One of the messages may be None."""
    if old is None or new is None:
        present = new if old is None else old
        if not present.ByteSize():
            empty = type(present)()
            yield Change(path, *(None if side is None else empty for side in (old, new)))
    else:
        present = old
    for field in present.DESCRIPTOR.fields:
        before, after = _held(old, field, new), _held(new, field, old)
        here = paths.child(path, field.name)
        if not is_repeated(field):
            yield from _value_changes(here, field, before, after)
            continue
        before, after = (dict(v if is_map(field) else enumerate(v)) for v in (before, after))
        for key in sorted({*before, *after}):
            values = before.get(key), after.get(key)
            yield from _value_changes(paths.item(here, key), element_field(field), *values)
    before, after = _unknown_by_number(old), _unknown_by_number(new)
    for number in sorted({*before, *after}):
        if before.get(number) != after.get(number):
            yield Change(paths.unknown(path, number), before.get(number), after.get(number))


def _held(message: Any, field: Field, other: Any) -> Any:
    """The field's value, or None where there is none to compare with `other`."""
    if message is None:
        return () if is_repeated(field) else None
    value = getattr(message, field.name)
    if field.has_presence:
        return value if message.HasField(field.name) else None
    return None if other is None and not is_repeated(field) and not value else value


def _value_changes(path: str, field: Field, old: Any, new: Any) -> Iterator[Change]:
    if old is None and new is None:
        return
    if field.message_type:
        if old is None or new is None or _bytes(old) != _bytes(new):
            yield from _message_changes(path, old, new)
    elif old is None or new is None or _value_key(field, old) != _value_key(field, new):
        yield Change(path, *(None if v is None else plain_value(field, v) for v in (old, new)))


def _bytes(message: Message) -> bytes:
    return message.SerializePartialToString(deterministic=True)


def _unknown_by_number(message: Message | None) -> dict[int, tuple[int | bytes, ...]]:
    found: dict[int, list[int | bytes]] = {}
    for number, _, value in () if message is None else unknown_fields(message):
        found.setdefault(number, []).append(value)
    return {number: tuple(values) for number, values in found.items()}
