"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.memory._analysis import analyzed
from tfconfig_msgs.memory._log.caveats import caveat_sentence
from tfconfig_msgs.memory._model.growth import FEWEST_CALLS
from tfconfig_msgs.memory._plot import plot_profile

__all__ = ["FEWEST_CALLS", "analyzed", "caveat_sentence", "plot_profile"]
