"""How to read, write and pass through each kind of field, or one element of it."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.message import Message

from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.reflect import Field, element_field
from tfconfig_msgs._runtime.versions import class_of


class Accessor:
    """A singular field, and the base of the other accessors.

    `parent` is the message that has the field, and `key` an element's index or key, else None.
    Reading is compiled, so `reading`, `passing` and `presence` take and give source text, in
    which `me` is the variable that holds the accessor.
    """

    def __init__(self, field: Field) -> None:
        self.field = field
        self.name: str = field.name
        element = element_field(field)
        self.enum = element.enum_type
        self.element_class: type[Message] | None = None
        if element.message_type is not None:
            self.element_class = class_of(element.message_type)

    @property
    def target(self) -> type[Message] | None:
        """The class whose lenses can follow this accessor."""
        return self.element_class

    def attribute(self, parent: str) -> str:
        if keyword.iskeyword(self.name):
            return f"getattr({parent}, {self.name!r})"
        return f"{parent}.{self.name}"

    def reading(self, parent: str, key: str, me: str) -> str:
        """Source for the value."""
        return self.attribute(parent)

    def passing(self, parent: str, key: str, me: str, create: bool) -> str:
        """Source for the message in which the next accessor goes on."""
        return self.reading(parent, key, me)

    def presence(self, parent: str, key: str) -> str | None:
        """Source for the test of `present`, or None where `present` cannot follow."""
        return None

    def when_present(self) -> Accessor:
        """The accessor after `present`, through which None does not pass."""
        return self

    def read(self, parent: Message, key: Any) -> Any:
        return getattr(parent, self.name)

    def set(self, parent: Message, key: Any, value: Any) -> None:
        if self.element_class is None:
            if self.enum:
                self._require_no_bool(value)
            setattr(parent, self.name, value)
        else:
            self._fill(getattr(parent, self.name), value)

    def _fill(self, place: Message, value: object) -> None:
        place.CopyFrom(adopted(value, type(place)))
        place.SetInParent()

    def _require_no_bool(self, value: object) -> None:
        # Older releases take False for 0, which for a toggle is DEFAULT and not OFF.
        if self.enum and isinstance(value, bool):
            raise TypeError(f"expected a {self.enum.name}, got bool")

    def _store(self, container: Any, key: Any, value: object) -> None:
        if self.element_class is None:
            self._require_no_bool(value)
            container[key] = value
        else:
            self._fill(container[key], value)

    def _clear(self, parent: Message) -> None:
        parent.SetInParent()
        parent.ClearField(self.name)


class Maybe(Accessor):
    """A field that can be absent, which reads as None."""

    def reading(self, parent: str, key: str, me: str) -> str:
        return f"{me}.read({parent}, None)"

    def passing(self, parent: str, key: str, me: str, create: bool) -> str:
        return self.attribute(parent)

    def presence(self, parent: str, key: str) -> str:
        return f"{parent}.HasField({self.name!r})"

    def when_present(self) -> Accessor:
        return _PresentField(self.field)

    def read(self, parent: Message, key: Any) -> Any:
        return getattr(parent, self.name) if parent.HasField(self.name) else None

    def set(self, parent: Message, key: Any, value: Any) -> None:
        if value is None:
            self._clear(parent)
        else:
            super().set(parent, key, value)


class _PresentField(Maybe):
    set = Accessor.set


class Index(Accessor):
    """One element of a repeated field."""

    def reading(self, parent: str, key: str, me: str) -> str:
        return f"{me}.read({parent}, {key})"

    def presence(self, parent: str, key: str) -> str | None:
        return f"-len({self.attribute(parent)}) <= {key} < len({self.attribute(parent)})"

    def read(self, parent: Message, key: Any) -> Any:
        container = getattr(parent, self.name)
        try:
            return container[key]
        except IndexError:
            raise IndexError(f"no index {key} in {self.name}, of length {len(container)}") from None

    def set(self, parent: Message, key: Any, value: Any) -> None:
        self.read(parent, key)  # Raises IndexError for a bad index.
        self._store(getattr(parent, self.name), key, value)


class Key(Accessor):
    """One value of a map, which reads as None when the key is absent."""

    def reading(self, parent: str, key: str, me: str) -> str:
        return f"{self.attribute(parent)}.get({key})"

    def passing(self, parent: str, key: str, me: str, create: bool) -> str:
        if create:  # Indexing a protobuf map inserts the key.
            return f"{self.attribute(parent)}[{key}]"
        return f"({self.reading(parent, key, me)} or {me}.element_class())"

    def presence(self, parent: str, key: str) -> str:
        return f"{key} in {self.attribute(parent)}"

    def when_present(self) -> Accessor:
        return _PresentKey(self.field)

    def read(self, parent: Message, key: Any) -> Any:
        return getattr(parent, self.name).get(key)

    def set(self, parent: Message, key: Any, value: Any) -> None:
        container = getattr(parent, self.name)
        if value is not None:
            self._store(container, key, value)
            return
        parent.SetInParent()
        if key in container:
            del container[key]


class _PresentKey(Key):
    def set(self, parent: Message, key: Any, value: Any) -> None:
        self._store(getattr(parent, self.name), key, value)


class Each(Index):
    """Every element of a repeated field, as the place of each in turn."""

    def presence(self, parent: str, key: str) -> None:
        return None

    def elements(self, parent: str) -> str:
        """Source for the elements."""
        return self.attribute(parent)

    def items(self, parent: str) -> str:
        """Source for the pairs of key and element."""
        return f"enumerate({self.attribute(parent)})"


class EachValue(Each):
    """Every value of a map, in key order. Unlike `Key`, this cannot delete a value."""

    def elements(self, parent: str) -> str:
        return f"(value for _, value in {self.items(parent)})"

    def items(self, parent: str) -> str:
        return f"sorted({self.attribute(parent)}.items())"


class Container(Accessor):
    """A whole list or map, which `at` and `each` lead into."""

    key_type: type
    at: Accessor
    each: Each

    @property
    def target(self) -> None:
        return None


class Repeated(Container):
    """A whole repeated field, as a list or a tuple."""

    def __init__(self, field: Field, sequence: Callable[[Iterable[Any]], object]) -> None:
        super().__init__(field)
        self.sequence = sequence
        self.key_type, self.at, self.each = int, Index(field), Each(field)

    def reading(self, parent: str, key: str, me: str) -> str:
        return f"{me}.sequence({self.attribute(parent)})"

    def read(self, parent: Message, key: Any) -> Any:
        return self.sequence(getattr(parent, self.name))

    def set(self, parent: Message, key: Any, value: Any) -> None:
        if not is_list_like(value):
            raise TypeError(f"expected a list, got {type(value).__name__}")
        elements = list(value)
        self._clear(parent)
        self.append(parent, key, elements)

    def append(self, parent: Message, key: Any, elements: Any) -> None:
        parent.SetInParent()
        container = getattr(parent, self.name)
        if self.element_class is None:
            if self.enum:
                for element in elements:
                    self._require_no_bool(element)
            container.extend(elements)
        else:
            for element in elements:
                self._fill(container.add(), element)


class Map(Container):
    """A whole map field, as a dict in key order."""

    def __init__(self, field: Field) -> None:
        super().__init__(field)
        self.key_type = type(field.message_type.fields_by_name["key"].default_value)
        self.at, self.each = Key(field), EachValue(field)

    def reading(self, parent: str, key: str, me: str) -> str:
        return f"{me}.read({parent}, None)"

    def read(self, parent: Message, key: Any) -> Any:
        container = getattr(parent, self.name)
        return {key: container[key] for key in sorted(container)}

    def set(self, parent: Message, key: Any, value: Any) -> None:
        if not isinstance(value, Mapping):
            raise TypeError(f"expected a dict, got {type(value).__name__}")
        self._clear(parent)
        container = getattr(parent, self.name)
        for own_key, element in value.items():
            self._store(container, own_key, element)


def is_list_like(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | bytearray | Mapping)


def can_be_absent(accessor: Accessor) -> bool:
    return accessor.presence("", "") is not None
