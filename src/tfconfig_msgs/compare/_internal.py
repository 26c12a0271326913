"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.compare._diff import ChangedList, changes

__all__ = ["ChangedList", "changes"]
