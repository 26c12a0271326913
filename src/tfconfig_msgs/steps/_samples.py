"""A run as samples: its steps from start to start, with the hosts of one step as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from tfconfig_msgs.steps._account import parts_of
from tfconfig_msgs.steps._grouping import NameOf
from tfconfig_msgs.steps._model import PARTS, SELF, Kind, StepModel
from tfconfig_msgs.steps._summary import own_peaks

Row = tuple[str, Kind]


@dataclass
class _Step:
    """With an item in each list for each host."""

    parts: list[Sequence[int]] = field(default_factory=list)
    spans: list[int] = field(default_factory=list)
    gaps: list[int | None] = field(default_factory=list)
    rows: Counter[Row] = field(default_factory=Counter)


class Run:
    """Times are in nanoseconds."""

    def __init__(self, steps: Iterable[StepModel], name_of: NameOf) -> None:
        self.spans: list[int] = []
        self.peaks: Counter[str] = Counter()
        self.in_use: Counter[str] = Counter()
        self.is_asynchronous = False
        # By capture and step. A `Session`'s steps have no capture.
        captures: defaultdict[str, defaultdict[object, _Step]] = defaultdict(
            lambda: defaultdict(_Step)
        )
        seen: Counter[tuple[str, str]] = Counter()
        for step in steps:
            if step.tracks or step.clock:  # Without entries it was not traced, not quick.
                run = step.timing.run if step.timing else ""
                seen[run, step.name] += 1
                key = step.name.removeprefix(f"{step.host} "), seen[run, step.name]
                self._add(step, captures[run][key if run else len(self.spans)], name_of)
        self.is_one_capture = len(captures) == 1 and "" not in captures
        self._captures = [list(steps.values()) for steps in captures.values()]
        self.step_count = sum(map(len, self._captures))
        self.rows: defaultdict[Row, list[float]] = defaultdict(list)
        for steps_of_one in self._captures:
            for one in steps_of_one:
                for row, time in one.rows.items():
                    self.rows[row].append(time / len(one.spans))

    def per_step(self, row: Row) -> list[float]:
        """In ascending order, with 0 for each step in which the row did not run."""
        times = sorted(self.rows.get(row, []))
        return [0.0] * (self.step_count - len(times)) + times

    def samples(self, as_a_whole: bool) -> list[list[float]]:
        """The parts of each. A capture's last step has no next start, so it is none.

        With `as_a_whole`, each capture is one sample: its wall time per step.
        """
        found = []
        for steps in self._captures:
            if as_a_whole:
                found.append(_mean([parts for step in steps for parts in step.parts]))
            else:
                whole = [step for step in steps if None not in step.gaps]
                found += [_mean(step.parts) for step in whole or steps]
        return found

    def last_steps(self) -> list[float]:
        """The times of those that are no samples, with a typical gap. They can hold a stall too."""
        found = []
        for steps in self._captures:
            if gaps := [gap for step in steps if None not in step.gaps for gap in step.gaps]:
                typical = median(gap or 0 for gap in gaps)
                found += [fmean(step.spans) + typical for step in steps if None in step.gaps]
        return found

    def _add(self, step: StepModel, sample: _Step, name_of: NameOf) -> None:
        self.spans.append(step.span)
        self.peaks |= Counter(own_peaks(step))
        self.in_use |= Counter(step.in_use)
        self.is_asynchronous |= step.timing is not None and "asynchronous" in step.timing.traits
        sample.parts.append(parts_of(step))
        sample.spans.append(step.span)
        sample.gaps.append(step.timing.gap if step.timing else 0)
        for track in step.tracks:
            for event in track.events:
                sample.rows[name_of(event), track.kind] += event[SELF]


def _mean(accounts: list[Sequence[int]]) -> list[float]:
    return [fmean(account[index] for account in accounts) for index in range(len(PARTS))]
