"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.steps._comparison import compare
from tfconfig_msgs.steps._events import entry_count, read_steps
from tfconfig_msgs.steps._loading import decode_stats
from tfconfig_msgs.steps._overwriting import is_worth_keeping
from tfconfig_msgs.steps._plot import plot_summary
from tfconfig_msgs.steps._summary import KINDS, Grouping, summarize_steps
from tfconfig_msgs.steps._trace import write_steps

__all__ = [
    "KINDS",
    "Grouping",
    "compare",
    "decode_stats",
    "entry_count",
    "is_worth_keeping",
    "plot_summary",
    "read_steps",
    "summarize_steps",
    "write_steps",
]
