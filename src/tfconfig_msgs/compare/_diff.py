"""The differences between two messages."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, count
from operator import ne
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.foreign import adopted, is_ours, type_name
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import (
    Field,
    copy_of,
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
    unknown field as a tuple of its raw values. A node that is added or removed is given whole, and
    a new order of nodes as the tuples of their names.
    """

    path: str
    old: object
    new: object


@public("tfconfig_msgs.compare")
def diff(old: _M, new: _M) -> list[Change]:
    """The fields in which two messages of one type differ, in the order of their declaration.

    The nodes of a graph or a function are matched by name, where their names are unique.
    """
    return list(changes(old, new))


class ChangedList(NamedTuple):
    """Stands for many changes in a list of scalars, as the `new` of one change."""

    old_length: int
    new_length: int
    changed: int
    first: int


def changes(old: _M, new: _M, most_listed: int | None = None) -> Iterator[Change]:
    """With more than `most_listed` changes, a list of scalars gives one `ChangedList`."""
    are_messages = isinstance(old, Message) and isinstance(new, Message)
    if not are_messages or type_name(old) != type_name(new):
        names = " and ".join(type(message).__qualname__ for message in (old, new))
        raise TypeError(f"diff takes two messages of one type, not {names}")
    # Our schema is the newer one, so it names the fields that an older TensorFlow's does not.
    cls = type(new) if is_ours(type(new)) else type(old)
    return _message_changes("", adopted(old, cls), adopted(new, cls), most_listed)


def _message_changes(path: str, old: Any, new: Any, most: int | None) -> Iterator[Change]:
    """One of the messages may be None."""
    if old is None and not serialized(new):
        yield Change(path, None, type(new)())
    elif new is None and not serialized(old):
        yield Change(path, type(old)(), None)
    descriptor = new.DESCRIPTOR if old is None else old.DESCRIPTOR
    for field in descriptor.fields:
        here = paths.child(path, field.name)
        if is_repeated(field):
            old_list, new_list = (getattr(one, field.name, ()) for one in (old, new))
            yield from _list_changes(here, field, old_list, new_list, most)
        else:
            values = _value(old, field, new is not None), _value(new, field, old is not None)
            yield from _value_changes(here, field, *values, most)
    before, after = _unknown_by_number(old), _unknown_by_number(new)
    for number in sorted({*before, *after}):
        if before.get(number) != after.get(number):
            yield Change(paths.unknown(path, number), before.get(number), after.get(number))


def _list_changes(
    path: str, field: Field, old: Any, new: Any, most: int | None
) -> Iterator[Change]:
    """A map's values are matched by key, nodes by name, and all else by index."""
    if field.message_type is None:
        yield from _scalar_changes(path, field, old, new, most)
    elif field.message_type.name == "NodeDef" and _are_unique(old) and _are_unique(new):
        yield from _node_changes(path, field, old, new, most)
    else:
        before, after = (dict(one if is_map(field) else enumerate(one)) for one in (old, new))
        for key in sorted({*before, *after}):
            values = before.get(key), after.get(key)
            yield from _value_changes(paths.item(path, key), element_field(field), *values, most)


def _scalar_changes(
    path: str, field: Field, old: Any, new: Any, most: int | None
) -> Iterator[Change]:
    """A tensor can have millions of numbers, so only those that differ are looked at one by one."""
    unequal = compress(count(), map(ne, old, new))
    # NaN is unequal to itself, but no change.
    positions = array("q", (n for n in unequal if old[n] == old[n] or new[n] == new[n]))
    positions.extend(range(*sorted([len(old), len(new)])))
    if most is not None and len(positions) > most:
        yield Change(path, None, ChangedList(len(old), len(new), len(positions), positions[0]))
        return
    for n in positions:
        values = (plain_value(field, one[n]) if n < len(one) else None for one in (old, new))
        yield Change(paths.item(path, n), *values)


def _are_unique(nodes: Any) -> bool:
    return len({node.name for node in nodes}) == len(nodes)


def _node_changes(
    path: str, field: Field, old: Any, new: Any, most: int | None
) -> Iterator[Change]:
    """A path has the node's index in the new message, or in the old one if the node is gone."""
    before, after = ({node.name: n for n, node in enumerate(nodes)} for nodes in (old, new))
    old_order = tuple(name for name in before if name in after)
    new_order = tuple(name for name in after if name in before)
    if old_order != new_order:
        yield Change(path, old_order, new_order)
    for name, index in before.items():
        if name not in after:
            yield Change(paths.item(path, index), copy_of(old[index]), None)
    for name, index in after.items():
        here = paths.item(path, index)
        if name in before:
            yield from _value_changes(here, field, old[before[name]], new[index], most)
        else:
            yield Change(here, None, copy_of(new[index]))


def _value(message: Any, field: Field, with_default: bool) -> Any:
    """A singular field's value, or None where it is absent."""
    if message is None:
        return None
    value = getattr(message, field.name)
    if has_presence(field):
        return value if message.HasField(field.name) else None
    return value if value or with_default else None


def _value_changes(
    path: str, field: Field, old: Any, new: Any, most: int | None
) -> Iterator[Change]:
    if old is None and new is None:
        return
    both = old is not None and new is not None
    if field.message_type:
        if not both or _bytes(old) != _bytes(new):
            yield from _message_changes(path, old, new, most)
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
