"""What got slower or faster between two runs."""

from collections import Counter
from dataclasses import dataclass

from tfconfig_msgs.steps._names import Kind
from tfconfig_msgs.steps._summary import Summary


@dataclass(frozen=True)
class Shift:
    """The time per step of one op, node or scope, on all devices."""

    name: str
    kind: Kind
    before_us: float
    after_us: float
    change_us: float


def compare(before: Summary, after: Summary, steps_after: int) -> list[Shift]:
    """The largest changes first. `before` is one step, and `after` counts by its mean."""
    old, new = _nanoseconds(before), _nanoseconds(after)
    shifts = []
    for key in sorted({*old, *new}):
        mean = round(new[key] / steps_after)
        if mean != old[key]:
            shifts.append(Shift(*key, old[key] / 1000, mean / 1000, (mean - old[key]) / 1000))
    return sorted(shifts, key=lambda shift: -abs(shift.change_us))


def _nanoseconds(summary: Summary) -> Counter[tuple[str, Kind]]:
    totals: Counter[tuple[str, Kind]] = Counter()
    for row in summary.ops:
        totals[row.op, row.kind] += round(row.total_us * 1000)
    return totals
