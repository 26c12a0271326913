"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.memory._plot import plot_profile
from tfconfig_msgs.memory._profiler import Profiler

__all__ = ["Profiler", "plot_profile"]
