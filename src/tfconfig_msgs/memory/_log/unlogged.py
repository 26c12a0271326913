"""Infers the buffers that have no allocation record, as eager ops leave them.

An allocator issues its ids in order. So such a buffer exists from the first record with an id
that is as high as its own. It ends at its free or, if none is logged, at its last output. Read
backwards, both ends come before the beginning, and only live buffers have to be remembered.
"""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from tfconfig_msgs.memory._log.spool import Spool
from tfconfig_msgs.memory._model import events


@dataclass(slots=True)
class _Buffer:
    is_freed: bool
    description: events.Description | None  # From its first output.


class UnloggedBuffers:
    """Gives the events that begin and end these buffers, and counts what stays unknown."""

    def __init__(self) -> None:
        self.sizeless_frees = 0
        self.unfreed_bytes: Counter[int] = Counter()  # By allocator.
        self.largest: Counter[int] = Counter()  # By allocator, the bytes of the largest buffer.
        self._buffers: defaultdict[int, dict[int, _Buffer]] = defaultdict(dict)
        self._negated_ids: defaultdict[int, list[int]] = defaultdict(list)  # A heap by allocator.

    def infer(self, unmatched: Spool, additions: Spool) -> None:
        """Appends the inferred events for each batch of unmatched events, the last batch first."""
        for index in reversed(range(len(unmatched))):
            added = [
                (place, event)
                for place, original in reversed(unmatched[index])
                for event in self._follow(*original)
            ]
            additions.append(added[::-1])

    def _follow(
        self, kind: int, line: int, allocator: int, id: int, detail: Any
    ) -> list[events.Event]:
        if kind == events.SKIPPED_IDS:
            return self._begin(line, allocator, detail, id)
        buffers = self._buffers[allocator]
        if kind == events.LATE_ALLOCATION:
            buffers.pop(id, None)
            return []
        if (buffer := buffers.get(id)) is None:
            heapq.heappush(self._negated_ids[allocator], -id)
        if kind == events.UNMATCHED_FREE:
            self.sizeless_frees += 1
            buffers[id] = _Buffer(True, None)  # Outputs after a free do not count.
        elif buffer is None:
            buffers[id] = _Buffer(False, detail)
        else:
            buffer.description = detail
            return []
        return [(events.FREE, line, allocator, id, None)]

    def _begin(self, line: int, allocator: int, before: int, last: int) -> list[events.Event]:
        begun: list[events.Event] = []
        heap, buffers = self._negated_ids[allocator], self._buffers[allocator]
        while heap and -heap[0] > before:
            id = -heapq.heappop(heap)
            buffer = buffers.pop(id, None)
            if buffer is None or id > last:  # The buffer has an allocation record after all.
                continue
            if buffer.description is None:
                begun.append((events.ALLOCATE_SIZELESS, line, allocator, id, None))
                continue
            size, *_ = buffer.description
            if size < 0:
                continue
            begun.append((events.ALLOCATE, line, allocator, id, buffer.description))
            self.largest[allocator] = max(self.largest[allocator], size)
            if buffer.is_freed:
                self.sizeless_frees -= 1
            else:
                self.unfreed_bytes[allocator] += size
        return begun
