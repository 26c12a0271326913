"""How long work tells the command where it is."""

from collections.abc import Callable

Advance = Callable[[int], None]  # Takes the amount of work done since the last call.


def ignore_progress(amount: int) -> None:
    """An `Advance` that does nothing, for callers that show no progress."""
