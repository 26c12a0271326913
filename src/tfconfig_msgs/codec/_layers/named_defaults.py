"""Finds the fields that an input sets to `false`, 0, `[]` or `null`, which its message forgets."""

from collections.abc import Iterator
from typing import Any

from tfconfig_msgs._runtime.reflect import Field, is_map, is_repeated
from tfconfig_msgs._runtime.versions import class_of
from tfconfig_msgs.codec._reading import Decoded


def named_defaults(decoded: Decoded[Any]) -> list[str]:
    """Their paths. The input is laid over a message that has all set, to see what it clears."""
    full = type(decoded.message)()
    _fill(full, decoded.message)
    return list(_cleared(full, decoded.laid_over(full), ""))


def _fill(full: Any, message: Any) -> None:
    full.SetInParent()
    given = {field.name for field, _ in message.ListFields()}
    for field in message.DESCRIPTOR.fields:
        if is_map(field) or field.containing_oneof:
            continue
        own = getattr(full, field.name)
        if is_repeated(field):
            own.append(
                class_of(field.message_type)() if field.message_type else _not_default(field)
            )
        elif not field.message_type:
            setattr(full, field.name, _not_default(field))
        elif field.name in given:
            _fill(own, getattr(message, field.name))
        else:
            own.SetInParent()


def _not_default(field: Field) -> object:
    return {field.TYPE_STRING: "x", field.TYPE_BYTES: b"x"}.get(field.type, 1)


def _cleared(before: Any, after: Any, prefix: str) -> Iterator[str]:
    left = {field.name: value for field, value in after.ListFields()}
    for field, value in before.ListFields():
        if field.name not in left:
            yield prefix + field.name
        elif field.message_type and not is_repeated(field):
            yield from _cleared(value, left[field.name], f"{prefix}{field.name}.")
