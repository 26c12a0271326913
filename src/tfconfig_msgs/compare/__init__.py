"""Order, one-line text and differences of messages of any type."""

from tfconfig_msgs._runtime.show import show
from tfconfig_msgs.compare._diff import Change, diff
from tfconfig_msgs.compare._order import sort_key

__all__ = ["Change", "diff", "show", "sort_key"]
