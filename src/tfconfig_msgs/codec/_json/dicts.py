"""Messages as dicts, which is also what JSON is read through."""

from collections.abc import Callable, Mapping
from typing import Any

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
from tfconfig_msgs._runtime.versions import class_of, serialized
from tfconfig_msgs._support.wording import printable, quoted, shortened
from tfconfig_msgs.codec._any import ANY, packed_type
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError
from tfconfig_msgs.codec._hints import no_such_field
from tfconfig_msgs.codec._json import well_known
from tfconfig_msgs.codec._json.scalars import HALF_A_PAIR, is_text, read_key, read_scalar, spelt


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
    """Replaces `ParseDict`, which merges, knows no None in a map, and reads `false` as enum 0."""

    def __init__(self, root: MessageType, is_json: bool) -> None:
        self._root = root
        self._is_json = is_json

    def fill(self, message: Message, data: object, path: str, depth: int) -> None:
        owner = message.DESCRIPTOR
        if depth > MAX_DEPTH:
            raise DecodeError(TOO_DEEP)
        message.SetInParent()
        if well_known.is_wrapper(owner) and (self._is_json or not isinstance(data, Mapping)):
            self._set(message, owner.fields_by_name["value"], data, path)
        elif self._is_json and well_known.has_own_form(owner):
            self._fill_well_known(message, data, path, depth)
        else:
            self._fill_fields(message, data, path, depth)

    def _fill_fields(self, message: Message, data: object, path: str, depth: int) -> None:
        owner = message.DESCRIPTOR
        if not isinstance(data, Mapping):
            form = "in JSON is an object, `{...}`" if self._is_json else "is a dict"
            raise _error(path, f"a {short_name(owner)} {form}, not {_shown(data)}")
        given: dict[str, str] = {}  # Each given field's name, by itself or by its oneof.
        for key, value in data.items():
            field = self._field(owner, key, path)
            here = paths.child(path, field.name)
            clears = value is None and (is_repeated(field) or not self._holds_null(field))
            slot = field.containing_oneof if field.containing_oneof and not clears else field
            if slot.name in given:
                same = slot is field or given[slot.name] == field.name
                raise _error(
                    here, "it is given twice" if same else f"`{given[slot.name]}` excludes it"
                )
            given[slot.name] = field.name
            if clears:
                message.ClearField(field.name)
            elif is_map(field):
                self._fill_map(getattr(message, field.name), field, value, here, depth)
            elif is_repeated(field):
                message.ClearField(field.name)
                self._fill_list(getattr(message, field.name), field, value, here, depth)
            elif field.message_type:
                self.fill(getattr(message, field.name), value, here, depth + 1)
            else:
                self._set(message, field, value, here)

    def _set(self, message: Message, field: Field, value: object, path: str) -> None:
        setattr(message, field.name, self._scalar(field, value, path))

    def _scalar(self, field: Field, value: object, path: str) -> Any:
        if value is None and self._holds_null(field):
            return 0
        return _at(path, read_scalar, field, value)

    def _holds_null(self, field: Field) -> bool:
        return self._is_json and well_known.holds_null(field)

    def _field(self, owner: MessageType, key: object, path: str) -> Field:
        if not isinstance(key, str):
            raise _error(path, f"{_shown(key)} is no field's name")
        if not is_text(key):
            raise _error(path, HALF_A_PAIR)
        field = owner.fields_by_name.get(key) or owner.fields_by_camelcase_name.get(key)
        field = field or next((f for f in owner.fields if f.json_name == key), None)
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
                container.append(self._scalar(field, value, here))

    def _fill_map(self, container: Any, field: Field, data: object, path: str, depth: int) -> None:
        if not isinstance(data, Mapping):
            raise _error(path, f"expected keys with their values, not {_shown(data)}")
        key_field, value_field = field.message_type.fields
        given = set()
        for given_key, value in data.items():
            key = _at(path, read_key, key_field, given_key)
            here = paths.item(path, key)
            if key in given:  # As 1 and as "1".
                raise _error(here, "it is given twice")
            given.add(key)
            if value is None and not self._holds_null(value_field):
                if key in container:
                    del container[key]
            elif value_field.message_type:
                self.fill(container[key], value, here, depth + 2)  # A map's entry is a level.
            else:
                container[key] = self._scalar(value_field, value, here)

    def _fill_well_known(self, message: Message, data: object, path: str, depth: int) -> None:
        owner = message.DESCRIPTOR
        message.Clear()
        message.SetInParent()
        if well_known.is_string(owner):
            _at(path, well_known.read_string, message, data)
        elif owner.full_name != ANY:
            self._fill_fields(message, _at(path, well_known.as_fields, owner, data), path, depth)
        elif data != {}:
            self._fill_any(message, data, path, depth)

    def _fill_any(self, message: Any, data: object, path: str, depth: int) -> None:
        if not isinstance(data, dict) or not is_text(data.get("@type")):
            raise _error(
                path, 'an Any in JSON is an object that names its type, `{"@type": "...", ...}`'
            )
        packed = packed_type(self._root, data["@type"])
        if packed is None:
            raise _error(path, f"an Any holds the unknown type {quoted(data['@type'])}")
        members = {key: value for key, value in data.items() if key != "@type"}
        contents = class_of(packed)()
        if not well_known.has_own_form(packed):
            _Filler(packed, is_json=True).fill(contents, members, path, depth + 1)
        elif list(members) == ["value"]:
            self.fill(contents, members["value"], path, depth + 1)
        else:
            raise _error(path, f"an Any of {packed.name} has the keys `@type` and `value` alone")
        message.type_url = data["@type"]
        message.value = serialized(contents, deterministic=True)


def _at(path: str, read: Callable[[Any, object], Any], target: object, value: object) -> Any:
    """`read(target, value)`, whose refusal gets the path."""
    try:
        return read(target, value)
    except ValueError as error:
        raise _error(path, str(error)) from None


def _shown(value: object) -> str:
    return quoted(spelt(value))


def _error(path: str, problem: str) -> DecodeError:
    problem = shortened(problem, 300)
    return DecodeError(printable(f"{shortened(path, 300)}: {problem}" if path else problem))
