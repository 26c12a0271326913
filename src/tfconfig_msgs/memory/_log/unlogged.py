"""Adopts the buffers that have no allocation record, as eager ops leave them.

An allocator issues its ids in order. So such a buffer exists from the first record with an id
that is as high as its own. It ends at its free or, if none is logged, at its last output. Read
backwards, both ends come before the beginning, and only live buffers have to be remembered.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from tfconfig_msgs.memory._log import events
from tfconfig_msgs.memory._log.spool import Spool


@dataclass(slots=True)
class _Stray:
    is_freed: bool
    description: events.Description | None  # From its first output.


class Adoption:
    """Gives the events that begin and end these buffers, and counts what stays unknown."""

    def __init__(self) -> None:
        self.sizeless_frees = 0
        self.unfreed_bytes: Counter[int] = Counter()  # By allocator.
        self.largest: Counter[int] = Counter()  # By allocator, the bytes of the largest buffer.
        self._strays: defaultdict[int, dict[int, _Stray]] = defaultdict(dict)
        self._negated_ids: defaultdict[int, list[int]] = defaultdict(list)  # Heaps.

    def adopt(self, clues: Spool, additions: Spool) -> None:
        """Appends the events for each batch of clues, beginning with the last batch."""
        for index in reversed(range(len(clues))):
            added = [
                (place, event)
                for place, clue in reversed(clues[index])
                for event in self._follow(*clue)
            ]
            additions.append(added[::-1])

    def _follow(
        self, kind: int, line: int, allocator: int, id: int, detail: Any
    ) -> list[events.Event]:
        if kind == events.SKIPPED_IDS:
            return self._begin(line, allocator, detail, id)
        strays = self._strays[allocator]
        if kind == events.LATE_ALLOCATION:
            strays.pop(id, None)
            return []
        if (stray := strays.get(id)) is None:
            heapq.heappush(self._negated_ids[allocator], -id)
        if kind == events.STRAY_FREE:
            self.sizeless_frees += 1
            strays[id] = _Stray(True, None)  # Outputs after a free do not count.
        elif stray is None:
            strays[id] = _Stray(False, detail)
        else:
            stray.description = detail
            return []
        return [(events.FREE, line, allocator, id, None)]

    def _begin(self, line: int, allocator: int, before: int, last: int) -> list[events.Event]:
        begun: list[events.Event] = []
        heap, strays = self._negated_ids[allocator], self._strays[allocator]
        while heap and -heap[0] > before:
            id = -heapq.heappop(heap)
            stray = strays.pop(id, None)
            if stray is None or id > last:  # It has an allocation record after all.
                continue
            if stray.description is None:
                begun.append((events.ALLOCATE_SIZELESS, line, allocator, id, None))
                continue
            size, *_ = stray.description
            if size < 0:
                continue
            begun.append((events.ALLOCATE, line, allocator, id, stray.description))
            self.largest[allocator] = max(self.largest[allocator], size)
            if stray.is_freed:
                self.sizeless_frees -= 1
            else:
                self.unfreed_bytes[allocator] += size
        return begun
