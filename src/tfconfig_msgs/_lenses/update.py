"""Updates, kept apart from `lens.py`, whose protocols a running program need not build."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Generic, TypeVar, overload

from google.protobuf.message import Message

from tfconfig_msgs._runtime.foreign import converted
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.reflect import copy_of

_S = TypeVar("_S", contravariant=True)
_M = TypeVar("_M", bound=Message)
# A lens, `set`, `modify` or `append`, and its argument. Stored pickles hold these.
_Change = tuple[Any, str, Any]


@public("tfconfig_msgs")
class Update(Generic[_S]):
    """A change to a message of type `S`, made by a lens's `set`, `modify` or `append`.

    `message & update` gives a changed copy, and `first & second` an update that does both.
    """

    __slots__ = ("_changes",)

    def __init__(self, changes: tuple[_Change, ...] = (), /) -> None:
        self._changes = changes

    def __and__(self, other: Update[_S], /) -> Update[_S]:
        if not isinstance(other, Update):
            return NotImplemented
        return Update(self._changes + other._changes)

    @overload
    def __rand__(self: Update[_M], left: _M, /) -> _M: ...
    # Only for type checkers: where the left update serves more messages than this one.
    @overload
    def __rand__(self, left: Update[_S], /) -> Update[_S]: ...
    def __rand__(self, left: Any, /) -> Any:
        return _changed(left, self._changes)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Update):
            return NotImplemented
        return self._changes == other._changes

    def __hash__(self) -> int:
        # Without the arguments, as messages and lists have no hash.
        return hash(tuple((lens, verb) for lens, verb, _ in self._changes))

    def __reduce__(self) -> tuple[object, ...]:
        return Update, (self._changes,)

    def __repr__(self) -> str:
        calls = []
        for lens, verb, argument in self._changes:
            arguments = argument if verb == "append" else [argument]
            calls.append(f"{lens._own_spelling()}.{verb}({', '.join(map(repr, arguments))})")
        return f"<update {' & '.join(calls)}>"


@public("tfconfig_msgs")
def updated(message: _M, /, *updates: Update[_M]) -> _M:
    """One copy of `message` with all updates applied in order."""
    changes: list[_Change] = []
    for update in updates:
        if not isinstance(update, Update):
            raise TypeError(f"expected a lens's `set(...)` or `modify(...)`, got {update!r}")
        changes += update._changes
    return _changed(message, changes)


def _changed(message: _M, changes: Sequence[_Change]) -> _M:
    if not isinstance(message, Message):
        raise TypeError(f"only a message can be updated, not {message!r}")
    result = copy_of(message)
    for lens, verb, argument in changes:
        writer = lens._known_writers.get(type(result))
        if writer is None:
            own = lens._as_owner(result)
            if own is not result:  # TensorFlow's message, which is given back in its own class.
                return converted(_changed(own, changes), type(message))
            writer = lens._compile_writer(result)
        places, accessor = writer
        for parent, key in places(lens, result):
            value = argument
            if verb == "modify":
                # The function may keep what it is given, or return a part of it. The elements of a
                # list or a dict need no copy: they come loose when their field is cleared.
                value = argument(detached(accessor.read(parent, key)))
            try:
                if verb == "append":
                    accessor.append(parent, key, value)
                else:
                    accessor.set(parent, key, value)
            except (TypeError, ValueError) as error:
                kind = TypeError if isinstance(error, TypeError) else ValueError
                raise kind(f"cannot set {accessor.field.full_name}: {error}") from None
    return result


def detached(value: object) -> object:
    return copy_of(value) if isinstance(value, Message) else value
