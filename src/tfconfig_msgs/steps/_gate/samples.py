"""A run as samples: its steps from start to start, with the hosts of one step as one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from statistics import fmean, median, median_low

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.steps._account import parts_of, waits_of
from tfconfig_msgs.steps._grouping import NameOf
from tfconfig_msgs.steps._model import PARTS, SELF, Kind, StepModel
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
        self._captures = [list(steps.values()) for steps in captures.values()]
        self.step_count = sum(map(len, self._captures))
        # For each capture, what its steps are called.
        self.names = {tuple(sorted(_NUMBER.sub("", n) for n in group)) for group in names.values()}
        # By the number of the capture, the times of those steps in which the row ran.
        self.rows: dict[Row, dict[int, list[float]]] = {}
        for number, capture in enumerate(self._captures):
            for sample in capture:
                for row, time in sample.rows.items():
                    times = self.rows.setdefault(row, {}).setdefault(number, [])
                    times.append(time / len(sample.spans))

    def per_step(self, row: Row, by_capture: bool) -> list[float]:
        """A row's sorted times per step, 0 where it did not run, or else each capture's median."""
        ran = self.rows.get(row, {})
        captures = [
            ran.get(number, []) + [0.0] * (len(steps) - len(ran.get(number, [])))
            for number, steps in enumerate(self._captures)
        ]
        return sorted(map(median, captures) if by_capture else chain(*captures))

    def samples(self, as_a_whole: bool) -> list[list[list[float]]]:
        """By capture, the parts of each sample. A last step has no next start, so is no sample.

        With `as_a_whole`, each capture is one sample: its wall time per step.
        """
        found = []
        for steps in self._captures:
            if as_a_whole:
                found.append([_mean([parts for step in steps for parts in step.parts])])
            else:
                whole = [step for step in steps if None not in step.gaps]
                found.append([_mean(step.parts) for step in whole or steps])
        return found

    def last_steps(self) -> Iterator[list[float]]:
        """By capture, the times of the steps that are no samples, each with a typical gap."""
        for steps in self._captures:
            gaps = [gap or 0 for step in steps if None not in step.gaps for gap in step.gaps]
            yield [fmean(step.spans) + median(gaps) for step in steps if gaps and None in step.gaps]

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


def _mean(accounts: list[Sequence[int]]) -> list[float]:
    return [fmean(account[index] for account in accounts) for index in range(len(PARTS))]
