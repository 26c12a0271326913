"""One step of a lens: how to read, write and pass through one kind of field."""

import keyword
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from tfconfig_msgs._lenses.names import MAYBE, VEC, lens_name
from tfconfig_msgs._runtime.mismatch import mismatch
from tfconfig_msgs._runtime.reflect import (
    Field,
    MessageType,
    element_field,
    is_map,
    is_optional,
    is_repeated,
)

Function = Callable[[Any], Any]


class Accessor:
    """A singular field, and the base of the other steps.

    Reading is compiled, so a step gives its part of the source: `parent` is the expression for
    the message that has the field, and `me` the variable that holds the step.
    """

    many = False

    def __init__(self, field: Field) -> None:
        self.field = field
        self.name: str = field.name
        self.enum = field.enum_type
        element = element_field(field).message_type
        self.element_class = None if element is None else GetMessageClass(element)

    @property
    def target(self) -> type[Message] | None:
        """The class whose lenses can follow this step."""
        return self.element_class

    def attribute(self, parent: str) -> str:
        if keyword.iskeyword(self.name):
            return f"getattr({parent}, {self.name!r})"
        return f"{parent}.{self.name}"

    def reading(self, parent: str, me: str) -> str:
        """Source for the value."""
        return self.attribute(parent)

    def passing(self, parent: str, me: str, create: bool) -> str:
        """Source for the message in which the next step goes on."""
        return self.reading(parent, me)

    def at(self, key: object) -> "Accessor | None":
        return None

    def each(self) -> "Accessor | None":
        return None

    def read(self, parent: Message) -> Any:
        return getattr(parent, self.name)

    def write(self, parent: Message, value: Any) -> None:
        if self.element_class is None:
            # Older releases take False for 0, which for a toggle is DEFAULT and not OFF.
            if self.enum and isinstance(value, bool):
                raise TypeError(f"expected a {self.enum.name}, got bool")
            setattr(parent, self.name, value)
        else:
            self.fill(getattr(parent, self.name), value)

    def modify(self, parent: Message, function: Function) -> None:
        self.set(parent, function(_detached(self.read(parent))))

    def set(self, parent: Message, value: Any) -> None:
        """`write`, with the field named in protobuf's complaints."""
        try:
            self.write(parent, value)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"cannot set {self.field.full_name}: {error}") from None

    def fill(self, place: Message, value: object) -> None:
        if not isinstance(value, Message) or type(value) is not self.element_class:
            raise TypeError(mismatch([type(place)], value))
        place.CopyFrom(value)
        place.SetInParent()


class Maybe(Accessor):
    """A field that can be absent, which reads as None."""

    def reading(self, parent: str, me: str) -> str:
        return f"{me}.read({parent})"

    def passing(self, parent: str, me: str, create: bool) -> str:
        return self.attribute(parent)

    def read(self, parent: Message) -> Any:
        return getattr(parent, self.name) if parent.HasField(self.name) else None

    def write(self, parent: Message, value: Any) -> None:
        if value is None:
            _clear(parent, self.name)
        else:
            super().write(parent, value)


class Repeated(Accessor):
    """A whole repeated field, as a list or a tuple."""

    def __init__(self, field: Field, sequence: Callable[[Iterable[Any]], object]) -> None:
        super().__init__(field)
        self.sequence = sequence

    @property
    def target(self) -> None:
        return None

    def reading(self, parent: str, me: str) -> str:
        return f"{me}.sequence({self.attribute(parent)})"

    def at(self, key: object) -> Accessor | None:
        return Index(self.field, key) if isinstance(key, int) else None

    def each(self) -> Accessor:
        return Each(self.field)

    def read(self, parent: Message) -> Any:
        return self.sequence(getattr(parent, self.name))

    def write(self, parent: Message, value: Any) -> None:
        if isinstance(value, str | bytes | bytearray | Mapping) or not isinstance(value, Iterable):
            raise TypeError(f"expected a list, got {type(value).__name__}")
        items = list(value)
        _clear(parent, self.name)
        container = getattr(parent, self.name)
        if self.element_class is None:
            container.extend(items)
        else:
            for item in items:
                self.fill(container.add(), item)


class Index(Accessor):
    """One element of a repeated field."""

    def __init__(self, field: Field, key: object) -> None:
        super().__init__(field)
        self.key = key

    def reading(self, parent: str, me: str) -> str:
        return f"{me}.read({parent})"

    def read(self, parent: Message) -> Any:
        container = getattr(parent, self.name)
        try:
            return container[self.key]
        except IndexError:
            size = len(container)
            raise IndexError(f"no index {self.key} in {self.name}, of length {size}") from None

    def write(self, parent: Message, value: Any) -> None:
        present = Index.read(self, parent)
        if self.element_class is None:
            getattr(parent, self.name)[self.key] = value
        else:
            self.fill(present, value)


