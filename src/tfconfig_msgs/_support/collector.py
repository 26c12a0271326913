"""Keeps Python's cycle collector from walking millions of new objects, none of them garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():  # Else the program has frozen objects of its own.
                gc.freeze()  # Thawed, they count as old, and the next collection passes them over.
                gc.unfreeze()
            gc.enable()
