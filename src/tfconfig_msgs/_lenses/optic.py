"""The objects in `tfconfig_msgs.fields`: a route for each message class that a name serves."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from types import MethodType
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._lenses.accessors import Accessor, accessor_named, lens_names
from tfconfig_msgs._lenses.routes import Reader, Route, Routes, compile_parents, compile_reader
from tfconfig_msgs._lenses.update import Update
from tfconfig_msgs._runtime.mismatch import mismatch


class Optic:
    """A `Lens`, or a `Traversal` once it has passed through `each`."""

    # Python calls fastest a method of an object that has neither a dict nor a `__getattr__`.
    # These names have an underscore inside, as no lens's name has.
    __slots__ = ("_find_routes", "_is_many", "_known_writers", "_own_spelling")

    def __init__(self, spelling: str, find_routes: Callable[[], Routes], many: bool) -> None:
        self._own_spelling = spelling
        self._find_routes = find_routes
        self._is_many = many
        self._known_writers: dict[type[Message], tuple[Reader, Accessor]] = {}

    @property
    def _all_routes(self) -> Routes:
        return self._find_routes()

    @property
    def get(self) -> Reader:
        if self._is_many:
            raise AttributeError(f"{self} can reach many values, so it has `collect`, not `get`")
        return self._compile_method("get", as_list=False)

    @property
    def collect(self) -> Reader:
        return self._compile_method("collect", as_list=True)

    def _compile_method(self, name: str, as_list: bool) -> Reader:
        """Replaces the property with a method, in a class that is this object's alone."""
        read = compile_reader(self._all_routes, as_list, self._wrong_owner)
        members = {name: read, "__slots__": (), "__doc__": Optic.__doc__}
        self.__class__ = type("Lens", (type(self),), members)
        return MethodType(read, self)

    def _compile_writer(self, message: Message) -> tuple[Reader, Accessor]:
        if (route := self._all_routes.get(type(message))) is None:
            raise self._wrong_owner(message)
        writer = self._known_writers[type(message)] = compile_parents(route), route[-1]
        return writer

    def at(self, key: object, /) -> "Optic":
        found = self._derive_optic(f".at({key!r})", lambda last: _replacing(last.at(key)))
        if found is None:
            raise TypeError(f"{self} is no list or map that {key!r} can index")
        return found

    def then(self, other: "Optic", /) -> "Optic":
        if not isinstance(other, Optic):
            raise TypeError(f"`then` takes a lens or a traversal, not {type(other).__name__}")

        def onward(last: Accessor) -> Route | None:
            route = other._all_routes.get(last.target) if last.target else None
            return (last, *route) if route else None

        found = self._derive_optic(f".{other._own_spelling}", onward, other._is_many)
        if found is None:
            owners = " or ".join(owner.__qualname__ for owner in other._all_routes)
            raise TypeError(f"{other} is for {owners}, which is not what {self} reaches")
        return found

    def set(self, value: object, /) -> Update[Any]:
        # An update can be used again, and does not follow later changes to a container.
        if not isinstance(value, _SCALARS):
            if isinstance(value, list | Iterator):
                value = list(value)
            elif isinstance(value, Mapping):
                value = dict(value)
        return _Write(self, "set", value)

    def modify(self, function: Callable[[Any], object], /) -> Update[Any]:
        if not callable(function):
            raise TypeError(f"`modify` takes a function, not {type(function).__name__}")
        return _Write(self, "modify", function)

    def __repr__(self) -> str:
        return f"<{'traversal' if self._is_many else 'lens'} {self._own_spelling}>"

    def __deepcopy__(self, memo: object) -> "Optic":
        return self

    def __dir__(self) -> list[str]:
        names = {"collect", "modify", "set", "then"} | (set() if self._is_many else {"get"})
        for *_, last in self._all_routes.values():
            names.update(lens_names(last.target) if last.target else ())
            names.update(("at", "each") if last.each() else ())
        return sorted(names)

    def _derive_optic(
        self, suffix: str, new_ending: Callable[[Accessor], Route | None], many: bool = False
    ) -> "Optic | None":
        """The optic whose routes have their last step replaced; owners that cannot, drop out."""
        routes = {
            owner: route[:-1] + ending
            for owner, route in self._all_routes.items()
            if (ending := new_ending(route[-1]))
        }
        if not routes:
            return None
        goes_on = any(route[-1].target or route[-1].each() for route in routes.values())
        return (Chain if goes_on else Optic)(
            self._own_spelling + suffix, lambda: routes, many or self._is_many
        )

    def _wrong_owner(self, message: object) -> TypeError:
        return TypeError(f"{self._own_spelling}: {mismatch(self._all_routes, message)}")


class Chain(Optic):
    """A `Lens` or `Traversal`. Each one that can follow it is made on first use."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name == "get":
            return super().get  # Raises again the error that led here.
        if name == "each":
            found = self._derive_optic(".each", lambda last: _replacing(last.each()), many=True)
        else:
            found = self._derive_optic(f".{name}", lambda last: _following(last, name))
        if found is None:
            raise AttributeError(f"{self} has no attribute {name!r}", name=name, obj=self)
        vars(self)[name] = found
        return found


_SCALARS = (int, str, float)


class _Write(Update[Any]):
    __slots__ = ("_argument", "_optic", "_verb")

    def __init__(self, optic: Optic, verb: str, argument: Any) -> None:
        self._optic = optic
        self._verb = verb
        self._argument = argument

    def _apply(self, message: Any) -> None:
        optic = self._optic
        parents, step = optic._known_writers.get(type(message)) or optic._compile_writer(message)
        for parent in parents(message):
            if self._verb == "set":
                step.set(parent, self._argument)
            else:
                step.modify(parent, self._argument)

    def __repr__(self) -> str:
        return f"<update {self._optic._own_spelling}.{self._verb}({self._argument!r})>"


def _replacing(step: Accessor | None) -> Route | None:
    return (step,) if step else None


def _following(last: Accessor, name: str) -> Route | None:
    step = accessor_named(last.target, name) if last.target else None
    return (last, step) if step else None


def make_lens(name: str, *owners: type[Message]) -> Optic:
    """The lens of that name for all of `owners`. It does no work until it is used."""
    # Messages are not hashable, but their classes are, which mypy does not tell apart.
    return Chain(name, partial(_first_steps, name, owners), False)  # type: ignore[arg-type]


@cache
def _first_steps(name: str, owners: tuple[type[Message], ...]) -> Routes:
    return {owner: (step,) for owner in owners if (step := accessor_named(owner, name))}
