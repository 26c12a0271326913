"""Compiles a sequence of steps to a function, so that reading costs what attribute access does.

Only field names from the schema reach the source. Keys and indices stay in their steps.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import CodeType
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._lenses.accessors import Accessor

Route = tuple[Accessor, ...]
Routes = Mapping[type[Message], Route]
Reader = Callable[[Any], Any]
Method = Callable[[Any, Any], Any]


def compile_reader(routes: Routes, as_list: bool, refuse: Callable[[object], Exception]) -> Method:
    """A method that gives the value, or the list of all values, for whichever owner it gets."""
    namespace: dict[str, Any] = {"refuse": refuse}
    lines = ["def read(self, message, /):"]
    for number, (owner, route) in enumerate(routes.items()):
        namespace[f"owner{number}"] = owner
        value, loops = _source(route, namespace, writing=False)
        result = f"[{value}{loops}]" if as_list else value
        lines.append(f"    if type(message) is owner{number}: return {result}")
    lines.append("    raise refuse(message)")
    exec(_compiled("\n".join(lines), "exec"), namespace)
    reader: Method = namespace["read"]
    return reader


def compile_parents(route: Route) -> Reader:
    """A function that lists the messages in which the route's last step is to be written."""
    namespace: dict[str, Any] = {}
    parent, loops = _source(route, namespace, writing=True)
    reader: Reader = eval(_compiled(f"lambda message: [{parent}{loops}]", "eval"), namespace)
    return reader


@lru_cache(maxsize=1024)  # `at` and `then` make a new lens at each call.
def _compiled(source: str, mode: str) -> CodeType:
    return compile(source, "<lens>", mode)


def _source(route: Route, namespace: dict[str, Any], writing: bool) -> tuple[str, str]:
    expression, loops = "message", ""
    for position, step in enumerate(route):
        me = f"step{len(namespace)}"
        namespace[me] = step
        rest = route[position + 1 :]
        if rest:
            # A new map value has no elements, so a traversal has no reason to create one.
            create = writing and not any(later.many for later in rest)
            expression = step.passing(expression, me, create)
        elif writing:
            break
        else:
            expression = step.reading(expression, me)
        if step.many:
            loops += f" for item{position} in {expression}"
            expression = f"item{position}"
    return expression, loops
