"""How long work tells the command where it is."""

from collections.abc import Callable

Report = Callable[[int, int], None]  # Takes the work done and its total, which is 0 if unknown.


def unreported(done: int, total: int) -> None:
    """The report that goes nowhere."""
