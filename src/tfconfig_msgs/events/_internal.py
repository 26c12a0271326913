"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.events._curves import curves_of
from tfconfig_msgs.events._plot import plot_curves
from tfconfig_msgs.events._runs import is_event_file, runs_of, total_size
from tfconfig_msgs.events._scalars import scalars_of
from tfconfig_msgs.events._sizes import Sizes, sizes_of

__all__ = [
    "Sizes",
    "curves_of",
    "is_event_file",
    "plot_curves",
    "runs_of",
    "scalars_of",
    "sizes_of",
    "total_size",
]
