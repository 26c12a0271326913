"""A model's summary as lines, and as JSON."""

import math
import textwrap
from collections import Counter
from collections.abc import Mapping
from typing import Any

from tfconfig_msgs._inspection.selection import Part
from tfconfig_msgs._inspection.signatures import signature_lines, tensor_type
from tfconfig_msgs._io import natural
from tfconfig_msgs._runtime.reflect import name_or_number
from tfconfig_msgs._support.units import byte_size
from tfconfig_msgs._support.wording import counted, fitted, printable
from tfconfig_msgs.checkpoints import Entry
from tfconfig_msgs.models import Summary
from tfconfig_msgs.models._internal import ModelMessage, item_size
from tfconfig_msgs.pb.types_pb2 import DataType

# The most lines of each part. The variables get what is left.
_SIGNATURE_LINES, _END_LINES, _OP_LINES = 23, 10, 8
_VALUE = "/.ATTRIBUTES/VARIABLE_VALUE"


def model_lines(
    summary: Summary, message: ModelMessage | None, width: int, most_lines: int | None
) -> list[str]:
    """With no limit on the lines, nothing is cut."""

    def most(lines: int) -> int | None:
        return None if most_lines is None else lines

    lines = signature_lines(message, most(_SIGNATURE_LINES))
    inputs = [f"  {name}: {tensor_type(info)}" for name, info in summary.placeholders.items()]
    lines += _section("Inputs", inputs, most(_END_LINES))
    lines += _section("Likely outputs", [f"  {name}" for name in summary.outputs], most(_END_LINES))
    if summary.tensorflow_version:
        lines += ["", f"Written by TensorFlow {summary.tensorflow_version}"]
    lines += _op_lines(summary, width, most(_OP_LINES))
    if summary.variables or message is None:
        room = None if most_lines is None else most_lines - len(lines) - 2
        rows = _variable_rows(summary.variables, with_keys=room is None)
        lines += ["", _variable_totals(summary.variables), *_first(rows, room)]
    lines = list(map(printable, lines[1:] if lines[:1] == [""] else lines))
    return lines if most_lines is None else [fitted(line, width) for line in lines]


def summary_as_json(summary: Summary) -> dict[str, Any]:
    def as_json(messages: Mapping[str, Any]) -> dict[str, object]:
        return {name: Part("", None, one).as_json() for name, one in messages.items()}

    return vars(summary) | {
        "signatures": as_json(summary.signatures),
        "placeholders": as_json(summary.placeholders),
        "variables": {key: entry_as_json(entry) for key, entry in summary.variables.items()},
    }


def entry_as_json(entry: Entry) -> dict[str, object]:
    return vars(entry) | {"dtype": name_or_number(DataType, entry.dtype)}


def entry_type(entry: Entry) -> str:
    return f"{name_or_number(DataType, entry.dtype)} {list(entry.shape)}"


def variable_names(entries: Mapping[str, Entry]) -> dict[str, str]:
    """By key, each variable's own name. One that several have comes with the key."""
    uses = Counter(entry.name for entry in entries.values())
    names = {
        key: entry.name if uses[entry.name] == 1 else f"{entry.name} ({key})"
        for key, entry in entries.items()
    }
    return {key: name.replace(_VALUE, "") for key, name in names.items()}


def _section(heading: str, rows: list[str], most: int | None) -> list[str]:
    return [heading, *_first(rows, most)] if rows else []


def _first(rows: list[str], most: int | None) -> list[str]:
    if most is None or len(rows) <= most:
        return rows
    return [*rows[: most - 1], f"  ... {len(rows) - most + 1:,} more"]


def _op_lines(summary: Summary, width: int, most: int | None) -> list[str]:
    if not summary.ops:
        return []
    heading = f"{counted(sum(summary.ops.values()), 'op')} of {counted(len(summary.ops), 'kind')}"
    if summary.constant_bytes:
        heading += f", with {byte_size(summary.constant_bytes)} of constants"
    text = ", ".join(f"{printable(op)}\N{NO-BREAK SPACE}{n:,}" for op, n in summary.ops.items())
    rows = textwrap.wrap(
        text, width - 2, max_lines=most, placeholder=" ...", break_on_hyphens=False
    )
    return ["", heading, *("  " + row.replace("\N{NO-BREAK SPACE}", " ") for row in rows)]


def _variable_totals(entries: Mapping[str, Entry]) -> str:
    counts = [(math.prod(entry.shape), item_size(entry.dtype)) for entry in entries.values()]
    values, size = sum(count for count, _ in counts), sum(count * size for count, size in counts)
    strings = "" if all(size for _, size in counts) else " without the strings"
    return (
        f"{counted(len(entries), 'variable')}, with {counted(values, 'value')} "
        f"in {byte_size(size)}{strings}"
    )


def _variable_rows(entries: Mapping[str, Entry], with_keys: bool) -> list[str]:
    names = variable_names(entries)
    rows = []
    for key in sorted(entries, key=lambda key: natural(names[key])):
        entry = entries[key]
        if with_keys and entry.name != key:
            rows.append(f"  {entry.name}: {entry_type(entry)}, key {key}")
        else:
            rows.append(f"  {key if with_keys else names[key]}: {entry_type(entry)}")
    return rows
