"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs._support.patterns import expanded
from tfconfig_msgs.steps._comparison import FEWEST_STEPS, each_once
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._input.files import is_worth_keeping
from tfconfig_msgs.steps._input.loading import load_steps, models_of
from tfconfig_msgs.steps._output.plot import plot_comparison, plot_summary
from tfconfig_msgs.steps._output.report import Report, comparison_report, critical_path_report, report_of
from tfconfig_msgs.steps._output.trace import write_steps

__all__ = [
    "FEWEST_STEPS",
    "Grouping",
    "Report",
    "comparison_report",
    "critical_path_report",
    "each_once",
    "expanded",
    "is_worth_keeping",
    "load_steps",
    "models_of",
    "plot_comparison",
    "plot_summary",
    "report_of",
    "write_steps",
]
