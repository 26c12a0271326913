"""The report of `tfmsgs steps`, as typed records. Their fields are the keys of its JSON."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from tfconfig_msgs.steps._account import Account, parts_by_name
from tfconfig_msgs.steps._gate.comparison import Change, Comparison
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._model import Kind, Part


@dataclass(frozen=True)
class StepRow:
    name: str
    span_us: float
    gap_us: float
    input_wait_us: float
    waited_for: list[str]
    account: Account


@dataclass(frozen=True)
class DeviceRow:
    device: str
    busy_us: float
    share: float


@dataclass(frozen=True)
class Row:
    """Only a node's row has `op` and `outputs`."""

    name: str
    kind: Kind
    device: str
    count: int
    total_us: float
    self_us: float
    mean_us: float
    median_us: float
    max_us: float
    share: float
    op: str
    outputs: str


@dataclass(frozen=True)
class PathNode:
    node: str
    op: str
    kind: Kind
    device: str
    thread: str
    start_us: float
    duration_us: float
    self_us: float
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
    changes_left_out: int
    notes: list[str]


@dataclass(frozen=True)
class Report:
    steps: int
    account: Account
    findings: list[str]  # Sentences: the cause of the largest part first.
    advice: list[str]
    compiled: dict[str, int]
    host_work: dict[str, float]
    span_us: float
    each_step: list[StepRow]
    input_wait_us: float
    waited_for: list[str]
    total_us: dict[Kind, float]
    self_us: dict[Kind, float]
    outside_us: dict[Kind, float]
    devices: list[DeviceRow]
    by: Grouping
    rows: list[Row]
    rows_left_out: int
    slowest_nodes: list[Row]
    peak_bytes: dict[str, int]
    in_use_bytes: dict[str, int]
    warnings: list[str]
    critical_path: CriticalPath | None = None
    against: Against | None = None
    is_session: bool = False  # A Session's account has only the time inside `run`.

    def shares(self) -> dict[Part, float]:
        """Each part's share of the wall time, for the parts that this kind of trace can show."""
        parts, unseen = parts_by_name(self.account), ("compile", "between") * self.is_session
        return {
            p: time / (self.account.wall_us or 1) for p, time in parts.items() if p not in unseen
        }

    def cut(self, limit: int | None) -> "Report":
        """A copy of the report with at most `limit` rows and `limit` changes."""
        rows, against = self.rows[:limit], self.against
        if against:
            changes = against.changes[:limit]
            left_out = against.changes_left_out + len(against.changes) - len(changes)
            against = replace(against, changes=changes, changes_left_out=left_out)
        left_out = self.rows_left_out + len(self.rows) - len(rows)
        return replace(self, rows=rows, rows_left_out=left_out, against=against)


def report_as_json(report: Report) -> dict[str, Any]:
    document = vars(report) | {
        "account": _account(report.account),
        "each_step": [
            vars(step) | {"account": _account(step.account)} for step in report.each_step
        ],
        "devices": list(map(vars, report.devices)),
        "rows": list(map(_row, report.rows)),
        "slowest_nodes": list(map(_row, report.slowest_nodes)),
        "critical_path": report.critical_path and asdict(report.critical_path),
        "against": report.against and _against(report.against),
    }
    return {key: value for key, value in document.items() if value is not None}


def _account(account: Account) -> dict[str, Any]:
    return vars(account) | {"bound_by": account.bound_by}


def _row(row: Row) -> dict[str, Any]:
    return {
        key: value for key, value in vars(row).items() if row.op or key not in ("op", "outputs")
    }


def _against(against: Against) -> dict[str, Any]:
    def pairs(values: dict[Any, Any]) -> dict[str, Any]:
        return {name: {"before": old, "after": new} for name, (old, new) in values.items()}

    comparison = against.comparison
    return {
        "steps": len(comparison.before_spans_us),
        "before_us": comparison.before_us,
        "after_us": comparison.after_us,
        "change": comparison.change,
        "low": comparison.low,
        "high": comparison.high,
        "total_change": comparison.total_change,
        "verdict": comparison.verdict,
        "parts": pairs(comparison.parts),
        "notes": against.notes,
        "before_spans_us": comparison.before_spans_us,
        "after_spans_us": comparison.after_spans_us,
        "changes": list(map(vars, against.changes)),
        "changes_left_out": against.changes_left_out,
        "peak_bytes": pairs(comparison.peak_bytes),
        "in_use_bytes": pairs(comparison.in_use_bytes),
    }
