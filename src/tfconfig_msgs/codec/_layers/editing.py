"""Changes a message by path, for `--set` and `--unset`. Values are in text format."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import Field, element_field, has_presence, is_map, is_repeated
from tfconfig_msgs._runtime.versions import class_of
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._errors import MAX_DEPTH, DecodeError
from tfconfig_msgs.codec._hints import no_such_field
from tfconfig_msgs.codec._text import STRING, parse_text

_SEGMENT = re.compile(r"""\s*(\w+)(?:\[("[^"\\]*(?:\\.[^"\\]*)*"|[^\]"]*)\])?\s*""")
_LONGEST_PATH = MAX_DEPTH // 2  # A map is two levels on the wire.
_OCTAL = re.compile(r"(?<![\w.+-])-?0[0-9]")
_POSITION = re.compile(r"line \d+, column \d+: ")


@dataclass(frozen=True)
class Segment:
    field: Field
    key: Any  # None for the whole field.


def apply_edits(message: Message, assignments: Iterable[str], removals: Iterable[str]) -> None:
    """Applies the removals, then the assignments (`path=value`), each in order."""
    for path in removals:
        try:
            _unset(message, segments_of(message, path))
        except DecodeError as error:
            raise DecodeError(f"cannot unset {quoted(path)}: {error}") from None
    assigned: list[list[Segment]] = []
    for assignment in assignments:
        try:
            segments, rest = _parse_path(message, assignment)
            if not rest.startswith("="):
                raise DecodeError("expected path=value")
            _set(message, segments, rest[1:].strip(), extends=segments in assigned)
            assigned.append(segments)
        except DecodeError as error:
            problem = _POSITION.sub("", str(error), count=1)
            raise DecodeError(f"cannot set {quoted(assignment)}: {problem}") from None


def segments_of(root: Message, path: str) -> list[Segment]:
    segments, rest = _parse_path(root, path)
    if rest:
        raise DecodeError(f"unexpected {quoted(rest)}")
    return segments


def _parse_path(root: Message, text: str) -> tuple[list[Segment], str]:
    """The segments of the path with which `text` starts, and the rest of the text."""
    segments: list[Segment] = []
    owner: Any = root.DESCRIPTOR
    position = 0
    while len(segments) < _LONGEST_PATH:
        match = _SEGMENT.match(text, position)
        if match is None:
            raise DecodeError(f"expected a field name at {quoted(text[position:])}")
        field = owner.fields_by_name.get(match[1])
        if field is None:
            raise DecodeError(no_such_field(root.DESCRIPTOR, owner.full_name, match[1]))
        segments.append(Segment(field, None if match[2] is None else _key(field, match[2])))
        position = match.end() + 1
        if not text.startswith(".", match.end()):
            return segments, text[match.end() :]
        if is_repeated(field) and match[2] is None:
            example = "KEY" if is_map(field) else 0
            raise DecodeError(f"say which, as in {field.name}[{example}]")
        owner = element_field(field).message_type
        if owner is None:
            raise DecodeError(f"{field.name} has no fields")
    raise DecodeError(f"the path has more than {_LONGEST_PATH} fields, which is the limit")


def _key(field: Field, text: str) -> object:
    if not is_repeated(field):
        raise DecodeError(f"{field.name} is no list or map")
    if not is_map(field):
        if not re.fullmatch(r"-?[0-9]{1,9}", text.strip()):
            raise DecodeError(f"{quoted(text)} is not an index")
        return int(text)
    if text.startswith('"'):  # As paths are printed.
        try:
            text = json.dumps(json.loads(text), ensure_ascii=False)
        except ValueError:
            raise DecodeError(f"{quoted(text)} is not a valid key") from None
    key_field = field.message_type.fields_by_name["key"]
    return _parsed(key_field, _as_text(key_field, text.strip()))


def _as_text(field: Field, value: str) -> str:
    """One value in text format, where a string may come without its quotes."""
    if field.cpp_type == field.CPPTYPE_STRING and not value.startswith(("'", '"')):
        return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(value)) + '"'
    if not value:
        raise DecodeError("the value is missing")
    return value


def _as_list_text(field: Field, value: str) -> str:
    if not value.startswith("["):
        return f"[{_as_text(field, value)}]"
    if field.cpp_type == field.CPPTYPE_STRING and re.fullmatch(r"""\[[^"']*\]""", value):
        inside = value[1:-1].strip()
        parts = inside.split(",") if inside else []
        return f"[{', '.join(_as_text(field, part.strip()) for part in parts)}]"
    return value


def _parsed(field: Field, text: str) -> Any:
    """What the field holds after `field: text`."""
    if not field.message_type and field.cpp_type != field.CPPTYPE_STRING and _OCTAL.search(text):
        raise DecodeError("a leading 0 would make the number octal")
    scratch = parse_text(f"{field.name}: {text}", class_of(field.containing_type))
    names_a_field = not field.message_type and ":" in re.sub(STRING, "", text)
    if names_a_field or any(other.name != field.name for other, _ in scratch.ListFields()):
        raise DecodeError("expected a single value")
    return getattr(scratch, field.name)


def _set(message: Any, segments: list[Segment], value: str, extends: bool) -> None:
    *parents, last = segments
    for segment in parents:
        message = _enter(message, segment)
    message.SetInParent()
    field, place = last.field, getattr(message, last.field.name)
    if is_repeated(field) and last.key is None:
        items = _parsed(field, _as_list_text(field, value))
        if not extends:  # Naming a list a second time adds to it.
            message.ClearField(field.name)
        getattr(message, field.name).MergeFrom(items)
        return
    element = element_field(field)
    parsed = _parsed(element, _as_text(element, value))
    if is_repeated(element):
        if len(parsed) != 1:
            raise DecodeError("expected a single value")
        parsed = parsed[0]
    if element.message_type:
        target = _enter(message, last)
        target.CopyFrom(parsed)
        target.SetInParent()
    elif last.key is None:
        setattr(message, field.name, parsed)
    elif _appends(place, last):
        place.append(parsed)
    else:
        place[last.key] = parsed


def _enter(message: Message, segment: Segment) -> Any:
    place = getattr(message, segment.field.name)
    if segment.key is None:
        return place
    return place.add() if _appends(place, segment) else place[segment.key]


def _appends(container: Any, segment: Segment) -> bool:
    """True for the index just past a list's end. A higher index is an error."""
    if is_map(segment.field):
        return False
    size = len(container)
    if not -size <= segment.key <= size:
        raise DecodeError(f"{segment.field.name} has {size} elements, so the next index is {size}")
    return bool(segment.key == size)


def _unset(message: Any, segments: list[Segment]) -> None:
    for segment in segments:
        field, key = segment.field, segment.key
        place = getattr(message, field.name)
        if key is None:
            if has_presence(field) and not message.HasField(field.name):
                return
        elif is_map(field):
            if key not in place:
                return
        elif not -len(place) <= key < len(place):
            raise DecodeError(f"{field.name} has {len(place)} elements")
        if segment is not segments[-1]:
            message = place if key is None else place[key]
        elif key is None:
            message.ClearField(field.name)
        else:
            del place[key]
