"""How long work tells the command where it is."""

from collections.abc import Callable

Advance = Callable[[int], None]  # Takes the amount of work done since the last call.


def unreported(amount: int) -> None:
    """The progress that nobody watches."""
