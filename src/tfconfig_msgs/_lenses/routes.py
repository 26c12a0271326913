"""Resolves a lens's steps on one message class, and compiles them to plain attribute access.

The steps of `attr.at("T").list.i.each.where(p)` are `attr, at, list, i, each, where`, and its
arguments are `"T"` and `p`. Only field names from the schema reach the compiled source.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from tfconfig_msgs._lenses.accessors import (
    Accessor,
    Container,
    Each,
    Map,
    Maybe,
    Repeated,
    can_be_absent,
)
from tfconfig_msgs._lenses.names import MAYBE, VEC, lens_name
from tfconfig_msgs._runtime.reflect import Field, MessageType, is_map, is_optional, is_repeated

Steps = tuple[str, ...]
Route = tuple[Accessor, ...]  # For each step, the accessor of what the lens reaches so far.
Owner = Any  # A message class. mypy takes `type[Message]` for unhashable, as messages are.
Routes = Mapping[Owner, Route]
Method = Callable[[Any, Any], Any]  # Takes the lens and a message.


@cache
def route_of(owner: Owner, steps: Steps) -> Route:
    """The route of the steps from a message class, or an empty route if they do not fit it."""
    *before, step = steps
    if not before:
        first = _field_accessor(owner, step)
        return (first,) if first else ()
    route = route_of(owner, tuple(before))
    following = _accessor_after(route[-1], step) if route else None
    return (*route, following) if following else ()


def lens_names(owner: Owner) -> list[str]:
    return [name for name in possible_names(owner) if _field_accessor(owner, name)]


def possible_names(owner: Owner) -> list[str]:
    """The names of a message's lenses, and the names that people write for them by mistake."""
    names = []
    for name, field in _fields_by_lens(owner.DESCRIPTOR).items():
        names += [name, MAYBE + name, VEC + name]
        if "_" in field.name.strip("_"):
            names.append(field.name)
    return names


def _accessor_after(last: Accessor, step: str) -> Accessor | None:
    if step == "where":
        return last
    if step == "present":
        return last.when_present() if can_be_absent(last) else None
    if isinstance(last, Container):
        return {"at": last.at, "each": last.each}.get(step)
    return _field_accessor(last.target, step) if last.target else None


def _field_accessor(owner: Owner, name: str) -> Accessor | None:
    fields = _fields_by_lens(owner.DESCRIPTOR)
    if field := fields.get(name):
        if is_map(field):
            return Map(field)
        return Repeated(field, list) if is_repeated(field) else Accessor(field)
    if field := fields.get(name.removeprefix(MAYBE)):
        return Maybe(field) if is_optional(field) else None
    if field := fields.get(name.removeprefix(VEC)):
        return Repeated(field, tuple) if is_repeated(field) and not is_map(field) else None
    return None


@cache
def _fields_by_lens(message: MessageType) -> dict[str, Field]:
    return {lens_name(field.name): field for field in message.fields}


def compile_reader(steps: Steps, routes: Routes, as_list: bool) -> Method:
    """A method that gives the value, or the list of all values. For `gpuOptions.allowGrowth`:

    def read(self, message, /):
        if type(message) is owner0: return message.gpu_options.allow_growth
        return read(self, self._as_owner(message))
    """
    namespace: dict[str, Any] = {}
    lines = ["def read(self, message, /):"]
    for number, (owner, route) in enumerate(routes.items()):
        namespace[f"owner{number}"] = owner
        source = _Source(steps, route, namespace, with_keys=False)
        result = source.list_of(source.value) if as_list else source.value
        lines.append(f"    if type(message) is owner{number}: return {result}")
    lines.append("    return read(self, self._as_owner(message))")
    return _defined("read", lines, namespace)


def compile_places(steps: Steps, route: Route) -> Method:
    """A method that lists the parent and the key of each value, and creates absent parents.

    The list is whole before anything is written, so predicates see the message as it was.
    """
    namespace: dict[str, Any] = {}
    source = _Source(steps, route, namespace, with_keys=True)
    places = source.list_of(f"({source.created_parent}, {source.key})")
    return _defined("places", [f"def places(self, message): return {places}"], namespace)


def _defined(name: str, lines: list[str], namespace: dict[str, Any]) -> Method:
    # Not `compile`, whose first call costs a millisecond or more.
    exec("\n".join(lines), namespace)
    function: Method = namespace[name]
    return function


class _Source:
    """The expressions for what a route reaches, and the `for` and `if` clauses that they need."""

    def __init__(
        self, steps: Steps, route: Route, namespace: dict[str, Any], with_keys: bool
    ) -> None:
        self._clauses: list[str] = []
        self.value, self.key = "", "None"
        # Reading must not create an absent map value, and writing must. So each has two forms.
        parent = self.created_parent = onward = created_onward = "message"
        arguments = (f"self._own_arguments[{index}]" for index in range(len(steps)))
        for position, (step, accessor) in enumerate(zip(steps, route, strict=True)):
            me = f"accessor{len(namespace)}"
            namespace[me] = accessor
            if step == "where":
                self._clauses.append(f"if {next(arguments)}({self.value})")
            elif step == "present":
                self._clauses.append(f"if {accessor.presence(parent, self.key)}")
            elif isinstance(accessor, Each):
                self.key, self.value = f"key{position}", f"item{position}"
                if with_keys:
                    self._clauses.append(
                        f"for {self.key}, {self.value} in {accessor.items(parent)}"
                    )
                else:
                    self._clauses.append(f"for {self.value} in {accessor.elements(parent)}")
                onward = created_onward = self.value
            else:
                if step == "at":  # An element has the same parent as its list or map.
                    self.key = next(arguments)
                else:
                    self.key, parent, self.created_parent = "None", onward, created_onward
                self.value = accessor.reading(parent, self.key, me)
                onward = accessor.passing(parent, self.key, me, create=False)
                created_onward = accessor.passing(self.created_parent, self.key, me, create=True)

    def list_of(self, expression: str) -> str:
        clauses = self._clauses
        if clauses and clauses[0].startswith("if"):
            clauses = ["for _ in [None]", *clauses]
        return f"[{' '.join([expression, *clauses])}]"
