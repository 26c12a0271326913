"""What a lens does. The lenses themselves are in `tfconfig_msgs.fields`."""

from collections.abc import Callable
from typing import Protocol, TypeVar, overload

from tfconfig_msgs._lenses.optic import _restore_lens as _restore_lens  # Pickles name it here.
from tfconfig_msgs._lenses.update import Update, updated

__all__ = ["Lens", "Traversal", "Update", "updated"]

# Contravariant: a lens that serves several messages will do wherever one of them is meant.
_S = TypeVar("_S", contravariant=True)
_V = TypeVar("_V", covariant=True)
_T = TypeVar("_T")
_A = TypeVar("_A")
_B = TypeVar("_B")
_Key = TypeVar("_Key", contravariant=True)
_Element = TypeVar("_Element", contravariant=True)
_Some = TypeVar("_Some", covariant=True)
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

    def where(self, predicate: Callable[[_A], object], /) -> "Traversal[_S, _A]":
        """The traversal of those values for which `predicate` is true."""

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


# The generated stubs give the following types to the lenses on what can be absent, on lists and on
# maps. `at` gives `_One`, or `_Some` after `each` or `where`; `each` and `present` give `_Every`.
class _CanBeAbsent(Protocol[_Every]):
    @property
    def present(self) -> _Every:
        """The traversal that skips the value where it is absent, and so never creates it."""


class _MaybeLens(Lens[_S, _A], _CanBeAbsent[_Every], Protocol[_S, _A, _Every]): ...


class _MaybeTraversal(Traversal[_S, _A], _CanBeAbsent[_Every], Protocol[_S, _A, _Every]): ...


class _Container(Protocol[_Key, _One, _Every]):
    def at(self, key: _Key, /) -> _One:
        """One element. A list raises IndexError past its end; a map has None for no key."""

    @property
    def each(self) -> _Every:
        """Every element of a list, or every value of a map in key order."""


class _Appends(Protocol[_S, _Element]):
    def append(self, *values: _Element) -> Update[_S]:
        """An update that adds copies of the values at the end of the list."""


class _ListTraversal(
    Traversal[_S, _A],
    _Container[int, _Some, _Every],
    _Appends[_S, _Element],
    Protocol[_S, _A, _Element, _Some, _Every],
):
    def where(
        self, predicate: Callable[[_A], object], /
    ) -> "_ListTraversal[_S, _A, _Element, _Some, _Every]":
        """The traversal of those lists for which `predicate` is true."""


class _ListLens(
    Lens[_S, _A],
    _Container[int, _One, _Every],
    _Appends[_S, _Element],
    Protocol[_S, _A, _Element, _One, _Some, _Every],
):
    def where(
        self, predicate: Callable[[_A], object], /
    ) -> _ListTraversal[_S, _A, _Element, _Some, _Every]:
        """The traversal of the list, if `predicate` is true of it."""


class _MapTraversal(
    Traversal[_S, _A], _Container[_Key, _Some, _Every], Protocol[_S, _A, _Key, _Some, _Every]
):
    def where(
        self, predicate: Callable[[_A], object], /
    ) -> "_MapTraversal[_S, _A, _Key, _Some, _Every]":
        """The traversal of those maps for which `predicate` is true."""


class _MapLens(
    Lens[_S, _A], _Container[_Key, _One, _Every], Protocol[_S, _A, _Key, _One, _Some, _Every]
):
    def where(
        self, predicate: Callable[[_A], object], /
    ) -> _MapTraversal[_S, _A, _Key, _Some, _Every]:
        """The traversal of the map, if `predicate` is true of it."""
