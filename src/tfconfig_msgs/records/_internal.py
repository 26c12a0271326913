"""What the tools need of this package, and users are not promised."""

from tfconfig_msgs.records._checksum import masked_crc
from tfconfig_msgs.records._compression import decompressed
from tfconfig_msgs.records._framing import HEADER_SIZE, Batch, RecordError, frames, stated_size
from tfconfig_msgs.records._reading import messages, verified

__all__ = [
    "HEADER_SIZE",
    "Batch",
    "RecordError",
    "decompressed",
    "frames",
    "masked_crc",
    "messages",
    "stated_size",
    "verified",
]
