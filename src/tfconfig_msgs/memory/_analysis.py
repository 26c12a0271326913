"""All that one log shows: scans it, infers the buffers without a record, and replays the events."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tfconfig_msgs._support.progress import Advance, ignore_progress
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.memory._lines import Source
from tfconfig_msgs.memory._log.caveats import EAGER, caveats, is_mostly_eager
from tfconfig_msgs.memory._log.curve import Curve, draw
from tfconfig_msgs.memory._log.replay import Replay, Stop, merged
from tfconfig_msgs.memory._log.scanner import Scanner
from tfconfig_msgs.memory._log.spool import Spool, spool_file
from tfconfig_msgs.memory._log.tracker import largest_first
from tfconfig_msgs.memory._log.unlogged import UnloggedBuffers
from tfconfig_msgs.memory._oom.dumps import Dump, join
from tfconfig_msgs.memory._oom.failures import failure_of
from tfconfig_msgs.memory._results import Profile

NO_RECORDS = (
    "there are no __LOG_MEMORY__ records; run the program with TF_CPP_VMODULE=log_memory=2 and "
    "without TF_CPP_MIN_LOG_LEVEL, and save its standard error as UTF-8"
)
_FAILURES_WITH_KERNELS = 10  # So many at each end of the log: each takes a look at every buffer.


@contextmanager
def analyzed(source: Source, advance: Advance = ignore_progress) -> Iterator["Analysis"]:
    with spool_file() as file:
        events, unmatched, additions = Spool(file), Spool(file), Spool(file)
        scanner = Scanner(events, unmatched)
        scanner.scan(source, advance)
        unlogged = UnloggedBuffers()
        unlogged.infer(unmatched, additions)
        yield Analysis(scanner, unlogged, events, additions)


class Analysis:
    def __init__(
        self, scanner: Scanner, unlogged: UnloggedBuffers, events: Spool, additions: Spool
    ):
        self.has_records = bool(scanner.last_record or scanner.bad_lines)
        self.last_line = scanner.last_record
        self._batches = partial(merged, events, additions)
        self._numbers = {
            (name or b"").decode(): ids.number for name, ids in scanner.allocators.items()
        }
        self._replay = Replay(len(self._numbers), scanner.calls)
        self._by_kernel: dict[int, dict[str, int]] = {}  # By the failure's index.

        dumps = join(scanner.phrase_finder.finish())
        self._replay.run(self._batches(), self._stops_at(dumps))
        self.call_starts = self._replay.call_starts
        self.failures = [
            failure_of(dump, self._by_kernel.get(index, {})) for index, dump in enumerate(dumps)
        ]
        self.profile = self._profile(scanner, unlogged)

    def curves(self, kernels: dict[str, list[str]]) -> dict[str, Curve]:
        """For each of these allocators, its live bytes split by the given kernels."""
        curves = {name: Curve(layers, self.last_line) for name, layers in kernels.items()}
        by_number = {self._numbers[name]: curve for name, curve in curves.items()}
        draw(self._batches(), by_number, self.last_line)
        return curves

    def _stops_at(self, dumps: list[Dump]) -> list[Stop]:
        def note_kernels(index: int, allocator: int) -> None:
            live = self._replay.trackers[allocator].live()
            sizes = ((kernel.decode(), size) for size, _, kernel, _, _, _ in live)
            self._by_kernel[index] = largest_first(sizes)

        return [
            (dump.line, partial(note_kernels, index, self._numbers[dump.allocator]))
            for index, dump in enumerate(dumps)
            if dump.allocator in self._numbers
            and min(index, len(dumps) - 1 - index) < _FAILURES_WITH_KERNELS
        ]

    def _profile(self, scanner: Scanner, unlogged: UnloggedBuffers) -> Profile:
        allocators = {
            number: tracker.result(unlogged.unfreed_bytes[number])
            for number, tracker in enumerate(self._replay.trackers)
            if tracker.allocation_count
        }
        warnings = scanner.warnings + [
            f"{ids.reused} ids of {quoted(name)} are allocated twice: do two processes "
            "share this log? Then its figures are not those of either"
            for name, ids in zip(self._numbers, scanner.allocators.values(), strict=True)
            if ids.reused
        ]
        if is_mostly_eager(scanner, unlogged):
            warnings.append(EAGER)
        return Profile(
            allocators={
                name: allocators[number]
                for name, number in sorted(self._numbers.items())
                if number in allocators
            },
            untracked_allocations=scanner.untracked_allocations,
            untracked_bytes=scanner.untracked_bytes,
            unmatched_frees=unlogged.sizeless_frees,
            bad_lines=scanner.bad_lines,
            warnings=warnings,
            caveats=caveats(scanner, unlogged, allocators),
            calls=scanner.calls.main.calls if scanner.calls.main else 0,
            steps=self._replay.step_count,
        )
