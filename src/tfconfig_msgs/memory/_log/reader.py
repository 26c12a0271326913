"""All that one log shows: scans it, infers the buffers without a record, and replays the events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from tfconfig_msgs._io import Contents
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.memory._log.caveats import UNMATCHED, caveats
from tfconfig_msgs.memory._log.fast_parser import parse_shape
from tfconfig_msgs.memory._log.scanner import Scanner
from tfconfig_msgs.memory._log.spool import Spool, spool_file
from tfconfig_msgs.memory._log.unlogged import UnloggedBuffers
from tfconfig_msgs.memory._model import events
from tfconfig_msgs.memory._model.analysis import Analysis, Timeline
from tfconfig_msgs.memory._model.replay import Replay, Steps, Stop
from tfconfig_msgs.memory._model.tracker import largest_first
from tfconfig_msgs.memory._oom.dumps import join
from tfconfig_msgs.memory._oom.failures import failure_of
from tfconfig_msgs.memory._results import Profile

_NO_RECORDS = (
    "there are no __LOG_MEMORY__ records; run the program with TF_CPP_VMODULE=log_memory=2 and "
    "without TF_CPP_MIN_LOG_LEVEL, and save its standard error as UTF-8"
)
_FAILURES_WITH_KERNELS = 10  # Failures at each end of the log. Each costs a pass over all buffers.


@contextmanager
def analyzed_log(contents: Contents, advance: Advance) -> Iterator[Analysis]:
    with spool_file() as file:
        logged, unmatched, additions = Spool(file), Spool(file), Spool(file)
        scanner = Scanner(logged, unmatched)
        scanner.scan(contents, advance)
        unlogged = UnloggedBuffers()
        unlogged.infer(unmatched, additions)
        yield _analysis(scanner, unlogged, partial(_merged, logged, additions))


def _analysis(
    scanner: Scanner, unlogged: UnloggedBuffers, batches: Callable[[], Iterator[list[events.Event]]]
) -> Analysis:
    numbers = {(name or b"").decode(): ids.number for name, ids in scanner.allocators.items()}
    main = scanner.calls.main
    # After the main function's last record comes the clean-up at exit, which nothing marks.
    calls, end = (main.calls, main.last_line) if main else (0, 0)
    steps = Steps(scanner.calls.step_count, calls, end, scanner.calls.role)
    replay = Replay(len(numbers), steps, parse_shape)
    by_kernel: dict[int, dict[str, int]] = {}  # By the failure's index.

    def note_kernels(index: int, allocator: int) -> None:
        live = replay.trackers[allocator].live()
        by_kernel[index] = largest_first((kernel.decode(), size) for size, _, kernel, *_ in live)

    dumps = join(scanner.phrase_finder.finish())
    stops: list[Stop] = [
        (dump.line, partial(note_kernels, index, numbers[dump.allocator]))
        for index, dump in enumerate(dumps)
        if dump.allocator in numbers and min(index, len(dumps) - 1 - index) < _FAILURES_WITH_KERNELS
    ]
    replay.run(batches(), stops)
    profile = _profile(scanner, unlogged, replay, numbers)
    peaks = {name: allocator.peak_line for name, allocator in profile.allocators.items()}
    return Analysis(
        profile,
        [Timeline(batches, numbers, peaks, replay.call_starts, scanner.last_record)],
        None if scanner.last_record or scanner.bad_lines else _NO_RECORDS,
        [failure_of(dump, by_kernel.get(index, {})) for index, dump in enumerate(dumps)],
    )


def _merged(logged: Spool, additions: Spool) -> Iterator[list[events.Event]]:
    """Each batch of events, with the events of unlogged buffers put in their places."""
    for index in range(len(logged)):
        batch: list[events.Event] = logged[index]
        whole, start = [], 0
        for place, event in additions[-1 - index]:
            whole += batch[start:place]
            whole.append(event)
            start = place
        yield whole + batch[start:]


def _profile(
    scanner: Scanner, unlogged: UnloggedBuffers, replay: Replay, numbers: dict[str, int]
) -> Profile:
    allocators = {
        number: tracker.result(unlogged.unfreed_bytes[number])
        for number, tracker in enumerate(replay.trackers)
        if tracker.allocation_count
    }
    warnings = scanner.warnings + [
        f"{ids.reused} ids of {quoted(name)} are allocated twice: do two processes "
        "share this log? Then its figures are not those of either"
        for name, ids in zip(numbers, scanner.allocators.values(), strict=True)
        if ids.reused
    ]
    reasons, blind_spots = caveats(scanner, unlogged, allocators)
    warnings += [reason for reason in reasons if reason.startswith(UNMATCHED)]
    return Profile(
        allocators={
            name: allocators[number]
            for name, number in sorted(numbers.items())
            if number in allocators
        },
        untracked_allocations=scanner.untracked_allocations,
        untracked_bytes=scanner.untracked_bytes,
        unmatched_frees=unlogged.sizeless_frees,
        bad_lines=scanner.bad_lines,
        warnings=warnings,
        caveats=reasons,
        blind_spots=blind_spots,
        calls=scanner.calls.main.calls if scanner.calls.main else 0,
        steps=scanner.calls.step_count,
    )
