"""The one pass over a log's text. It turns records into events, and passes other lines on."""

from collections import Counter
from collections.abc import Callable

from tfconfig_msgs._io import Contents
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.memory._lines import line_batches
from tfconfig_msgs.memory._log.calls import Calls, OpenStep
from tfconfig_msgs.memory._log.fast_parser import MATCHERS, Captures, find_label, to_captures
from tfconfig_msgs.memory._log.slow_parser import records_in
from tfconfig_msgs.memory._log.spool import Spool
from tfconfig_msgs.memory._model import events
from tfconfig_msgs.memory._model.tracker import MAX_ALLOCATORS
from tfconfig_msgs.memory._oom.phrases import PhraseFinder
from tfconfig_msgs.memory._records import MAX_WARNINGS

# The ids -6 to -1 mark work outside any step. Other negative ids are those of tf.function calls.
_SPECIAL_STEPS = frozenset([None, *(b"%d" % code for code in range(-6, 0))])
# A process counts its ids from 1 and never reuses one, so remembering the first few is enough to
# notice a second process in the same log.
_IDS_REMEMBERED = 4096
_XLA_AT_WORK = b"Compiled cluster using XLA"


class Ids:
    """The ids that one allocator has logged."""

    def __init__(self, number: int, first: int) -> None:
        self.number = number
        self.first = first
        self.highest = 0
        self.live: dict[int, bool] = {}  # Whether the buffer's kernel is still unknown.
        self.earliest: set[int] = set()
        self.allocations = 0
        self.reused = 0


