"""The forms that protobuf's own types have in JSON, such as `"1.5s"` for a Duration."""

import re
from collections.abc import Mapping
from typing import Any

from tfconfig_msgs._runtime.reflect import Field, MessageType
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._any import ANY
from tfconfig_msgs.codec._json.scalars import is_text, spelt

_VALUE = "google.protobuf.Value"
_NULL = "google.protobuf.NullValue"
_ONLY_FIELD = {"google.protobuf.Struct": "fields", "google.protobuf.ListValue": "values"}
_KINDS = {
    type(None): "null_value",
    bool: "bool_value",
    str: "string_value",
    dict: "struct_value",
    list: "list_value",
}
# protobuf would round a tenth decimal away, and misread an exponent or an offset of +99:99.
_STRINGS = {
    "google.protobuf.Duration": (r"[+-]?\d+(\.\d{0,9}0*)?s", "1.5s"),
    "google.protobuf.Timestamp": (
        r"[\d-]+T[\d:]+(\.\d{0,9})?(Z|[+-]([01]?\d|2[0-3]):[0-5]?\d)",
        "1972-01-01T10:00:20.021Z",
    ),
    "google.protobuf.FieldMask": (r"(?s).*", "a.fooBar,b"),
}
_SECONDS = {
    "google.protobuf.Duration": range(-315_576_000_000, 315_576_000_001),
    "google.protobuf.Timestamp": range(-62_135_596_800, 253_402_300_800),  # The years 1 to 9999.
}


def is_wrapper(owner: MessageType) -> bool:
    """True for `Int64Value` and the like, which are written as the scalar that they hold."""
    return bool(owner.file.name == "google/protobuf/wrappers.proto")


def is_string(owner: MessageType) -> bool:
    return owner.full_name in _STRINGS


def has_own_form(owner: MessageType) -> bool:
    return is_wrapper(owner) or is_string(owner) or owner.full_name in (ANY, _VALUE, *_ONLY_FIELD)


def holds_null(field: Field) -> bool:
    """True where JSON's `null` is a value, and does not clear."""
    kind = field.message_type or field.enum_type
    return kind is not None and kind.full_name in (_VALUE, _NULL)


def as_fields(owner: MessageType, data: object) -> Mapping[str, object]:
    """A Struct, a ListValue or a Value, by its fields like any other message."""
    if owner.full_name == _VALUE:
        return {_KINDS.get(type(data), "number_value"): data}
    if data is None:
        raise ValueError(f"a {owner.name} cannot be null")
    return {_ONLY_FIELD[owner.full_name]: data}


def read_string(message: Any, data: object) -> None:
    owner = message.DESCRIPTOR
    pattern, example = _STRINGS[owner.full_name]
    if not is_text(data) or not re.fullmatch(pattern, data):
        raise ValueError(f'a {owner.name} is written like "{example}", not {quoted(spelt(data))}')
    message.FromJsonString(data)
    if owner.full_name in _SECONDS and message.seconds not in _SECONDS[owner.full_name]:
        raise ValueError(f"{quoted(data)} is out of range for a {owner.name}")
