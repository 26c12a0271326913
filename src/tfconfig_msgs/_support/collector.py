"""Keeps Python's cycle collector from walking millions of new objects, none of them garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 100_000


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    if was_enabled:
        gc.collect(1)  # The program's own young garbage must not come to count as old.
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # Not if the program has frozen objects of its own.
            if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
                gc.freeze()  # Thawed, they count as old, and the next collection passes them over.
                gc.unfreeze()
            gc.enable()
