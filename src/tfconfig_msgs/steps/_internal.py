"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.steps._gate.comparison import judged
from tfconfig_msgs.steps._gate.slowdown import FEWEST_STEPS
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._input.files import is_worth_keeping
from tfconfig_msgs.steps._input.loading import load_steps, models_of
from tfconfig_msgs.steps._origins import each_once, note_common_files
from tfconfig_msgs.steps._output.plot import plot_comparison, plot_summary
from tfconfig_msgs.steps._output.records import (
    Against,
    CriticalPath,
    Report,
    StepRow,
    report_as_json,
    row_as_json,
)
from tfconfig_msgs.steps._output.report import comparison_report, critical_path_report, report_of
from tfconfig_msgs.steps._output.trace import write_steps

__all__ = [
    "FEWEST_STEPS",
    "Against",
    "CriticalPath",
    "Grouping",
    "Report",
    "StepRow",
    "comparison_report",
    "critical_path_report",
    "each_once",
    "is_worth_keeping",
    "judged",
    "load_steps",
    "models_of",
    "note_common_files",
    "plot_comparison",
    "plot_summary",
    "report_as_json",
    "report_of",
    "row_as_json",
    "write_steps",
]
