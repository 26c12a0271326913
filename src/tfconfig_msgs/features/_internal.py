"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.features._survey import Survey

__all__ = ["Survey"]