class Scanner:
    """Appends one batch of events, and one of unmatched events, for each batch of lines."""

    def __init__(self, event_spool: Spool, unmatched_spool: Spool) -> None:
        self.allocators: dict[bytes | None, Ids] = {}
        self.calls = Calls()
        self.phrase_finder = PhraseFinder()
        self.last_record = 0
        self.untracked_allocations = self.untracked_bytes = 0
        self.bad_lines = 0
        self.warnings: list[str] = []
        self.used_xla = False
        self._event_spool, self._unmatched_spool = event_spool, unmatched_spool
        self._events: list[events.Event] = []
        self._unmatched: list[events.Placed] = []
        self._last_bad_line = 0
        self._step_text: bytes | None = None  # As last logged, so a repeat needs no `int`.
        self._step: OpenStep | None = None  # None in a record outside any step.
        self._running: OpenStep | None = None
        self._deferred: Counter[tuple[bytes | None, ...]] = Counter()

    def scan(self, contents: Contents, advance: Advance) -> None:
        handlers: dict[bytes, Callable[[int, Captures], None]] = {
            b"Step": self._on_step,
            b"TensorAllocation": self._on_allocation,
            b"TensorDeallocation": self._on_deallocation,
            b"TensorOutput": self._on_output,
            b"RawAllocation": self._on_raw_allocation,
            b"RawDeallocation": self._on_raw_deallocation,
        }
        last_record = 0
        for first, lines in line_batches(contents, self._on_error, advance):
            for number, line in enumerate(lines, first):
                if (label := find_label(line)) is None:
                    self._on_other_text(number, line)
                    continue
                last_record = number
                kind = label[1]
                matcher = MATCHERS.get(kind)
                if matcher and (match := matcher(line, label.end())):
                    handlers[kind](number, match.groups())
                    continue
                self._on_other_text(number, line)
                for _, outcome in records_in(line):
                    if isinstance(outcome, str):
                        self._on_error(number, outcome)
                    else:
                        kind, captures = to_captures(outcome)
                        handlers[kind](number, captures)
            self._event_spool.append(self._events)
            self._unmatched_spool.append(self._unmatched)
            self._events, self._unmatched = [], []
        self.last_record = last_record
        self.calls.finish(self.used_xla)
        if self.bad_lines > MAX_WARNINGS:
            self.warnings.append(f"{self.bad_lines - MAX_WARNINGS} more lines are bad")

    def _on_other_text(self, line: int, text: bytes) -> None:
        self.used_xla |= _XLA_AT_WORK in text
        self.phrase_finder.read(line, text)

    def _on_step(self, line: int, record: Captures) -> None:
        step, _ = record
        self._enter_step(step, line)

    def _on_raw_allocation(self, line: int, record: Captures) -> None:
        step, operation, size, _, id, allocator = record
        as_tensor = step, operation, None, None, size, None, allocator, id, None, None
        self._on_allocation(line, as_tensor)

    def _on_allocation(self, line: int, record: Captures) -> None:
        step_text, kernel, dtype, shape, requested, allocated, allocator, id_text, _, _ = record
        if step_text != self._step_text:
            self._enter_step(step_text, line)
        if step := self._step:
            step.records += 1
            step.last_line = line
        size = int(allocated or requested or 0)
        if size < 0:
            self._on_error(line, "the record is damaged: its size is negative")
            return
        if id_text is None:
            self.untracked_allocations += 1
            self.untracked_bytes += size
            return
        id = int(id_text)
        ids = self.allocators.get(allocator) or self._add_allocator(allocator, id)
        if id > ids.highest:
            if id > ids.highest + 1:
                self._skip_to(ids, id - 1, line)
            ids.highest = id
        else:  # Another thread's record came first, or a second process shares the log.
            ids.reused += id in ids.live or id in ids.earliest
            if id in ids.live:
                return
            self._add_unmatched(events.LATE_ALLOCATION, line, ids.number, id)
        if ids.allocations < _IDS_REMEMBERED:
            ids.earliest.add(id)
        ids.allocations += 1
        kernel = kernel or b""
        ids.live[id] = kernel.startswith(b"Unknown")
        description = size, int(requested or 0), kernel, dtype, shape, line
        self._events.append((events.ALLOCATE, line, ids.number, id, description))

    def _on_deallocation(self, line: int, record: Captures) -> None:
        id_text, allocator = record
        if id_text is None:
            return
        id = int(id_text)
        ids = self.allocators.get(allocator) or self._add_allocator(allocator, id)
        if ids.live.pop(id, None) is not None:
            self._events.append((events.FREE, line, ids.number, id, None))
            return
        if id > ids.highest:
            self._skip_to(ids, id, line)
        self._add_unmatched(events.UNMATCHED_FREE, line, ids.number, id)

    def _on_raw_deallocation(self, line: int, record: Captures) -> None:
        # GPU scratch is freed at the deferred record. A plain record follows, often with a bad id.
        step, operation, id, allocator, is_deferred = record
        scratch = allocator, step, operation
        if is_deferred:
            self._deferred[scratch] += 1
        elif waiting := self._deferred.pop(scratch, 0):
            if waiting > 1:
                self._deferred[scratch] = waiting - 1
            return
        self._on_deallocation(line, (id, allocator))

    def _on_output(self, line: int, record: Captures) -> None:
        step_text, kernel, _, dtype, shape, requested, allocated, allocator, id_text, _, _ = record
        if step_text != self._step_text:
            self._enter_step(step_text, line)
        if step := self._step:
            step.records += 1
            step.last_line = line
            step.kernels.add(kernel)
        if id_text is None:
            return
        id = int(id_text)
        ids = self.allocators.get(allocator) or self._add_allocator(allocator, id)
        is_unnamed = ids.live.get(id)
        if is_unnamed is None:
            if id > ids.highest:
                self._skip_to(ids, id, line)
            size = int(allocated or requested or 0)
            description = size, int(requested or 0), kernel or b"", dtype, shape, line
            self._add_unmatched(events.UNMATCHED_OUTPUT, line, ids.number, id, description)
        elif is_unnamed and kernel:
            ids.live[id] = kernel.startswith(b"Unknown")
            self._events.append((events.NAME_KERNEL, line, ids.number, id, kernel))

    def _add_allocator(self, name: bytes | None, first_id: int) -> Ids:
        name = name or None  # The fast parser gives b"" for an empty string.
        if name not in self.allocators:
            if len(self.allocators) == MAX_ALLOCATORS:
                raise ValueError(
                    f"the log has over {MAX_ALLOCATORS} allocators, which is the limit"
                )
            self.allocators[name] = Ids(len(self.allocators), first_id)
        return self.allocators[name]

    def _skip_to(self, ids: Ids, id: int, line: int) -> None:
        self._add_unmatched(events.SKIPPED_IDS, line, ids.number, id, ids.highest)
        ids.highest = id

    def _add_unmatched(
        self, kind: int, line: int, allocator: int, id: int, detail: object = None
    ) -> None:
        self._unmatched.append((len(self._events), (kind, line, allocator, id, detail)))

    def _enter_step(self, text: bytes | None, line: int) -> None:
        self._step_text = text
        if text is None or text in _SPECIAL_STEPS:
            self._step = None
            return
        id = int(text)
        if self._running is None or id != self._running.id:
            self._running = self.calls.enter(id, line)
            self._events.append((events.STEP, line, None, id, self._running.number))
        self._step = self._running

    def _on_error(self, line: int, problem: str) -> None:
        if line != self._last_bad_line:
            self.bad_lines += 1
            self._last_bad_line = line
            if self.bad_lines <= MAX_WARNINGS:
                self.warnings.append(f"line {line}: {problem}")
