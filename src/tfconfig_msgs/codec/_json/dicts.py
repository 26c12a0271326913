"""Messages as dicts, which is also what JSON is read through."""

import json
import math
import re
import reprlib
from array import array
from collections.abc import Mapping
from typing import Any, TypeGuard

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import (
    Field,
    MessageType,
    element_field,
    is_map,
    is_repeated,
    short_name,
)
from tfconfig_msgs._runtime.show import plain_value
from tfconfig_msgs._runtime.versions import class_of, json_depth_options
from tfconfig_msgs._support.wording import printable, quoted, shortened
from tfconfig_msgs.codec._any import ANY, packed_type, pool_for
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError
from tfconfig_msgs.codec._hints import no_such_field, no_such_value

_YAML_ADVICE = "YAML reads a bare OFF or ON as a bool, so put it in quotes"
_REFUSALS = json_format.ParseError, ValueError, TypeError, OverflowError
_HALF_A_PAIR = "half of a pair of surrogates is no text"
_SURROGATE = re.compile("[\ud800-\udfff]")
_NATIVE_TYPES = {
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_BYTES: bytes,
}
_INTEGERS = (
    FieldDescriptor.CPPTYPE_INT32,
    FieldDescriptor.CPPTYPE_INT64,
    FieldDescriptor.CPPTYPE_UINT32,
    FieldDescriptor.CPPTYPE_UINT64,
)


def as_dict(message: Message) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for field, value in message.ListFields():
        element = element_field(field)
        if is_map(field):
            result[field.name] = {key: _as_plain(element, value[key]) for key in sorted(value)}
        elif is_repeated(field):
            result[field.name] = [_as_plain(element, item) for item in value]
        else:
            result[field.name] = _as_plain(element, value)
    return result


def _as_plain(field: Field, value: Any) -> Any:
    return as_dict(value) if field.message_type else plain_value(field, value)


def lay_dict(message: Message, data: object, is_json: bool = False) -> None:
    """Lays `data` over the message. Errors give the path of the field."""
    _Filler(message.DESCRIPTOR, is_json).fill(message, data, "", depth=0)


class _Filler:
    """protobuf's `ParseDict` merges, knows no None in a map, and reads `false` as an enum's 0."""

    def __init__(self, root: MessageType, is_json: bool) -> None:
        self._root = root
        self._is_json = is_json

    def fill(self, message: Message, data: object, path: str, depth: int) -> None:
        owner = message.DESCRIPTOR
        if depth > MAX_DEPTH:
            raise DecodeError(TOO_DEEP)
        message.SetInParent()
        if self._is_json and owner.file.package == "google.protobuf":
            self._fill_well_known(message, data, path, depth)
            return
        if not isinstance(data, Mapping):
            form = "in JSON is an object, `{...}`" if self._is_json else "is a dict"
            raise _error(path, f"a {short_name(owner)} {form}, not {_shown(data)}")
        given: dict[str, str] = {}  # By the field, or by the oneof that has room for one.
        for key, value in data.items():
            field = self._field(owner, key, path)
            here = paths.child(path, field.name)
            slot = field.containing_oneof if value is not None and field.containing_oneof else field
            if slot.name in given:
                same = slot is field or given[slot.name] == field.name
                raise _error(
                    here, "it is given twice" if same else f"`{given[slot.name]}` excludes it"
                )
            given[slot.name] = field.name
            if value is None:
                message.ClearField(field.name)
            elif is_map(field):
                self._fill_map(getattr(message, field.name), field, value, here, depth)
            elif is_repeated(field):
                message.ClearField(field.name)
                self._fill_list(getattr(message, field.name), field, value, here, depth)
            elif field.message_type:
                self.fill(getattr(message, field.name), value, here, depth + 1)
            else:
                setattr(message, field.name, _scalar(field, value, here, self._is_json))

    def _field(self, owner: MessageType, key: object, path: str) -> Field:
        if not isinstance(key, str):
            raise _error(path, f"{_shown(key)} is no field's name")
        if not _is_text(key):
            raise _error(path, _HALF_A_PAIR)
        field = owner.fields_by_name.get(key) or owner.fields_by_camelcase_name.get(key)
        if field is None:
            raise _error(path, no_such_field(self._root, owner.full_name, key))
        return field

    def _fill_list(self, container: Any, field: Field, data: object, path: str, depth: int) -> None:
        if not isinstance(data, list | tuple):
            raise _error(path, f"expected a list, not {_shown(data)}")
        for index, value in enumerate(data):
            here = f"{path}[{index}]"
            if field.message_type:
                self.fill(container.add(), value, here, depth + 1)
            else:
                container.append(_scalar(field, value, here, self._is_json))

    def _fill_map(self, container: Any, field: Field, data: object, path: str, depth: int) -> None:
        if not isinstance(data, Mapping):
            raise _error(path, f"expected keys with their values, not {_shown(data)}")
        key_field, value_field = field.message_type.fields
        for given_key, value in data.items():
            key = _scalar(key_field, given_key, path, self._is_json)
            here = paths.item(path, key)
            if value is None:
                if key in container:
                    del container[key]
            elif value_field.message_type:
                self.fill(container[key], value, here, depth + 2)  # Its entry is a level too.
            else:
                container[key] = _scalar(value_field, value, here, self._is_json)

    def _fill_well_known(self, message: Message, data: Any, path: str, depth: int) -> None:
        """In JSON protobuf's own types have forms of their own, such as `"1.5s"` for a Duration."""
        message.Clear()
        if message.DESCRIPTOR.full_name == ANY and data != {}:
            self._require_any(data, path, depth)
        pool = pool_for(self._root)
        try:
            json_format.ParseDict(data, message, descriptor_pool=pool, **json_depth_options())
        except KeyError as error:
            raise _error(path, f"an Any lacks its key {error}") from None
        except _REFUSALS as error:
            raise _error(path, str(error)) from None

    def _require_any(self, data: object, path: str, depth: int) -> None:
        """Reads the contents once by our stricter rules."""
        if not isinstance(data, dict) or not _is_text(data.get("@type")):
            raise _error(
                path, 'an Any in JSON is an object that names its type, `{"@type": "...", ...}`'
            )
        packed = packed_type(self._root, data["@type"])
        if packed is None:
            raise _error(path, f"an Any holds the unknown type {quoted(data['@type'])}")
        members = {key: value for key, value in data.items() if key != "@type"}
        if packed.full_name == ANY:
            self._require_any(members.get("value"), path, depth + 1)
        elif packed.file.package != "google.protobuf":
            _Filler(packed, is_json=True).fill(class_of(packed)(), members, path, depth + 1)


