"""What the tools need of this package, and users are not promised."""

from tfconfig_msgs.records._framing import HEADER_SIZE, Batch, RecordError, frames, stated_size
from tfconfig_msgs.records._reading import messages, verified

__all__ = ["HEADER_SIZE", "Batch", "RecordError", "frames", "messages", "stated_size", "verified"]
