"""What the command and the tools need of this package, and users are not promised."""

from tfconfig_msgs.codec._binary import parse_binary
from tfconfig_msgs.codec._errors import require_size
from tfconfig_msgs.codec._formats import FORMATS, Format, format_of
from tfconfig_msgs.codec._layers.named_defaults import named_defaults
from tfconfig_msgs.codec._message_types import holds_message, message_class
from tfconfig_msgs.codec._reading import Decoded, decode, read_all, read_rest
from tfconfig_msgs.codec._replacing import is_serving_file, output_to

__all__ = [
    "FORMATS",
    "Decoded",
    "Format",
    "decode",
    "format_of",
    "holds_message",
    "is_serving_file",
    "message_class",
    "named_defaults",
    "output_to",
    "parse_binary",
    "read_all",
    "read_rest",
    "require_size",
]