def _scalar(field: Field, value: Any, path: str, is_json: bool) -> Any:
    """The value for a field that is no message, or for one element of it."""
    if field.enum_type and not (type(value) is int or (_is_text(value) and value.isdigit())):
        if _is_text(value) and value in field.enum_type.values_by_name:
            return field.enum_type.values_by_name[value].number
        problem = no_such_value(field.enum_type, value if isinstance(value, str) else _spelt(value))
        if isinstance(value, bool) and {"ON", "OFF"} & set(field.enum_type.values_by_name):
            problem += f". {_YAML_ADVICE}"
        raise _error(path, problem)
    if value is None or isinstance(value, bool) != (field.type == field.TYPE_BOOL):
        raise _error(path, f"{field.name} does not take {_spelt(value)}")
    if isinstance(value, str) and not _is_text(value):
        raise _error(path, _HALF_A_PAIR)
    if _is_native(field, value):
        return value
    # protobuf's JSON rules refuse NaN, infinity, and the largest `float` as it is written.
    if isinstance(value, float) and field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        number = array("f", [value])[0] if field.type == field.TYPE_FLOAT else value
        # In JSON a bare infinity is a number that was too large, such as 1e999.
        if math.isfinite(number) or not (is_json or math.isfinite(value)):
            return number
    # protobuf knows the other spellings, such as "12" and base64, and the ranges.
    holder = class_of(field.containing_type)()
    try:
        json_format.ParseDict({field.name: [value] if is_repeated(field) else value}, holder)
    except _REFUSALS as error:
        problem = str(error).removeprefix(f"Failed to parse {field.name} field: ")
        problem = re.sub(r" at [\w.\[\]]+|\.+$", "", problem)  # Its path starts at the holder.
        raise _error(path, f"{field.name} does not take {_spelt(value)}: {problem}") from None
    held = getattr(holder, field.name)
    return held[0] if is_repeated(field) else held


def _is_native(field: Field, value: object) -> bool:
    """True for the usual values, which the field holds as they are."""
    if type(value) is int:
        return field.cpp_type in _INTEGERS and 0 <= value < 2**31
    return type(value) is _NATIVE_TYPES.get(field.type)


def _is_text(value: object) -> TypeGuard[str]:
    """False also for half a surrogate pair, on which upb fails badly."""
    return isinstance(value, str) and (value.isascii() or not _SURROGATE.search(value))


def _spelt(value: object) -> str:
    """A value as JSON spells it, where it is a bool or None."""
    if isinstance(value, bool | None):
        return json.dumps(value)
    return reprlib.repr(value)


def _shown(value: object) -> str:
    return quoted(_spelt(value))


def _error(path: str, problem: str) -> DecodeError:
    problem = shortened(problem, 300)
    return DecodeError(printable(f"{shortened(path, 300)}: {problem}" if path else problem))
