"""The report of `tfmsgs steps`, as typed records, and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from tfconfig_msgs.steps._account import Account, parts_by_name
from tfconfig_msgs.steps._gate.comparison import Change, Comparison
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._model import KINDS, Kind, Part
from tfconfig_msgs.steps._step import Event
from tfconfig_msgs.steps._summary import OpTime, Summary


@dataclass(frozen=True)
class StepRow:
    name: str
    span_us: float
    gap_us: float
    input_wait_us: float
    waited_for: list[str]
    account: Account


@dataclass(frozen=True)
class PathNode(Event):
    wait_us: float
    guess: bool


@dataclass(frozen=True)
class CriticalPath:
    """A step's critical path. The nodes and all waits add up to the span."""

    step: str
    span_us: float
    work_us: float
    wait_us: float
    last_wait_us: float
    nodes: list[PathNode]
    notes: list[str]


@dataclass(frozen=True)
class Against:
    comparison: Comparison
    changes: list[Change]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Report(Summary):
    """A summary, with what only the command shows."""

    by: Grouping
    findings: list[str]  # Sentences: the cause of the largest part first.
    each_step: list[StepRow]
    self_us: dict[Kind, float]
    busy_shares: dict[str, float]  # Each device's share of the steps of its own host.
    rows: list[OpTime]  # The largest self time first.
    slowest_nodes: list[OpTime]
    is_session: bool  # A Session's account has only the time inside `run`.
    critical_path: CriticalPath | None = None
    against: Against | None = None

    def shares(self) -> dict[Part, float]:
        """Each part's share of the wall time, for the parts that this kind of trace can show."""
        unseen, wall = ("compile", "between") * self.is_session, self.account.wall_us or 1
        return {
            p: time / wall for p, time in parts_by_name(self.account).items() if p not in unseen
        }

    def share_of_kind(self, row: OpTime) -> float:
        return row.self_us / (self.self_us[row.kind] or 1)


def report_as_json(report: Report, limit: int | None = None) -> dict[str, Any]:
    """The report with at most `limit` rows and `limit` changes."""
    rows = [row_as_json(report, row, report.by == "node") for row in report.rows[:limit]]
    document = vars(report) | {
        "steps": len(report.each_step),
        "account": _account(report.account),
        "each_step": [
            vars(step) | {"account": _account(step.account)} for step in report.each_step
        ],
        "total_us": {kind: report.total_us(kind) for kind in KINDS},
        "devices": [
            {"device": device, "busy_us": time, "share": report.busy_shares[device]}
            for device, time in report.busy_us.items()
        ],
        "rows": rows,
        "rows_left_out": len(report.rows) - len(rows),
        "slowest_nodes": [row_as_json(report, row, True) for row in report.slowest_nodes],
        "critical_path": report.critical_path and asdict(report.critical_path),
        "against": report.against and _against(report.against, limit),
    }
    said_above = "ops", "busy_us", "busy_shares", "step_spans_us"
    return {
        key: value for key, value in document.items() if value is not None and key not in said_above
    }


def row_as_json(report: Report, row: OpTime, is_node: bool) -> dict[str, Any]:
    keys = "kind", "device", "count", "total_us", "self_us", "median_us", "max_us"
    found = {"name": row.op, **{key: getattr(row, key) for key in keys}}
    found |= {"mean_us": row.total_us / row.count, "share": report.share_of_kind(row)}
    return found | {"op": row.op_type, "outputs": row.outputs} if is_node else found


def _account(account: Account) -> dict[str, Any]:
    return vars(account) | {"bound_by": account.bound_by}


def _against(against: Against, limit: int | None) -> dict[str, Any]:
    found, changes = vars(against.comparison), against.changes[:limit]
    document = {key: value for key, value in found.items() if key[0] != "_" and key != "rows"}
    for key in "parts", "peak_bytes", "in_use_bytes":
        document[key] = {
            name: {"before": old, "after": new} for name, (old, new) in found[key].items()
        }
    return document | {
        "steps": len(against.comparison.before_spans_us),
        "notes": against.notes,
        "changes": list(map(vars, changes)),
        "changes_left_out": len(against.changes) - len(changes),
    }
