"""What the command and the tools need of this package, and users are not promised."""

from tfconfig_msgs.codec._binary import parse_binary
from tfconfig_msgs.codec._detect import comments_in
from tfconfig_msgs.codec._errors import require_size
from tfconfig_msgs.codec._formats import FORMATS, Format, format_of
from tfconfig_msgs.codec._layers.named_defaults import named_defaults
from tfconfig_msgs.codec._message_types import holds_message, message_class
from tfconfig_msgs.codec._reading import Decoded, decode, existing_serving_file, read_all, read_rest
from tfconfig_msgs.codec._writing import Surroundings, encode, file_contents

__all__ = [
    "FORMATS",
    "Decoded",
    "Format",
    "Surroundings",
    "comments_in",
    "decode",
    "encode",
    "existing_serving_file",
    "file_contents",
    "format_of",
    "holds_message",
    "message_class",
    "named_defaults",
    "parse_binary",
    "read_all",
    "read_rest",
    "require_size",
]
