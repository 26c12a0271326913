"""Differences as short lines, and as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._inspection.model_view import entry_as_json, entry_type, variable_names
from tfconfig_msgs._inspection.selection import Part
from tfconfig_msgs._inspection.signatures import tensor_type
from tfconfig_msgs._support.wording import abridged, counted, json_number, shortened
from tfconfig_msgs.checkpoints import Entry
from tfconfig_msgs.compare import Change
from tfconfig_msgs.compare._internal import ChangedList
from tfconfig_msgs.models import Difference
from tfconfig_msgs.models._internal import item_size, type_of

_ABSENT = "(absent)"
_LONGEST = 50  # Characters of one value.
_BLOCK = 1 << 16


def sides_of(change: Change) -> tuple[str, str]:
    """The old and the new value. A change that has no such sides gives only the second."""
    old, new = change.old, change.new
    if isinstance(new, ChangedList):
        sizes = f"{new.old_length:,} -> " * (new.old_length != new.new_length)
        return "", (
            f"{sizes}{new.new_length:,} values, {new.changed:,} changed, the first at {new.first}"
        )
    if isinstance(old, tuple) and isinstance(new, tuple) and isinstance(old[0], str):
        first = shortened(new[_first_difference(old, new)], 30)
        return "", f"in a new order, from {json.dumps(first, ensure_ascii=False)} on"
    if isinstance(old, bytes) and isinstance(new, bytes) and (_is_long(old) or _is_long(new)):
        offset = _first_difference(old, new)
        return _size(old), f"{_size(new)}, the first difference at offset {offset:,}"
    if isinstance(old, str) and isinstance(new, str) and (_is_long(old) or _is_long(new)):
        start = max(_first_difference(old, new) - _LONGEST // 2, 0)
        old, new = ("..." * bool(start) + text[start : start + _LONGEST] for text in (old, new))
    return _shown(old), _shown(new)


def change_as_json(change: Change) -> dict[str, object]:
    return {"path": change.path, "old": _as_json(change.old), "new": _as_json(change.new)}


def difference_lines(difference: Difference, entries: Mapping[str, Entry]) -> Iterator[str]:
    """`entries` are those of both sides, which name the variables."""
    names = variable_names(entries)
    variables = [
        f"{names[one.path]}: {_or_absent(entry_type, one.old)} -> {_or_absent(entry_type, one.new)}"
        for one in difference.variables
    ]
    largest_first = sorted(difference.values.items(), key=lambda item: -_rank(item[1]))
    variables += [f"{names[key]}: {_value_change(entries[key], by)}" for key, by in largest_first]
    sections = {
        "Signatures": [line for one in difference.signatures for line in _signature_lines(one)],
        "Ops": [f"{one.path}: {one.old or 0:,} -> {one.new or 0:,}" for one in difference.ops],
        "Variables": variables,
        "Assets": difference.assets,
    }
    for heading, rows in sections.items():
        yield from [heading, *(f"  {row}" for row in rows)] if rows else []
    if difference.same_graph is False and not difference.signatures and not difference.ops:
        yield "The graphs differ otherwise, as any two exports do in their functions' numbers."


def difference_as_json(difference: Difference) -> dict[str, object]:
    lists = "signatures", "ops", "variables"
    return vars(difference) | {
        **{name: list(map(change_as_json, getattr(difference, name))) for name in lists},
        "values": {key: _as_json(value) for key, value in difference.values.items()},
    }


def _signature_lines(change: Change) -> Iterator[str]:
    if change.old is None or change.new is None:
        yield f"{change.path}: {'added' if change.old is None else 'removed'}"
        return
    for side in "input", "output":
        old, new = (getattr(one, f"{side}s") for one in (change.old, change.new))
        for key in sorted({*old, *new}):
            if not (key in old and key in new and type_of(old[key]) == type_of(new[key])):
                before, after = (_or_absent(tensor_type, one.get(key)) for one in (old, new))
                yield f"{change.path} {side} {key}: {before} -> {after}"


def _or_absent(describe: Any, value: object) -> str:
    return _ABSENT if value is None else str(describe(value))


def _rank(largest: float) -> float:
    return math.inf if math.isnan(largest) else largest


def _value_change(entry: Entry, largest: float) -> str:
    if not math.isnan(largest):
        return f"differs by up to {largest:.3g}"
    return "differs, with a NaN on one side" if item_size(entry.dtype) else "differs"


def _is_long(value: bytes | str) -> bool:
    return len(value) > _LONGEST or len(_spelt(value)) > _LONGEST


def _size(value: bytes) -> str:
    return counted(len(value), "byte")


def _first_difference(old: Any, new: Any) -> int:
    shorter, start = min(len(old), len(new)), 0
    while start < shorter and old[start : start + _BLOCK] == new[start : start + _BLOCK]:
        start += _BLOCK
    return next((n for n in range(start, shorter) if old[n] != new[n]), shorter)


def _shown(value: Any) -> str:
    if value is None:
        return _ABSENT
    if isinstance(value, Message) and value.DESCRIPTOR.name == "NodeDef":
        node: Any = value
        return f"{shortened(node.op, 30)} {_spelt(abridged(node.name, 40))}"
    if isinstance(value, bytes) and _is_long(value):
        return _size(value)
    if isinstance(value, str) and _is_long(value):
        return _spelt(value[:_LONGEST])[: _LONGEST - 4] + '..."'
    if isinstance(value, tuple):  # The values of an unknown field.
        return shortened(f"[{', '.join(map(_shown, value[:_LONGEST]))}]", _LONGEST)
    return _spelt(value)


def _spelt(value: object) -> str:
    return json.dumps(_as_json(value), ensure_ascii=False)


def _as_json(value: object) -> object:
    """A value that JSON can hold."""
    if isinstance(value, Message):
        return Part("", None, value).as_json()
    if isinstance(value, Entry):
        return entry_as_json(value)
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    return json_number(value)