class Map(Accessor):
    """A whole map field, as a dict in key order."""

    @property
    def target(self) -> None:
        return None

    def reading(self, parent: str, me: str) -> str:
        return f"{me}.read({parent})"

    def at(self, key: object) -> Accessor | None:
        key_type = type(self.field.message_type.fields_by_name["key"].default_value)
        return Key(self.field, key) if isinstance(key, key_type) else None

    def each(self) -> Accessor:
        return EachValue(self.field)

    def read(self, parent: Message) -> Any:
        container = getattr(parent, self.name)
        return {key: container[key] for key in sorted(container)}

    def write(self, parent: Message, value: Any) -> None:
        if not isinstance(value, Mapping):
            raise TypeError(f"expected a dict, got {type(value).__name__}")
        _clear(parent, self.name)
        container = getattr(parent, self.name)
        for key, item in value.items():
            _store(self, container, key, item)


class Key(Index):
    """One value of a map, which reads as None when the key is absent."""

    def passing(self, parent: str, me: str, create: bool) -> str:
        # Indexing a protobuf map inserts the key.
        return f"{self.attribute(parent)}[{me}.key]" if create else f"{me}.read_or_empty({parent})"

    def read(self, parent: Message) -> Any:
        container = getattr(parent, self.name)
        return container[self.key] if self.key in container else None  # noqa: SIM401

    def read_or_empty(self, parent: Message) -> Any:
        found = self.read(parent)
        if found is None and self.element_class is not None:
            return self.element_class()
        return found

    def write(self, parent: Message, value: Any) -> None:
        parent.SetInParent()
        container = getattr(parent, self.name)
        if value is not None:
            _store(self, container, self.key, value)
        elif self.key in container:
            del container[self.key]


class Each(Accessor):
    """Every element of a repeated field."""

    many = True
    one: type[Index] = Index

    def keys(self, parent: Message) -> Iterable[object]:
        return range(len(getattr(parent, self.name)))

    def modify(self, parent: Message, function: Function) -> None:
        element = self.one(self.field, None)
        for element.key in self.keys(parent):
            element.modify(parent, function)

    def set(self, parent: Message, value: Any) -> None:
        self.modify(parent, lambda _: value)


class EachValue(Each):
    """Every value of a map, in key order."""

    class _Value(Key):
        def write(self, parent: Message, value: Any) -> None:
            # Unlike `at`, a traversal cannot delete.
            _store(self, getattr(parent, self.name), self.key, value)

    one = _Value

    def reading(self, parent: str, me: str) -> str:
        return f"{me}.read({parent})"

    def keys(self, parent: Message) -> Iterable[object]:
        return sorted(getattr(parent, self.name))

    def read(self, parent: Message) -> Any:
        container = getattr(parent, self.name)
        return [container[key] for key in sorted(container)]


def accessor_named(owner: type[Message], name: str) -> Accessor | None:
    """The step for the lens of that name on a message class, if there is one."""
    field = _fields_by_lens(owner.DESCRIPTOR).get(name.removeprefix(MAYBE).removeprefix(VEC))
    if field is None:
        return None
    if name.startswith(MAYBE):
        return Maybe(field) if is_optional(field) and not name.startswith(MAYBE + VEC) else None
    if name.startswith(VEC):
        return Repeated(field, tuple) if is_repeated(field) and not is_map(field) else None
    if is_repeated(field):
        return Map(field) if is_map(field) else Repeated(field, list)
    return Accessor(field)


def lens_names(owner: type[Message]) -> list[str]:
    names = (p + name for name in _fields_by_lens(owner.DESCRIPTOR) for p in ("", MAYBE, VEC))
    return [name for name in names if accessor_named(owner, name)]


@cache
def _fields_by_lens(message: MessageType) -> dict[str, Field]:
    return {lens_name(field.name): field for field in message.fields}


def _detached(value: Any) -> Any:
    """A function may keep what it is given, or return a part of it, so it gets a copy."""
    if not isinstance(value, Message):
        return value  # Elements of a list or dict come loose when their field is cleared.
    copy = type(value)()
    copy.CopyFrom(value)
    return copy


def _clear(parent: Message, name: str) -> None:
    parent.SetInParent()
    parent.ClearField(name)


def _store(step: Accessor, container: Any, key: object, value: object) -> None:
    if step.element_class is None:
        container[key] = value
    else:
        step.fill(container[key], value)
