"""An event is a kind, a position, an allocator, an id and a detail.

The position is a log's line, or the nanoseconds since a profile's start.
"""

from collections.abc import Callable
from typing import Any

Event = tuple[int, int, Any, int, Any]  # Flat, as a long log has millions.
# Bytes, requested bytes, kernel, dtype, the text of the shape, and the line that says so.
Description = tuple[int, int, bytes, bytes | None, bytes | None, int]
ReadShape = Callable[[bytes], tuple[int, ...] | None]  # Each reader has its own text for a shape.

# Events that a replay follows. Allocators are numbered.
ALLOCATE = 0  # allocator, id, description
FREE = 1  # allocator, id
STEP = 2  # no allocator, step id, the step's number in order of appearance
NAME_KERNEL = 3  # allocator, id, kernel
ALLOCATE_SIZELESS = 4  # allocator, id
RESIZE_OLDER = 9  # allocator, no id, the change in the bytes that are older than all events

# Events that match no allocation record, from which `unlogged.py` infers the missing ones. Each
# is kept with its place among the other events of its batch.
SKIPPED_IDS = 5  # allocator, the last id, the id before the first
UNMATCHED_OUTPUT = 6  # allocator, id, description
UNMATCHED_FREE = 7  # allocator, id
LATE_ALLOCATION = 8  # allocator, id

Placed = tuple[int, Event]
