"""Turns the lenses and updates in pickles of 0.1.0 into today's.

That release could pickle only a lens without a chain, and its `set` and `modify`.
"""

from typing import Any

from tfconfig_msgs._lenses.optic import Optic, root_lens
from tfconfig_msgs._lenses.update import Update

_State = tuple[None, dict[str, Any]]  # No dict, and the slots by name.


def _first_steps(name: str, owners: tuple[Any, ...]) -> Optic:
    return root_lens(name, *owners)


class Chain(Optic):
    __slots__ = ()

    def __setstate__(self, state: _State) -> None:
        lens = state[1]["_find_routes"]()  # `_first_steps`, with its arguments.
        object.__setattr__(self, "_own_arguments", ())
        object.__setattr__(self, "__class__", type(lens))


class _Write(Update[Any]):
    __slots__ = ()

    def __setstate__(self, state: _State) -> None:
        slots = state[1]
        self._changes = ((slots["_optic"], slots["_verb"], slots["_argument"]),)
        object.__setattr__(self, "__class__", Update)
