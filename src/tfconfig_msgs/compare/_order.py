"""The order of messages, as in Haskell."""

import math
from functools import cache
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._runtime.foreign import type_name
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import (
    Field,
    MessageType,
    element_field,
    is_map,
    is_optional,
    is_repeated,
)
from tfconfig_msgs._runtime.unknown import unknown_fields

_Key = tuple[object, ...]


@public("tfconfig_msgs.compare")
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
        return tuple((key, value_key(element_field(field), value[key])) for key in sorted(value))
    if is_repeated(field):
        return tuple(value_key(field, element) for element in value)
    if is_optional(field):
        return (value_key(field, value),) if message.HasField(field.name) else ()
    return value_key(field, value)


def _oneof_key(message: Message, oneof: Any) -> _Key:
    for position, field in enumerate(oneof.fields):
        if message.HasField(field.name):
            return position, value_key(field, getattr(message, field.name))
    return ()


def value_key(field: Field, value: Any) -> object:
    if field.message_type:
        return sort_key(value)
    if field.enum_type:
        is_unnamed = value not in field.enum_type.values_by_number
        return is_unnamed, value
    if isinstance(value, float):
        return (True, 0.0) if math.isnan(value) else (False, value)
    return value
