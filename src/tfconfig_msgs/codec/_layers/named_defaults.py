"""Finds the fields that an input sets to `false`, 0, `[]` or `null`, which its message forgets."""

import json
from collections.abc import Iterator
from typing import Any

from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import Field, element_field, is_map, is_repeated
from tfconfig_msgs.codec._json.dicts import lay_dict
from tfconfig_msgs.codec._layers.overlay import Named, named_in_bytes, named_in_text
from tfconfig_msgs.codec._outline import outline
from tfconfig_msgs.codec._reading import Decoded
from tfconfig_msgs.codec._source.printed import python_dict


def named_defaults(decoded: Decoded[Any]) -> list[str]:
    """The paths that the input would clear as an overlay, and that its message would not."""
    message, source = decoded.message, decoded.source
    if isinstance(source, bytes):
        named = named_in_bytes(message, source)
    elif decoded.reading == "json":
        named = _named_in_dict(message, json.loads(source), is_json=True)
    elif decoded.reading == "dict":
        named = _named_in_dict(message, python_dict(source), is_json=False)
    else:
        named = named_in_text(message, outline(source), source)
    return list(_cleared(message, named, ""))


def _named_in_dict(message: Any, data: Any, is_json: bool) -> Named:
    named: Named = {}
    owner = message.DESCRIPTOR
    if owner.file.package == "google.protobuf":  # Well-known types are replaced whole.
        return named
    for name, value in data.items():
        field = owner.fields_by_name.get(name) or owner.fields_by_camelcase_name[name]
        own = getattr(message, field.name)
        if value is None or not field.message_type or (is_repeated(field) and not is_map(field)):
            named[field.name] = {}
        elif not is_map(field):
            named[field.name] = _named_in_dict(own, value, is_json)
        else:
            for key, item in value.items():
                inside = named.setdefault(field.name, {})
                if item is None:
                    inside[key] = {}
                elif element_field(field).message_type:
                    entry = type(message)()
                    lay_dict(entry, {name: {key: item}}, is_json)  # JSON spells any key as text.
                    (held,) = getattr(entry, field.name)
                    inside[held] = _named_in_dict(own[held], item, is_json)
    return named


def _cleared(message: Any, named: Named, path: str) -> Iterator[str]:
    present = {field.name for field, _ in message.ListFields()}
    field: Field
    for field in sorted(message.DESCRIPTOR.fields, key=lambda field: field.number):
        if field.name not in named:
            continue
        here, own = paths.child(path, field.name), getattr(message, field.name)
        if is_map(field) and named[field.name]:
            keys = set(own)
            for key, inside in named[field.name].items():
                if key not in keys:
                    yield paths.item(here, key)
                elif inside:
                    yield from _cleared(own[key], inside, paths.item(here, key))
        elif field.name not in present:
            yield here
        elif field.message_type and not is_repeated(field):
            yield from _cleared(own, named[field.name], here)
