"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.memory._analysis import analyzed
from tfconfig_msgs.memory._log.caveats import caveat_sentence
from tfconfig_msgs.memory._model.analysis import Analysis
from tfconfig_msgs.memory._model.growth import FEWEST_CALLS
from tfconfig_msgs.memory._plot import plot_profile
from tfconfig_msgs.memory._results import allocator_label

__all__ = [
    "FEWEST_CALLS",
    "Analysis",
    "allocator_label",
    "analyzed",
    "caveat_sentence",
    "plot_profile",
]
