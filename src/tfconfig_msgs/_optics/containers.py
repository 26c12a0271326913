"""Types of the lenses on lists and maps. Only the generated stubs import this."""

from typing import Protocol, TypeVar

from tfconfig_msgs.lens import Lens, Traversal

S = TypeVar("S", contravariant=True)
Whole = TypeVar("Whole")
Key = TypeVar("Key", contravariant=True)
One = TypeVar("One", covariant=True)
Every = TypeVar("Every", covariant=True)


class ContainerTraversal(Traversal[S, Whole], Protocol[S, Whole, Key, One, Every]):
    """Reaches lists, tuples or dicts."""

    def at(self, key: Key, /) -> One:
        """One element. A list raises IndexError past its end; a map has None for no key."""

    @property
    def each(self) -> Every:
        """Every element of a list, or every value of a map in key order."""


class ContainerLens(
    Lens[S, Whole],
    ContainerTraversal[S, Whole, Key, One, Every],
    Protocol[S, Whole, Key, One, Every],
):
    """Reaches one list, tuple or dict."""
