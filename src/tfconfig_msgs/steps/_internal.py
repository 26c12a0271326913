"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.steps._comparison import compare
from tfconfig_msgs.steps._files import is_worth_keeping
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._loading import load_steps, models_of
from tfconfig_msgs.steps._plot import plot_summary
from tfconfig_msgs.steps._report import Report, report_of
from tfconfig_msgs.steps._summary import summarize_steps
from tfconfig_msgs.steps._trace import write_steps

__all__ = [
    "Grouping",
    "Report",
    "compare",
    "is_worth_keeping",
    "load_steps",
    "models_of",
    "plot_summary",
    "report_of",
    "summarize_steps",
    "write_steps",
]
