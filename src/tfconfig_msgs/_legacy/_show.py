"""Named by pickles of 0.1.0."""

from tfconfig_msgs.compare import show as show
