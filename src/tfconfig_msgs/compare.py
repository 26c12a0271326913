"""Order, one-line text and differences of messages of any type."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.foreign import adopted, is_ours, type_name
from tfconfig_msgs._runtime.reflect import (
    Field,
    MessageType,
    element_field,
    has_presence,
    is_map,
    is_optional,
    is_repeated,
)
from tfconfig_msgs._runtime.show import plain_value, show
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import serialized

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
        type_name(message),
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
        is_unnamed = value not in field.enum_type.values_by_number
        return is_unnamed, value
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
    are_messages = isinstance(old, Message) and isinstance(new, Message)
    if not are_messages or type_name(old) != type_name(new):
        names = " and ".join(type(message).__qualname__ for message in (old, new))
        raise TypeError(f"diff takes two messages of one type, not {names}")
    # Our schema is the newer one, so it names the fields that an older TensorFlow's does not.
    cls = type(new) if is_ours(type(new)) else type(old)
    return list(_message_changes("", adopted(old, cls), adopted(new, cls)))


def _message_changes(path: str, old: Any, new: Any) -> Iterator[Change]:
    """One of the messages may be None."""
    if old is None and not serialized(new):
        yield Change(path, None, type(new)())
    elif new is None and not serialized(old):
        yield Change(path, type(old)(), None)
    descriptor = new.DESCRIPTOR if old is None else old.DESCRIPTOR
    for field in descriptor.fields:
        here = paths.child(path, field.name)
        if is_repeated(field):
            before, after = _elements(old, field), _elements(new, field)
            for key in sorted({*before, *after}):
                values = before.get(key), after.get(key)
                yield from _value_changes(paths.item(here, key), element_field(field), *values)
        else:
            values = _value(old, field, new is not None), _value(new, field, old is not None)
            yield from _value_changes(here, field, *values)
    before, after = _unknown_by_number(old), _unknown_by_number(new)
    for number in sorted({*before, *after}):
        if before.get(number) != after.get(number):
            yield Change(paths.unknown(path, number), before.get(number), after.get(number))


def _elements(message: Any, field: Field) -> dict[Any, Any]:
    """A map's values by key, or a list's by index."""
    if message is None:
        return {}
    container = getattr(message, field.name)
    return dict(container if is_map(field) else enumerate(container))


def _value(message: Any, field: Field, with_default: bool) -> Any:
    """A singular field's value, or None where it is absent."""
    if message is None:
        return None
    value = getattr(message, field.name)
    if has_presence(field):
        return value if message.HasField(field.name) else None
    return value if value or with_default else None


def _value_changes(path: str, field: Field, old: Any, new: Any) -> Iterator[Change]:
    if old is None and new is None:
        return
    both = old is not None and new is not None
    if field.message_type:
        if not both or _bytes(old) != _bytes(new):
            yield from _message_changes(path, old, new)
    elif not both or _value_key(field, old) != _value_key(field, new):
        yield Change(path, _plain_or_none(field, old), _plain_or_none(field, new))


def _plain_or_none(field: Field, value: Any) -> Any:
    return None if value is None else plain_value(field, value)


def _bytes(message: Message) -> bytes:
    return serialized(message, deterministic=True)


def _unknown_by_number(message: Message | None) -> dict[int, tuple[int | bytes, ...]]:
    if message is None:
        return {}
    found: dict[int, list[int | bytes]] = {}
    for number, _, value in unknown_fields(message):
        found.setdefault(number, []).append(value)
    return {number: tuple(values) for number, values in found.items()}
