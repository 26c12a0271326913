"""What the command and the tools need of this package, and users are not promised."""

from tfconfig_msgs.codec._any import unpacked
from tfconfig_msgs.codec._binary import MALFORMED, parse_binary
from tfconfig_msgs.codec._candidates import fits, is_of_another_type, named_by_text
from tfconfig_msgs.codec._formats import FORMATS, Format, format_of
from tfconfig_msgs.codec._layers.editing import segments_of
from tfconfig_msgs.codec._layers.named_defaults import named_defaults
from tfconfig_msgs.codec._message_types import holds_message, message_class, types_of_text
from tfconfig_msgs.codec._plausible import makes_sense
from tfconfig_msgs.codec._reading import Decoded, decode, unknown_fields_note
from tfconfig_msgs.codec._replacing import is_serving_file, output_to
from tfconfig_msgs.codec._writing import message_bytes

__all__ = [
    "FORMATS",
    "MALFORMED",
    "Decoded",
    "Format",
    "decode",
    "fits",
    "format_of",
    "holds_message",
    "is_of_another_type",
    "is_serving_file",
    "makes_sense",
    "message_bytes",
    "message_class",
    "named_by_text",
    "named_defaults",
    "output_to",
    "parse_binary",
    "segments_of",
    "types_of_text",
    "unknown_fields_note",
    "unpacked",
]
