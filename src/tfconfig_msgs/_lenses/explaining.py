"""The text of `help(lens)` and of the errors for slips. This module loads only on demand."""

import textwrap
from collections.abc import Collection
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from tfconfig_msgs._lenses.accessors import Accessor, Key, Map, Maybe, Repeated
from tfconfig_msgs._lenses.names import METHODS
from tfconfig_msgs._lenses.routes import Route, Routes, Steps
from tfconfig_msgs._runtime import paths
from tfconfig_msgs._runtime.reflect import element_field, short_name
from tfconfig_msgs._support.wording import closest, did_you_mean, shortened
from tfconfig_msgs.pb._comments import COMMENTS
from tfconfig_msgs.pb._releases import RELEASES, SPANS

_PYTHON_TYPES = {
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_STRING: "str",
}


def no_such_lens(holder: str, name: str, names: Collection[str]) -> str:
    return f"{holder} has no attribute {name!r}{did_you_mean(name, names)}"


def cannot_assign(prefix: str, name: str, value: object, names: Collection[str]) -> str:
    meant = name if name in names else closest(name, names)
    lens = prefix + meant if meant else prefix.removesuffix(".") or "lens"
    shown = "..." if isinstance(value, Message) else shortened(repr(value))
    return f"a lens cannot be changed; for a changed message, write `message & {lens}.set({shown})`"


def help_text(steps: Steps, arguments: tuple[Any, ...], routes: Routes, names: list[str]) -> str:
    """For each message that the lens starts from, the field's path, type and comment."""
    lines = []
    for owner, route in routes.items():
        last = route[-1]
        lines.append(f"{_path(owner, steps, arguments, route)}: {_type(last, steps)}")
        comment = COMMENTS.get(last.field.full_name, "")
        newest = max(route, key=_first_release)
        if _first_release(newest) > _first_release(last):
            major, minor = _first_release(newest)
            comment += f" Since TensorFlow {major}.{minor} as part of {newest.field.name}."
        lines += textwrap.wrap(comment, 72, initial_indent="    ", subsequent_indent="    ")
    lines += ["", f"Methods: {', '.join(name for name in names if name in METHODS)}."]
    if following := [name for name in names if name not in METHODS]:
        lines += textwrap.wrap(f"Lenses that can follow: {', '.join(following)}.", 72)
    return "\n".join(lines)


def _first_release(accessor: Accessor) -> tuple[int, int]:
    spans = SPANS.get(accessor.field.containing_type.full_name, {})
    return spans.get(accessor.field.number, (RELEASES[0], None))[0]


def _path(owner: type[Message], steps: Steps, arguments: tuple[Any, ...], route: Route) -> str:
    path, remaining = owner.__qualname__, iter(arguments)
    for step, accessor in zip(steps, route, strict=True):
        if step == "at":
            path = paths.item(path, next(remaining))
        elif step == "each":
            path += "[*]"
        elif step == "where":
            next(remaining)
        elif step != "present":
            path = paths.child(path, accessor.name)
    return path


def _type(accessor: Accessor, steps: Steps) -> str:
    field = element_field(accessor.field)
    if field.message_type:
        element = short_name(field.message_type)
    elif field.enum_type:
        element = f"{short_name(field.enum_type)}.ValueType"
    else:
        element = _PYTHON_TYPES.get(field.type, "int")
    if isinstance(accessor, Map):
        return f"dict[{accessor.key_type.__name__}, {element}]"
    if isinstance(accessor, Repeated):
        return f"list[{element}]" if accessor.sequence is list else f"tuple[{element}, ...]"
    is_present = [step for step in steps if step != "where"][-1] == "present"
    return f"{element} | None" if isinstance(accessor, Maybe | Key) and not is_present else element
