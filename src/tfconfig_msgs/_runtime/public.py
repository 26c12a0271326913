"""Keeps stored pickles open while classes move to other files and gain fields."""

from collections.abc import Callable
from typing import Any, TypeVar

_Definition = TypeVar("_Definition")


def public(module: str) -> Callable[[_Definition], _Definition]:
    """Pickles and tracebacks name the class or function by `module`, so its file can move."""

    def rename(definition: _Definition) -> _Definition:
        definition.__module__ = module
        return definition

    return rename


def opens_old_pickles(record_type: _Definition) -> _Definition:
    """A dataclass's fields that a pickle lacks get their defaults. Private ones can be gone."""
    cls: Any = record_type

    def set_state(record: object, state: list[object] | dict[str, object]) -> None:
        if isinstance(state, list):  # The state of a class with slots.
            cls.__init__(record, *state)
            return
        kept = (name for name in state if name in cls.__dataclass_fields__ or name[0] != "_")
        cls.__init__(record, **{name: state[name] for name in kept})

    cls.__setstate__ = set_state
    return record_type
