"""What a lens does. The lenses themselves are in `tfconfig_msgs.fields`."""

from collections.abc import Callable
from typing import Protocol, TypeVar, overload

from tfconfig_msgs._lenses.update import Update, updated

__all__ = ["Lens", "Traversal", "Update", "updated"]

# Contravariant: a lens that serves several messages will do wherever one of them is meant.
_S = TypeVar("_S", contravariant=True)
_V = TypeVar("_V", covariant=True)
_T = TypeVar("_T")
_A = TypeVar("_A")
_B = TypeVar("_B")
_Key = TypeVar("_Key", contravariant=True)
_One = TypeVar("_One", covariant=True)
_Every = TypeVar("_Every", covariant=True)


# `then` asks only for these, from which the checkers can pick the overload for one owner.
class _Gets(Protocol[_S, _V]):
    def get(self, message: _S, /) -> _V: ...


class _Collects(Protocol[_S, _A]):
    def collect(self, message: _S, /) -> list[_A]: ...


# Protocols, so that a name whose type depends on its owner is a lens for each of them.
class Traversal(Protocol[_S, _A]):
    """Any number of values of type `A` inside a message of type `S`."""

    def collect(self, message: _S, /) -> list[_A]:
        """A new list of all the values. The message is not changed."""

    def set(self, value: _A, /) -> Update[_S]:
        """An update that puts a copy of `value` in every place reached."""

    def modify(self, function: Callable[[_A], _A], /) -> Update[_S]:
        """An update that replaces each value reached with `function(value)`."""

    @overload
    def then(
        self: _Collects[_S, _T | None], other: _Collects[_T, _B], /
    ) -> "Traversal[_S, _B]": ...
    @overload
    def then(self, other: _Collects[_A, _B], /) -> "Traversal[_S, _B]":
        """The traversal that goes through this one and then through `other`."""


class Lens(Traversal[_S, _A], Protocol[_S, _A]):
    """One value of type `A` inside a message of type `S`."""

    def get(self, message: _S, /) -> _A:
        """The value. Lists, tuples and dicts are new; a sub-message is not copied."""

    @overload
    def then(self: _Collects[_S, _T | None], other: _Gets[_T, _B], /) -> "Lens[_S, _B]": ...
    @overload
    def then(self, other: _Gets[_A, _B], /) -> "Lens[_S, _B]": ...
    @overload
    def then(
        self: _Collects[_S, _T | None], other: _Collects[_T, _B], /
    ) -> "Traversal[_S, _B]": ...
    @overload
    def then(self, other: _Collects[_A, _B], /) -> "Traversal[_S, _B]":
        """The lens, or traversal, that goes through this lens and then through `other`."""


# The generated stubs give these two types to the lenses on lists and maps.
class _ContainerTraversal(Traversal[_S, _A], Protocol[_S, _A, _Key, _One, _Every]):
    """Reaches lists, tuples or dicts."""

    def at(self, key: _Key, /) -> _One:
        """One element. A list raises IndexError past its end; a map has None for no key."""

    @property
    def each(self) -> _Every:
        """Every element of a list, or every value of a map in key order."""


class _ContainerLens(
    Lens[_S, _A],
    _ContainerTraversal[_S, _A, _Key, _One, _Every],
    Protocol[_S, _A, _Key, _One, _Every],
):
    """Reaches one list, tuple or dict."""
