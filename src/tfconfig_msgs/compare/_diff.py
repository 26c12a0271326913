"""The differences between two messages."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.foreign import adopted, is_ours, type_name
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import (
    Field,
    element_field,
    has_presence,
    is_map,
    is_repeated,
)
from tfconfig_msgs._runtime.show import plain_value
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import serialized
from tfconfig_msgs.compare._order import value_key

_M = TypeVar("_M", bound=Message)


@public("tfconfig_msgs.compare")
@dataclass(frozen=True)
class Change:
    """One difference. `old` or `new` is None where the field is absent.

    An enum is given by its name, a message that is merely present as an empty message, and an
    unknown field as a tuple of its raw values.
    """

    path: str
    old: object
    new: object


@public("tfconfig_msgs.compare")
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
    elif not both or value_key(field, old) != value_key(field, new):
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
