"""Whether a run got slower than another, and where."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import expm1, log
from statistics import median
from typing import Literal

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.wording import counted, quoted
from tfconfig_msgs.steps._grouping import NameOf
from tfconfig_msgs.steps._medians import interval
from tfconfig_msgs.steps._model import SELF, FileId, Kind, StepModel
from tfconfig_msgs.steps._summary import own_peaks

Verdict = Literal["slower", "faster", "no clear change", "too few steps"]
FEWEST_STEPS = 5


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Change:
    """The median self time per step of one op, node or scope, on all devices."""

    name: str
    kind: Kind
    before_us: float
    after_us: float
    change_us: float
    verdict: Verdict


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Comparison:
    """Two runs, by the medians of their steps' spans.

    `change` is a fraction, such as 0.1 for 10% slower. `low` and `high` are its 95% interval, and
    None with too few steps. `rows` has the largest change first. `peak_bytes` and `in_use_bytes`
    are those of `Summary`, before and after, for the allocators that both runs have.
    """

    before_us: float
    after_us: float
    change: float
    low: float | None
    high: float | None
    verdict: Verdict
    rows: list[Change]
    before_spans_us: list[float]
    after_spans_us: list[float]
    peak_bytes: dict[str, tuple[int, int]]
    in_use_bytes: dict[str, tuple[int, int]]


class _Run:
    def __init__(self, steps: Iterable[StepModel], name_of: NameOf) -> None:
        self.spans: list[int] = []
        self.times: defaultdict[tuple[str, Kind], list[int]] = defaultdict(list)
        self.peaks: Counter[str] = Counter()
        self.in_use: Counter[str] = Counter()
        self.files: set[FileId] = set()
        for step in steps:
            if step.place:
                self.files.add(step.place[0])
            if not step.tracks and not step.clock:
                continue  # A run without entries was not traced; it did not take no time.
            self.spans.append(step.span)
            own: Counter[tuple[str, Kind]] = Counter()
            for track in step.tracks:
                for event in track.events:
                    own[name_of(event), track.kind] += event[SELF]
            for row, time in own.items():
                self.times[row].append(time)
            self.peaks |= Counter(own_peaks(step))
            self.in_use |= Counter(step.in_use)

    def per_step(self, row: tuple[str, Kind]) -> list[int]:
        """In ascending order, with 0 for each step in which the row did not run."""
        times = sorted(self.times.get(row, []))
        return [0] * (len(self.spans) - len(times)) + times


def each_once(steps: Iterable[StepModel], notes: list[str]) -> Iterator[StepModel]:
    """The steps of a file that is given again would pass for further samples."""
    seen, repeated = set(), []
    for step in steps:
        if step.place and step.place in seen:
            repeated.append(step.name)
        else:
            seen.add(step.place)
            yield step
    if repeated:
        notes.append(
            f"a file is given more than once, and counts once; {counted(len(repeated), 'step')} "
            f"left out, first {quoted(repeated[0])}"
        )


def compare_steps(
    before: Iterable[StepModel], after: Iterable[StepModel], name_of: NameOf, notes: list[str]
) -> Comparison:
    old, new = (_Run(each_once(run, notes), name_of) for run in (before, after))
    if in_both := old.files & new.files:
        notes.append(
            f"both sides have {counted(len(in_both), 'file')} in common, which hides a change"
        )
    spans = [sorted(max(span, 1) for span in run.spans) for run in (old, new)]
    ratio = median(spans[1]) / median(spans[0])
    low = high = None
    verdict: Verdict = "too few steps"
    if min(map(len, spans)) >= FEWEST_STEPS:
        # A difference of logarithms is a ratio.
        old_logs, new_logs = ([log(span) for span in own] for own in spans)
        low, high = map(expm1, interval(old_logs, new_logs))
        verdict = _verdict(low, high)
    names = sorted({*old.times, *new.times})
    rows = [_change(*row, old.per_step(row), new.per_step(row), len(names)) for row in names]
    return Comparison(
        before_us=median(old.spans) / 1000,
        after_us=median(new.spans) / 1000,
        change=ratio - 1,
        low=low,
        high=high,
        verdict=verdict,
        rows=sorted(rows, key=lambda row: -abs(row.change_us)),
        before_spans_us=[span / 1000 for span in old.spans],
        after_spans_us=[span / 1000 for span in new.spans],
        peak_bytes=_in_both(old.peaks, new.peaks),
        in_use_bytes=_in_both(old.in_use, new.in_use),
    )


def _change(name: str, kind: Kind, before: list[int], after: list[int], row_count: int) -> Change:
    old, new = median(before), median(after)
    verdict: Verdict = "too few steps"
    if min(len(before), len(after)) >= FEWEST_STEPS:
        verdict = _verdict(*interval(before, after, row_count))
    return Change(name, kind, old / 1000, new / 1000, (new - old) / 1000, verdict)


def _verdict(low: float, high: float) -> Verdict:
    return "slower" if low > 0 else "faster" if high < 0 else "no clear change"


def _in_both(before: Counter[str], after: Counter[str]) -> dict[str, tuple[int, int]]:
    return {name: (before[name], after[name]) for name in sorted(before.keys() & after.keys())}
