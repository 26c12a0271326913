"""Lenses and traversals as objects.

Each path has a class of its own, which holds what was compiled for it. An object adds only the
keys of its `at`s and the predicates of its `where`s, so making one is cheap.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from operator import methodcaller
from types import MethodType
from typing import Any, ClassVar, NoReturn

from google.protobuf.message import Message

from tfconfig_msgs._lenses.accessors import (
    Accessor,
    Container,
    Repeated,
    can_be_absent,
    is_list_like,
)
from tfconfig_msgs._lenses.routes import (
    Method,
    Owner,
    Routes,
    Steps,
    compile_places,
    compile_reader,
    lens_names,
    possible_names,
    route_of,
)
from tfconfig_msgs._lenses.update import Update, detached
from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.public import public

_SCALARS = frozenset({bool, int, float, str, bytes, type(None)})
_MOST_KNOWN_KEYS = 256  # The most lenses kept for each path. Those of further keys are made anew.


class Optic:
    """A `Lens`, or a `Traversal` once it has passed through `each`, `present` or `where`."""

    # The private names have an underscore inside, as no lens's name has.
    __slots__ = ("_own_arguments",)
    _own_arguments: tuple[Any, ...]
    _own_steps: ClassVar[Steps]
    _own_routes: ClassVar[Routes]
    _after_at: ClassVar[dict[type, type[Optic]]]  # The next class, by the type of the key.
    _known_keys: ClassVar[dict[object, Optic]]  # Lenses by key, if that is the only argument.
    _after_then: ClassVar[dict[type, Optic]]  # Joined lenses without arguments, by the second.
    _known_writers: ClassVar[dict[type, tuple[Method, Accessor]]]  # By the message's class.

    # Each of these four properties replaces itself, in the path's class, on first use.
    @property
    def get(self) -> Callable[[Any], Any]:
        if self._is_traversal():
            raise AttributeError(f"{self} can reach many values, so it has `collect`, not `get`")
        return self._compile_reader("get", as_list=False)

    @property
    def collect(self) -> Callable[[Any], Any]:
        return self._compile_reader("collect", as_list=True)

    @property
    def each(self) -> Optic:
        return self._follow_step("each")

    @property
    def present(self) -> Optic:
        if not self._owners_reaching(can_be_absent):
            raise AttributeError(f"{self} has no `present`, which follows a `maybe_` lens or `at`")
        return self._follow_step("present")

    def at(self, key: object, /) -> Optic:
        cls = self._after_at.get(type(key)) or self._class_after_at(key)
        optic = cls._known_keys.get(key)
        if optic is None:
            optic = _instance(cls, (*self._own_arguments, key))
            if len(cls._known_keys) < _MOST_KNOWN_KEYS and not self._own_arguments:
                cls._known_keys[key] = optic
        return optic

    def where(self, predicate: Callable[[Any], object], /) -> Optic:
        _require_function("where", predicate)
        cls = _class_of((*self._own_steps, "where"), *self._own_routes)
        return _instance(cls, (*self._own_arguments, predicate))

    def then(self, other: Optic, /) -> Optic:
        return self._after_then.get(type(other)) or self._join_with(other)

    def set(self, value: object, /) -> Update[Any]:
        if type(value) not in _SCALARS:
            value = self._snapshot_of(value)
        return Update(((self, "set", value),))

    def modify(self, function: Callable[[Any], object], /) -> Update[Any]:
        _require_function("modify", function)
        return Update(((self, "modify", function),))

    def append(self, *values: object) -> Update[Any]:
        owners = self._owners_reaching(lambda last: isinstance(last, Repeated))
        if not owners:
            raise TypeError(f"{self} is no list, so nothing can be appended to it")
        lists = _instance(_class_of(self._own_steps, *owners), self._own_arguments)
        return Update(((lists, "append", tuple(map(detached, values))),))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Optic):
            return NotImplemented
        return self._full_path() == other._full_path()

    def __hash__(self) -> int:
        return hash(self._full_path())

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_lens, (tuple(self._own_routes), self._own_steps, self._own_arguments)

    def __deepcopy__(self, memo: object) -> Optic:
        return self

    def __setattr__(self, name: str, value: object) -> NoReturn:
        from tfconfig_msgs._lenses.explaining import cannot_assign

        raise AttributeError(
            cannot_assign(f"{self._own_spelling()}.", name, value, self._next_names())
        )

    def __delattr__(self, name: str) -> NoReturn:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self._own_spelling()}>"

    def __dir__(self) -> list[str]:
        names = {"collect", "modify", "set", "then", "where", *self._next_names()}
        if not self._is_traversal():
            names.add("get")
        if self._owners_reaching(lambda last: isinstance(last, Container)):
            names.update(["at", "each"])
        if self._owners_reaching(lambda last: isinstance(last, Repeated)):
            names.add("append")
        if self._owners_reaching(can_be_absent):
            names.add("present")
        return sorted(names)

    def _full_path(self) -> tuple[object, ...]:
        return frozenset(self._own_routes), self._own_steps, self._own_arguments

    def _is_traversal(self) -> bool:
        return type(self).__name__ == "Traversal"

    def _own_spelling(self) -> str:
        arguments = iter(self._own_arguments)
        return ".".join(
            f"{step}({next(arguments)!r})" if step in ("at", "where") else step
            for step in self._own_steps
        )

    def _help_text(self) -> str:
        from tfconfig_msgs._lenses.explaining import help_text

        return help_text(self._own_steps, self._own_arguments, self._own_routes, dir(self))

    def _next_names(self) -> list[str]:
        targets = [route[-1].target for route in self._own_routes.values()]
        return [name for target in targets if target for name in lens_names(target)]

    def _owners_reaching(self, fits: Callable[[Accessor], bool]) -> list[Owner]:
        return [owner for owner, route in self._own_routes.items() if fits(route[-1])]

    def _follow_step(self, step: str) -> Optic:
        steps = (*self._own_steps, step)
        owners = [owner for owner in self._own_routes if route_of(owner, steps)]
        if not owners:
            from tfconfig_msgs._lenses.explaining import no_such_lens

            raise AttributeError(no_such_lens(str(self), step, self._next_names()))
        cls = _class_of(steps, *owners)
        following = _instance(cls, self._own_arguments)
        if self._own_arguments:
            setattr(type(self), step, property(lambda self: _instance(cls, self._own_arguments)))
        else:
            setattr(type(self), step, following)
        return following

    def _class_after_at(self, key: object) -> type[Optic]:
        owners = self._owners_reaching(
            lambda last: isinstance(last, Container) and isinstance(key, last.key_type)
        )
        if not owners:
            raise TypeError(f"{self} is no list or map that {key!r} can index")
        cls = self._after_at[type(key)] = _class_of((*self._own_steps, "at"), *owners)
        return cls

    def _join_with(self, other: object) -> Optic:
        if not isinstance(other, Optic):
            raise TypeError(f"`then` takes a lens or a traversal, not {type(other).__name__}")
        cls = _joined_class(self.__class__, other.__class__)  # type: ignore[arg-type]  # Classes do hash.
        if cls is None:
            names = " or ".join(owner.__qualname__ for owner in other._own_routes)
            raise TypeError(f"{other} is for {names}, which is not what {self} reaches")
        joined = _instance(cls, self._own_arguments + other._own_arguments)
        if not joined._own_arguments:
            self._after_then[type(other)] = joined
        return joined

    def _compile_reader(self, name: str, as_list: bool) -> Callable[[Any], Any]:
        read = compile_reader(self._own_steps, self._own_routes, as_list)
        read.__name__ = name  # A bound method pickles by its name.
        setattr(type(self), name, read)
        return MethodType(read, self)

    def _compile_writer(self, message: Message) -> tuple[Method, Accessor]:
        route = self._own_routes[type(message)]
        writer = self._known_writers[type(message)] = (
            compile_places(self._own_steps, route),
            route[-1],
        )
        return writer

    def _as_owner(self, message: object) -> Any:
        """The message in one of the classes that the lens starts from."""
        try:
            return adopted(message, *self._own_routes)
        except TypeError as error:
            raise TypeError(f"{self._own_spelling()}: {error}") from None

    def _snapshot_of(self, value: Any) -> object:
        """The value as it is now, whatever happens to the original."""
        if isinstance(value, Mapping):
            return {key: detached(element) for key, element in value.items()}
        if is_list_like(value) and self._owners_reaching(lambda last: isinstance(last, Repeated)):
            return [detached(element) for element in value]
        return detached(value)


_set_arguments = vars(Optic)["_own_arguments"].__set__


def root_lens(name: str, *owners: Owner) -> Optic:
    return _instance(_class_of((name,), *owners), ())


@public("tfconfig_msgs.lens")
def _restore_lens(owners: tuple[Owner, ...], steps: Steps, arguments: tuple[Any, ...]) -> Optic:
    """Stored pickles call this, so its parameters must stay."""
    return _instance(_class_of(steps, *owners), arguments)


def _instance(cls: type[Optic], arguments: tuple[Any, ...]) -> Optic:
    optic = cls()
    _set_arguments(optic, arguments)
    return optic


@cache
def _class_of(steps: Steps, *owners: Owner) -> type[Optic]:
    routes = {owner: route_of(owner, steps) for owner in owners}
    name = "Lens" if {"each", "present", "where"}.isdisjoint(steps) else "Traversal"
    members: dict[str, object] = {
        "__slots__": (),
        "__module__": "tfconfig_msgs",
        "__doc__": property(Optic._help_text),
        "_own_steps": steps,
        "_own_routes": routes,
        "_after_at": {},
        "_known_keys": {},
        "_after_then": {},
        "_known_writers": {},
    }
    # Not a `__getattr__`, which would slow every call of a method.
    for route in routes.values():
        if target := route[-1].target:
            for step in possible_names(target):
                members[step] = property(methodcaller("_follow_step", step))
    return type(name, (Optic,), members)


@cache
def _joined_class(first: Any, second: Any) -> type[Optic] | None:
    routes = first._own_routes.items()
    owners = [owner for owner, route in routes if route[-1].target in second._own_routes]
    return _class_of(first._own_steps + second._own_steps, *owners) if owners else None


def _require_function(verb: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"`{verb}` takes a function, not {type(function).__name__}")
