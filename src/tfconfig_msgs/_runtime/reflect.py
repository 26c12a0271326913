"""Questions about descriptors, answered alike on every protobuf release."""

from functools import cache
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

_M = TypeVar("_M", bound=Message)

# Each backend and release has descriptor classes of its own, with no common base.
MessageType = Any
Field = Any


def is_repeated(field: Field) -> bool:
    """True for lists and maps."""
    if hasattr(field, "is_repeated"):  # protobuf 7 has dropped `label`; 4 and 5 have only that.
        return bool(field.is_repeated)
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


def is_required(field: Field) -> bool:
    if hasattr(field, "is_required"):
        return bool(field.is_required)
    return bool(field.label == FieldDescriptor.LABEL_REQUIRED)


def is_optional(field: Field) -> bool:
    """True where being absent differs from holding the default."""
    return bool(field.has_presence) and not is_required(field)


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
