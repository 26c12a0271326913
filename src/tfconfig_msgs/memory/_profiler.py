"""Pairs a log's allocations with their frees. Only the slow parser's records become messages."""

from collections import defaultdict
from collections.abc import Callable

from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.memory._fast_parser import MATCHERS, Captures, find_label, to_captures
from tfconfig_msgs.memory._lines import Source, line_batches
from tfconfig_msgs.memory._records import MAX_WARNINGS
from tfconfig_msgs.memory._results import Profile
from tfconfig_msgs.memory._slow_parser import records_in
from tfconfig_msgs.memory._tracker import AllocatorTracker

NO_RECORDS = (
    "there are no __LOG_MEMORY__ records; run the program with TF_CPP_VMODULE=log_memory=2 and "
    "without TF_CPP_MIN_LOG_LEVEL, and save its standard error as UTF-8"
)
_MAX_STEPS = 1000
# The ids -6 to -1 mark work outside any step. Other negative ids are those of tf.function calls.
_SPECIAL_STEPS = frozenset([None, *(b"%d" % code for code in range(-6, 0))])


class Profiler:
    def __init__(self) -> None:
        self._trackers: defaultdict[bytes | None, AllocatorTracker] = defaultdict(AllocatorTracker)
        self._untracked_allocations = self._untracked_bytes = self._unmatched_frees = 0
        self._bad_lines, self._last_bad_line = 0, 0
        self._warnings: list[str] = []
        self._step: int | None = None
        self._step_text: bytes | None = None  # As last logged, so a repeat needs no `int`.
        self._recent_steps: dict[int, None] = {}  # An ordered set.
        self._step_count, self._step_stride = 0, 1
        # The first line and the id of every `_step_stride`-th step, and of the newest step.
        self._step_starts: list[tuple[int, int]] = []
        self._newest_start: tuple[int, int] | None = None

    def profile(self, source: Source, advance: Advance) -> Profile:
        handlers: dict[bytes, Callable[[int, Captures], None]] = {
            b"Step": self._on_step,
            b"TensorAllocation": self._on_tensor_allocation,
            b"TensorDeallocation": self._on_deallocation,
            b"TensorOutput": self._on_tensor_output,
            b"RawAllocation": self._on_raw_allocation,
            b"RawDeallocation": self._on_raw_deallocation,
        }
        last_record = 0
        for first, lines in line_batches(source, self._on_error, advance):
            for number, line in enumerate(lines, first):
                if (label := find_label(line)) is None:
                    continue
                last_record = number
                kind = label[1]
                matcher = MATCHERS.get(kind)
                if matcher and (captures := matcher(line, label.end())):
                    handlers[kind](number, captures)
                    continue
                for _, outcome in records_in(line):
                    if isinstance(outcome, str):
                        self._on_error(number, outcome)
                    else:
                        kind, captures = to_captures(outcome)
                        handlers[kind](number, captures)
        if not last_record and not self._bad_lines:
            raise ValueError(NO_RECORDS)
        return self._result(last_record)

    def _on_step(self, line: int, record: Captures) -> None:
        self._enter_step(record["step_id"], line)

    def _on_tensor_allocation(self, line: int, record: Captures) -> None:
        if (step := record["step_id"]) != self._step_text:
            self._enter_step(step, line)
        size = record["allocated_bytes"] or record["requested_bytes"]
        self._allocate(line, record, size, record["kernel_name"], record["dtype"], record["shape"])

    def _on_raw_allocation(self, line: int, record: Captures) -> None:
        self._enter_step(record["step_id"], line)
        self._allocate(line, record, record["num_bytes"], record["operation"], None, None)

    def _allocate(
        self,
        line: int,
        record: Captures,
        size_text: bytes | None,
        kernel: bytes | None,
        dtype: bytes | None,
        shape: bytes | None,
    ) -> None:
        size = int(size_text) if size_text else 0
        allocation_id = record["allocation_id"]
        if size < 0:
            self._on_error(line, "the record is damaged: its size is negative")
        elif allocation_id is None:
            self._untracked_allocations += 1
            self._untracked_bytes += size
        else:
            tracker = self._trackers[record["allocator_name"] or None]
            tracker.allocate(allocation_id, size, line, self._step, kernel or b"", dtype, shape)

    def _on_deallocation(self, line: int, record: Captures) -> None:
        allocation_id = record["allocation_id"]
        if allocation_id is not None:
            tracker = self._trackers.get(record["allocator_name"] or None)
            if tracker is None or not tracker.free(allocation_id, line):
                self._unmatched_frees += 1

    def _on_raw_deallocation(self, line: int, record: Captures) -> None:
        if not record["deferred"]:  # A deferred one is logged again when it happens.
            self._on_deallocation(line, record)

    def _on_tensor_output(self, line: int, record: Captures) -> None:
        if (step := record["step_id"]) != self._step_text:
            self._enter_step(step, line)
        allocation_id, kernel = record["allocation_id"], record["kernel_name"]
        if allocation_id and kernel and (tracker := self._trackers.get(record["allocator_name"])):
            tracker.resolve_unknown_kernel(allocation_id, kernel)

    def _enter_step(self, text: bytes | None, line: int) -> None:
        """A step begins with its first record, and lasts until the next one begins."""
        self._step_text = text
        if text is None or text in _SPECIAL_STEPS:
            return
        self._step = step = int(text)
        if step in self._recent_steps:  # Concurrent steps interleave their records.
            return
        self._recent_steps[step] = None
        if len(self._recent_steps) > _MAX_STEPS:
            del self._recent_steps[next(iter(self._recent_steps))]
        if (self._step_count - 1) % self._step_stride == 0:
            self._end_step()
        if len(self._step_starts) == _MAX_STEPS:
            self._drop_every_other_step()
        self._step_count += 1
        self._newest_start = line, step

    def _end_step(self) -> None:
        if self._newest_start is not None:
            self._step_starts.append(self._newest_start)
            _, step = self._newest_start
            for tracker in self._trackers.values():
                tracker.after_step[step] = tracker.live_bytes

    def _drop_every_other_step(self) -> None:
        self._step_stride *= 2
        self._step_starts = self._step_starts[::2]
        kept = {step for _, step in self._step_starts}
        for tracker in self._trackers.values():
            tracker.after_step = {
                step: size for step, size in tracker.after_step.items() if step in kept
            }

    def _on_error(self, line: int, problem: str) -> None:
        if line != self._last_bad_line:
            self._bad_lines += 1
            self._last_bad_line = line
            if self._bad_lines <= MAX_WARNINGS:
                self._warnings.append(f"line {line}: {problem}")

    def _result(self, last_line: int) -> Profile:
        self._end_step()
        if self._bad_lines > MAX_WARNINGS:
            self._warnings.append(f"{self._bad_lines - MAX_WARNINGS} more lines are bad")
        trackers = {(name or b"").decode(): tracker for name, tracker in self._trackers.items()}
        self._warnings += [
            f"{tracker.reused_ids} ids of {quoted(name)} are allocated twice: do two processes "
            "share this log? Then its figures are not those of either"
            for name, tracker in trackers.items()
            if tracker.reused_ids
        ]
        allocation_count = sum(tracker.allocation_count for tracker in trackers.values())
        if self._unmatched_frees > max(10, allocation_count):
            self._warnings.append(
                "most frees have no allocation: the log starts late, or the ops ran eagerly, where "
                "TensorFlow logs few allocations; put them in a tf.function"
            )
        return Profile(
            allocators={name: trackers[name].result(last_line) for name in sorted(trackers)},
            untracked_allocations=self._untracked_allocations,
            untracked_bytes=self._untracked_bytes,
            unmatched_frees=self._unmatched_frees,
            bad_lines=self._bad_lines,
            warnings=self._warnings,
            _step_starts=self._step_starts,
        )
