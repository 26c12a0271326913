"""Questions about descriptors, answered alike on every protobuf release."""

from functools import cache
from typing import Any, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import has_presence as has_presence
from tfconfig_msgs._runtime.versions import is_repeated as is_repeated
from tfconfig_msgs._runtime.versions import is_required

_M = TypeVar("_M", bound=Message)

# Each backend and release has descriptor classes of its own, with no common base.
MessageType = Any
Field = Any


def is_optional(field: Field) -> bool:
    """True where being absent differs from holding the default."""
    return has_presence(field) and not is_required(field)


@cache
def is_map(field: Field) -> bool:
    return field.message_type is not None and bool(field.message_type.GetOptions().map_entry)


def element_field(field: Field) -> Field:
    """The field that describes one element: a map's `value`, or else the field itself."""
    return field.message_type.fields_by_name["value"] if is_map(field) else field


def enum_name(field: Field, number: int) -> str | None:
    """The name of an enum field's value, if it has one. Of several, the first declared."""
    names = (value.name for value in field.enum_type.values if value.number == number)
    return next(names, None)


def name_or_number(enum: Any, number: int) -> str:
    """`DT_FLOAT` for (DataType, 1), or the number for a value that a later release has added."""
    value = enum.DESCRIPTOR.values_by_number.get(number)
    return str(value.name if value else number)


def short_name(definition: MessageType) -> str:
    """A message's or an enum's name without its package, such as `GPUOptions.Experimental`."""
    return str(definition.full_name).removeprefix(f"{definition.file.package}.")


def copy_of(message: _M) -> _M:
    copy = type(message)()
    copy.CopyFrom(message)
    return copy
