"""A message in few lines. Fields are named as in a path, and all that is cut is counted."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from google.protobuf.message import Message
from google.protobuf.text_encoding import CEscape

from tfconfig_msgs._inspection.selection import Part
from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import Field, element_field, is_map, is_repeated, short_name
from tfconfig_msgs._runtime.show import plain_value
from tfconfig_msgs._runtime.versions import MAX_DEPTH
from tfconfig_msgs._support.wording import abridged, counted, printable
from tfconfig_msgs.codec._internal import unpacked

_INDENT = "  "
_SHORTEST_VALUE = 30  # Columns that a value gets, however deep it lies.
# How many elements of a list or map are shown, and how many levels. The first that fits is used.
_CUTS = [
    *((items, MAX_DEPTH) for items in (40, 20, 10, 5)),
    *((items, depth) for depth in (5, 4, 3, 2, 1, 0) for items in (20, 5, 2)),
]


def lines_of(part: Part, width: int, most_lines: int | None) -> Iterator[str]:
    """With no limit on the lines, nothing is cut."""
    if most_lines is None:
        return _View(width, None).whole(part, MAX_DEPTH)
    for items, depth in _CUTS:
        lines = list(islice(_View(width, items).whole(part, depth), most_lines + 1))
        if len(lines) <= most_lines:
            return iter(lines)
    return chain(lines[: most_lines - 1], ["..."])


@dataclass
class _View:
    width: int
    items: int | None

    def whole(self, part: Part, depth: int) -> Iterator[str]:
        if part.field is None:
            return self._fields(part.value, "", depth)
        return self._lines(part, "", depth + 1)

    def _fields(self, message: Message, indent: str, depth: int) -> Iterator[str]:
        for part in _parts_of(message):
            yield from self._lines(part, indent, depth)

    def _lines(self, part: Part, indent: str, depth: int) -> Iterator[str]:
        if part.is_container and _has_own_lines(part) and part.value:
            for element in islice(_elements(part), self.items):
                yield from self._lines(element, indent, depth)
            if self.items is not None and len(part.value) > self.items:
                yield f"{indent}... {self._name(part, indent)} has {len(part.value):,} in all"
            return
        part = _collapsed(part)
        head = indent + self._name(part, indent)
        room = self.width - len(head)
        if not isinstance(part.value, Message):
            yield f"{head}: {self._scalars(part, max(room - 2, _SHORTEST_VALUE))}"
        elif line := _in_one_line(part.value, room - 1):
            yield f"{head} {line}"
        elif depth <= 0:
            yield f"{head} {{ ... {counted(len(part.value.ListFields()), 'field')} }}"
        else:
            yield f"{head} {{"
            yield from self._fields(part.value, indent + _INDENT, depth - 1)
            yield f"{indent}}}"

    def _name(self, part: Part, indent: str) -> str:
        name = printable(part.path)
        if self.items is None:
            return name
        return abridged(name, max(self.width - len(indent) - 20, _SHORTEST_VALUE))

    def _scalars(self, part: Part, room: int) -> str:
        if part.value is None:
            return "(absent)"
        if not part.is_container:
            return _scalar(part.field, part.value, None if self.items is None else room)
        if self.items is None:
            return f"[{', '.join(_scalar(part.field, item) for item in part.value)}]"
        if len(part.value) == 1:
            return f"[{_scalar(part.field, part.value[0], room - 2)}]"
        shown = [_scalar(part.field, item, room // 2) for item in islice(part.value, room // 2)]
        if len(shown) == len(part.value) and len(", ".join(shown)) <= room - 2:
            return f"[{', '.join(shown)}]"
        ending = f"... {len(part.value):,} in all"
        while shown and len(", ".join([*shown, ending])) > room - 2:
            shown.pop()
        return f"[{', '.join([*shown, ending])}]"


def _parts_of(message: Any) -> list[Part]:
    if message.DESCRIPTOR.full_name == "google.protobuf.Any" and (
        contents := unpacked(message, message.DESCRIPTOR)
    ):
        return [Part(f"({short_name(contents.DESCRIPTOR)})", None, contents)]
    return [Part(f.name, f, value, is_repeated(f)) for f, value in message.ListFields()]


def _has_own_lines(container: Part) -> bool:
    field: Field = container.field
    return field.message_type is not None  # A map's is its entry.


def _elements(container: Part) -> Iterator[Part]:
    path, field, values, _ = container
    for key in sorted(values) if is_map(field) else range(len(values)):
        yield Part(paths.item(path, key), element_field(field), values[key])


def _collapsed(part: Part) -> Part:
    """`a { b { c: 1 } }` is `a.b.c: 1`."""
    for _ in range(MAX_DEPTH):  # An Any in an Any can go on further.
        inside = _parts_of(part.value) if isinstance(part.value, Message) else []
        if len(inside) != 1 or (inside[0].is_container and _has_own_lines(inside[0])):
            break
        part = inside[0]._replace(path=paths.child(part.path, inside[0].path))
    return part


def _in_one_line(message: Message, room: int) -> str | None:
    words = []
    for word in _words(message, room):
        words.append(word)
        if (room := room - len(word) - 1) < -1:
            return None
    return " ".join(words)


def _words(message: Message, room: int) -> Iterator[str]:
    yield "{"
    for whole in _parts_of(message):
        for part in _elements(whole) if whole.is_container and _has_own_lines(whole) else [whole]:
            path, field, value, is_list = _collapsed(part)
            if isinstance(value, Message):
                yield printable(path)
                yield from _words(value, room)
            elif is_list:
                items = (_scalar(field, item, 2 * room) for item in islice(value, max(room, 1)))
                yield f"{printable(path)}: [{', '.join(items)}]"
            else:
                yield f"{printable(path)}: {_scalar(field, value, 2 * room)}"
    yield "}"


def _scalar(field: Field, value: Any, room: int | None = None) -> str:
    if not isinstance(value, bytes | str):
        return json.dumps(value) if isinstance(value, bool) else str(plain_value(field, value))
    text = _quoted(value if room is None else value[: max(room, 0)])
    if room is None or len(text) <= room:
        return text
    ending = f"... ({counted(len(value), 'byte' if isinstance(value, bytes) else 'character')})"
    size = max(room, 0)
    while size and len(_quoted(value[:size]) + ending) > room:
        size -= 1
    return _quoted(value[:size]) + ending


def _quoted(value: bytes | str) -> str:
    if isinstance(value, bytes):
        return f'"{CEscape(value, as_utf8=False)}"'
    return printable(json.dumps(value, ensure_ascii=False))
