"""Protobuf's JSON mapping."""

import json
from collections.abc import Iterable

from google.protobuf import json_format
from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import Field, MessageType, element_field, is_map, is_repeated
from tfconfig_msgs._runtime.versions import json_depth_options, serialized
from tfconfig_msgs._support.wording import printable, quoted, shortened
from tfconfig_msgs.codec._any import ANY, packed_messages, packed_type, pool_for
from tfconfig_msgs.codec._binary import M, parse_binary
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError
from tfconfig_msgs.codec._hints import no_such_field, no_such_value


def format_json(message: Message) -> str:
    for packed in packed_messages(message):
        if not packed.is_readable:
            raise ValueError(
                f"json cannot hold the Any of type {quoted(packed.type_name)}: the type is unknown,"
                " or the value does not fit it; use text or binary"
            )
    text = json_format.MessageToJson(
        message,
        preserving_proto_field_name=True,
        sort_keys=True,  # Each backend orders maps in its own way.
        descriptor_pool=pool_for(message.DESCRIPTOR),
    )
    return text + "\n"


def parse_json(text: str, message_type: type[M]) -> M:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
        _require_message(document, message_type.DESCRIPTOR, message_type.DESCRIPTOR, depth=0)
        message = json_format.ParseDict(
            document,
            message_type(),
            descriptor_pool=pool_for(message_type.DESCRIPTOR),
            **json_depth_options(),
        )
    except json.JSONDecodeError as error:
        problem = f"not valid JSON: {error.msg}"
        if text.startswith(("/", "#"), error.pos):
            problem = "JSON cannot hold comments"
        raise DecodeError(f"line {error.lineno}, column {error.colno}: {problem}") from None
    except RecursionError:
        raise DecodeError(TOO_DEEP) from None
    except KeyError as error:  # protobuf's parser, on an Any of a well-known type.
        raise DecodeError(f"an Any lacks its key {error}") from None
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        raise DecodeError(printable(shortened(str(error), 300))) from None
    # A map is one level in JSON and two on the wire, where the limit must hold as well.
    return parse_binary(serialized(message), message_type)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    members: dict[str, object] = {}
    for key, value in pairs:
        key.encode()  # Refuses half a surrogate pair, on which upb fails badly.
        if key in members:
            raise DecodeError(f"the key {quoted(key)} is given twice")
        members[key] = value
    return members


def _require_message(value: object, owner: MessageType, root: MessageType, depth: int) -> None:
    """Refuses what protobuf's parser would bend, such as `false` for an enum, into a value."""
    if depth > MAX_DEPTH:
        raise DecodeError(TOO_DEEP)
    if owner.full_name == ANY:
        _require_any(value, root, depth)
        return
    if _is_well_known(owner):
        return
    if not isinstance(value, dict):
        raise DecodeError(f"a {owner.name} in JSON is an object, `{{...}}`")
    seen = set()
    for key, member in value.items():
        field = owner.fields_by_name.get(key) or owner.fields_by_camelcase_name.get(key)
        if field is None:
            raise DecodeError(no_such_field(root, owner.full_name, key))
        if field.name in seen:
            raise DecodeError(f"the field {quoted(field.name)} is given twice")
        seen.add(field.name)
        element = element_field(field)
        for item in _items(member, field):
            if element.message_type is None:
                _require_scalar(item, element)
            else:
                _require_message(item, element.message_type, root, depth + 1)


def _require_any(value: object, root: MessageType, depth: int) -> None:
    if value == {}:
        return
    if not isinstance(value, dict) or not isinstance(value.get("@type"), str):
        raise DecodeError(
            'an Any in JSON is an object that names its type, `{"@type": "...", ...}`'
        )
    value["@type"].encode()  # As for a key.
    packed = packed_type(root, value["@type"])
    if packed is None:
        raise DecodeError(f"an Any holds the unknown type {quoted(value['@type'])}")
    members = {key: member for key, member in value.items() if key != "@type"}
    if packed.full_name == ANY:
        _require_message(members.get("value"), packed, root, depth + 1)
    else:
        _require_message(members, packed, packed, depth + 1)


def _is_well_known(message_type: MessageType) -> bool:
    """Protobuf's own types have forms of their own, such as `"1.5s"` for a Duration."""
    return bool(message_type.file.package == "google.protobuf")


def _items(member: object, field: Field) -> Iterable[object]:
    """The field's values. Protobuf's parser does refuse a list or a map that is none."""
    if is_map(field):
        return member.values() if isinstance(member, dict) else ()
    if is_repeated(field):
        return member if isinstance(member, list) else ()
    return () if member is None else [member]


def _require_scalar(value: object, field: Field) -> None:
    if field.enum_type and type(value) is not int:
        name = value if isinstance(value, str) else json.dumps(value)
        if name not in [known.name for known in field.enum_type.values] and not name.isdigit():
            raise DecodeError(no_such_value(field.enum_type, name))
    if isinstance(value, bool) and field.type != field.TYPE_BOOL:
        raise DecodeError(f"{field.name} does not take {json.dumps(value)}")
