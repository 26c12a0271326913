"""The part of a message that a path names."""

import base64
import json
import warnings
from typing import Any, NamedTuple

from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import Field, element_field, has_presence, is_map, is_repeated
from tfconfig_msgs._runtime.show import plain_value
from tfconfig_msgs._support.wording import json_number, quoted
from tfconfig_msgs.codec import DecodeError, FormatWarning, dumps
from tfconfig_msgs.codec._internal import segments_of
from tfconfig_msgs.pb.wrappers_pb2 import BytesValue


class Part(NamedTuple):
    """A whole message has no `field`. `value` is None where the message lacks it."""

    path: str
    field: Field | None
    value: Any
    is_container: bool = False  # A whole list or map.

    def as_json(self) -> object:
        """In protobuf's JSON mapping."""
        if not self.is_container:
            return _as_json(self.field, self.value)
        field = element_field(self.field)
        if is_map(self.field):
            return {key: _as_json(field, self.value[key]) for key in sorted(self.value)}
        return [_as_json(field, item) for item in self.value]


def raw(payload: bytes) -> Part:
    """A record that is no message."""
    return Part("bytes", BytesValue.DESCRIPTOR.fields_by_name["value"], payload)


def select(message: Message, path: str | None) -> Part:
    part = Part("", None, message)
    try:
        segments = segments_of(message, path) if path else []
    except DecodeError as error:
        raise ValueError(f"cannot show {quoted(path or '')}: {error}") from None
    for segment in segments:
        field, key, parent = segment.field, segment.key, part.value
        here = paths.child(part.path, field.name)
        is_absent = parent is None or (has_presence(field) and not parent.HasField(field.name))
        value: Any = None if is_absent else getattr(parent, field.name)
        if key is None:
            part = Part(here, field, value, is_repeated(field) and not is_absent)
        else:
            is_there = value and (
                key in value if is_map(field) else -len(value) <= key < len(value)
            )
            part = Part(
                paths.item(here, key), element_field(field), value[key] if is_there else None
            )
    return part


def _as_json(field: Field, value: Any) -> object:
    if value is None:
        return None
    if isinstance(value, Message):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FormatWarning)  # Reading has warned of unknown fields.
            return json.loads(dumps(value, "json"))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    is_wide = field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64)
    return str(value) if is_wide else json_number(plain_value(field, value))
