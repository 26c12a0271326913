"""What got slower or faster between two runs."""

from collections import Counter
from dataclasses import dataclass

from tfconfig_msgs.steps._model import Kind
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
    """The largest changes first. `before` is one step, and `after` is averaged over its steps."""
    old, new = _nanoseconds(before), _nanoseconds(after)
    shifts = []
    for name, kind in sorted({*old, *new}):
        before_ns = old[name, kind]
        after_ns = round(new[name, kind] / steps_after)
        if change_ns := after_ns - before_ns:
            shifts.append(Shift(name, kind, before_ns / 1000, after_ns / 1000, change_ns / 1000))
    return sorted(shifts, key=lambda shift: -abs(shift.change_us))


def _nanoseconds(summary: Summary) -> Counter[tuple[str, Kind]]:
    totals: Counter[tuple[str, Kind]] = Counter()
    for row in summary.ops:
        totals[row.op, row.kind] += round(row.total_us * 1000)
    return totals
