"""Gives what a private module defines the name under which users know it."""

from collections.abc import Callable
from typing import TypeVar

_Definition = TypeVar("_Definition")


def public(module: str) -> Callable[[_Definition], _Definition]:
    """Pickles and tracebacks name the class or function by `module`, so its file can move."""

    def rename(definition: _Definition) -> _Definition:
        definition.__module__ = module
        return definition

    return rename
