"""A run as samples: its steps from start to start, with the hosts of one step as one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from statistics import fmean, median, median_low
from typing import NamedTuple

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.steps._account import parts_of, waits_of
from tfconfig_msgs.steps._grouping import NameOf
from tfconfig_msgs.steps._model import SELF, Kind, StepModel
from tfconfig_msgs.steps._summary import own_peaks

Row = tuple[str, Kind]
_NUMBER = re.compile(r"[_ ][0-9]+$")  # The number of a step, or of a function within its process.


@dataclass
class _Step:
    """One step on all its hosts. Each list has an item for each host."""

    parts: list[Sequence[int]] = field(default_factory=list)
    spans: list[int] = field(default_factory=list)
    gaps: list[int | None] = field(default_factory=list)
    rows: Counter[Row] = field(default_factory=Counter)


class Samples(NamedTuple):
    """What is measured and tested of one run."""

    parts: list[list[float]]  # Each sample's parts of the account.
    times: list[float]  # Each sample's time.
    whole: list[float]  # The same, with each capture's last step, which can hold a stall too.
    for_median: list[float]
    for_total: list[float]


class Run:
    """One side of a comparison. Times are in nanoseconds."""

    def __init__(self, steps: Iterable[StepModel], name_of: NameOf) -> None:
        self.spans: list[int] = []
        self.peaks: Counter[str] = Counter()
        self.in_use: Counter[str] = Counter()
        self.is_asynchronous = self.is_from_calls = False
        self.batches: list[int] = []  # How many batches each step fetched.
        self._starts: set[int] = set()  # The starts of a Session's runs.
        # By capture and step. A `Session`'s steps have no capture.
        captures: defaultdict[str, defaultdict[object, _Step]] = defaultdict(
            lambda: defaultdict(_Step)
        )
        names: defaultdict[str, set[str]] = defaultdict(set)
        seen: Counter[tuple[str, str]] = Counter()
        for step in steps:
            if step.tracks or step.clock:  # A step without entries is untraced, not quick.
                run = step.timing.run if step.timing else ""
                seen[run, step.name] += 1
                key = step.name.removeprefix(f"{step.host} "), seen[run, step.name]
                self._add(step, captures[run][key if run else len(self.spans)], name_of)
                names[run].add(key[0])
        self.is_one_capture = len(captures) == 1 and "" not in captures
        self.captures = [list(steps.values()) for steps in captures.values()]
        self.step_count = sum(map(len, self.captures))
        # For each capture, what its steps are called.
        self.names = {tuple(sorted(_NUMBER.sub("", n) for n in group)) for group in names.values()}
        self.rows = {row for capture in self.captures for step in capture for row in step.rows}

    def per_step(self, row: Row, by_capture: bool) -> list[float]:
        """A row's sorted times per step, 0 where it did not run, or else each capture's median."""
        times = [[s.rows.get(row, 0) / len(s.spans) for s in steps] for steps in self.captures]
        return sorted(map(median, times) if by_capture else chain(*times))

    def samples(self, as_a_whole: bool, by_capture: bool) -> Samples:
        """With `as_a_whole`, each capture is one sample: its wall time per step."""
        found = Samples([], [], [], [], [])
        for steps in self.captures:
            # A last step has no next start, so is no sample. In a total it gets a typical gap.
            paced = [step for step in steps if None not in step.gaps]
            gaps = [gap or 0 for step in paced for gap in step.gaps]
            parts = [mean_parts(step.parts) for step in paced or steps]
            last = [
                fmean(step.spans) + median(gaps) for step in steps if gaps and None in step.gaps
            ]
            if as_a_whole:
                parts, last = [mean_parts([host for step in steps for host in step.parts])], []
            times = [max(sum(account), 1) for account in parts]
            found.parts.extend(parts)
            found.times.extend(times)
            found.whole.extend(times + last)
            found.for_median.extend([median(times)] if by_capture else times)
            found.for_total.extend([fmean(times + last)] if by_capture else times + last)
        return found

    def paces(self) -> list[float]:
        """The times from the start of one of a Session's runs to that of the next."""
        return [later - start for start, later in pairwise(sorted(self._starts))]

    def _add(self, step: StepModel, sample: _Step, name_of: NameOf) -> None:
        self.spans.append(step.span)
        self.peaks |= Counter(own_peaks(step))
        self.in_use |= Counter(step.in_use)
        self.batches.append(len(waits_of(step)))
        if step.timing:
            self.is_asynchronous |= "asynchronous" in step.timing.traits
            self.is_from_calls |= "calls" in step.timing.traits
        elif not step.clock:
            self._starts.add(step.origin)
        sample.parts.append(parts_of(step))
        sample.spans.append(step.span)
        sample.gaps.append(step.timing.gap if step.timing else 0)
        for track in step.tracks:
            for event in track.events:
                sample.rows[name_of(event), track.kind] += event[SELF]


def unlike(old: Run, new: Run) -> str:
    """Why the steps of the two runs are not the same thing. Empty if nothing says so."""
    if (old.is_from_calls or new.is_from_calls) and old.names != new.names:
        before, now = (", ".join(map(quoted, sorted({*chain(*r.names)})[:4])) for r in (old, new))
        return f"No step is marked, so calls count as steps: {before} before, and {now} now."
    fetched, fetches = median_low(old.batches), median_low(new.batches)
    if fetched and fetches and fetched != fetches:  # With 0, the input is not tf.data's.
        return f"The number of batches that a step fetches was {fetched}, and is now {fetches}."
    return ""


def mean_parts(accounts: Sequence[Sequence[float]]) -> list[float]:
    return list(map(fmean, zip(*accounts, strict=True)))
