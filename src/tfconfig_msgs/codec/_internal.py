"""What the command and the tools need of this package, and users are not promised."""

from tfconfig_msgs.codec._editing import edit
from tfconfig_msgs.codec._formats import FORMATS, Format, format_of
from tfconfig_msgs.codec._message_types import holds_message, message_class
from tfconfig_msgs.codec._reading import Decoded, decode, read_all
from tfconfig_msgs.codec._writing import encode, file_contents

__all__ = [
    "FORMATS",
    "Decoded",
    "Format",
    "decode",
    "edit",
    "encode",
    "file_contents",
    "format_of",
    "holds_message",
    "message_class",
    "read_all",
]
