"""The scalars by run and tag, each with its row of a table."""

import math
from dataclasses import dataclass, field

from tfconfig_msgs.events._scalars import Scalars


@dataclass
class Curve:
    """The values of one run and tag that are not superseded, of which there is always one."""

    run: str
    tag: str
    steps: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    superseded: int = 0

    def row(self) -> dict[str, str | float | None]:
        """`count` has the superseded values too. A NaN is neither the least nor the greatest."""
        numbers = [value for value in self.values if not math.isnan(value)]
        return {
            "run": self.run,
            "tag": self.tag,
            "count": len(self.values) + self.superseded,
            "superseded": self.superseded,
            "last_step": self.steps[-1],
            "last_value": self.values[-1],
            "least": min(numbers, default=None),
            "greatest": max(numbers, default=None),
        }


def curves_of(table: Scalars) -> list[Curve]:
    curves: dict[tuple[str, str], Curve] = {}
    columns = table["run"], table["tag"], table["step"], table["value"], table["superseded"]
    for run, tag, step, value, is_superseded in zip(*columns, strict=True):
        curve = curves.get((run, tag)) or curves.setdefault((run, tag), Curve(run, tag))
        if is_superseded:
            curve.superseded += 1
        else:
            curve.steps.append(step)
            curve.values.append(value)
    return [curves[key] for key in sorted(curves)]
