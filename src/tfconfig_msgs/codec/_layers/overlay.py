"""Lays text or bytes over a message.

A parsed message cannot tell a `false` or a 0 from a field that was left out, so the input itself
is asked which fields it names.
"""

from collections import defaultdict
from typing import Any

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import Field, copy_of, element_field, is_map, is_repeated
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import class_of, parsed
from tfconfig_msgs.codec._outline import TextField, outline
from tfconfig_msgs.codec._text import parse_text

# For each field or key that the input names, what it names inside. That is nothing for a scalar
# or a list, which are replaced whole.
Named = dict[Any, "Named"]


def lay_text(base: Message, message: Message, text: str) -> None:
    """Lays the fields that `text` names over `base`. `message` is what `text` parses to."""
    _lay(base, message, named_in_text(message, outline(text), text))


def lay_bytes(base: Message, message: Message, data: bytes) -> None:
    """Lays the fields that `data` names over `base`. `message` is what `data` parses to."""
    _lay(base, message, named_in_bytes(message, data))


def _lay(base: Message, message: Message, named: Named) -> None:
    base.SetInParent()
    if message.DESCRIPTOR.file.package == "google.protobuf":  # An Any's parts belong together.
        base.CopyFrom(message)
        return
    for field in message.DESCRIPTOR.fields:
        oneof = field.containing_oneof
        if field.name not in named or (oneof and message.WhichOneof(oneof.name) != field.name):
            continue
        value = getattr(message, field.name)
        if is_map(field):
            _lay_map(getattr(base, field.name), value, named[field.name])
        elif is_repeated(field):
            base.ClearField(field.name)
            getattr(base, field.name).extend(value)
        elif field.message_type:
            _lay(getattr(base, field.name), value, named[field.name])
        else:
            setattr(base, field.name, value)
    if unknown_fields(message):
        only_unknown = copy_of(message)
        for field, _ in message.ListFields():
            only_unknown.ClearField(field.name)
        base.MergeFrom(only_unknown)


def _lay_map(base: Any, values: Any, named: Named) -> None:
    for key, value in values.items():
        if isinstance(value, Message):
            _lay(base[key], value, named.get(key, {}))
        else:
            base[key] = value


def named_in_text(message: Message, place: TextField, text: str) -> Named:
    named: Named = {}
    for inner in place.fields:
        field: Field = message.DESCRIPTOR.fields_by_name.get(inner.name)
        if field is None:  # The type inside an Any.
            continue
        inside = named.setdefault(field.name, {})
        value = getattr(message, field.name)
        if _is_map_of_messages(field) and inner.is_message:
            keys = " ".join(f"key: {text[key.start : key.end]}" for key in inner.named("key"))
            entry: Any = parse_text(keys, class_of(field.message_type))
            inside[entry.key] = {}  # Of two entries with one key, the last counts.
            for own in inner.named("value"):
                inside[entry.key] = named_in_text(value[entry.key], own, text)
        elif field.message_type and not is_repeated(field):
            inside.update(named_in_text(value, inner, text))
    return named


def named_in_bytes(message: Message, data: bytes) -> Named:
    named: Named = {field.name: {} for field, _ in message.ListFields()}
    # A known number with the wrong wire type is an unknown field, and names nothing.
    unknown = {field.number for field in unknown_fields(message)}
    for number, parts in _parts_by_number(data).items():
        field: Field = message.DESCRIPTOR.fields_by_number.get(number)
        if field is None or (number in unknown and field.name not in named):
            continue
        inside = named.setdefault(field.name, {})
        value = getattr(message, field.name)
        if _is_map_of_messages(field):
            for part in parts:
                entry: Any = parsed(class_of(field.message_type), part)
                inside[entry.key] = named_in_bytes(entry.value, b"".join(_parts_by_number(part)[2]))
        elif field.message_type and not is_repeated(field):
            inside.update(named_in_bytes(value, b"".join(parts)))
    return named


def _parts_by_number(data: bytes) -> dict[int, list[bytes]]:
    """Each field number in `data`, with the contents of its length-delimited values."""
    parts: dict[int, list[bytes]] = defaultdict(list)
    for number, _, value in unknown_fields(parsed(Empty, data)):
        parts[number] += [value] if isinstance(value, bytes) else []
    return parts


def _is_map_of_messages(field: Field) -> bool:
    return is_map(field) and element_field(field).message_type is not None
