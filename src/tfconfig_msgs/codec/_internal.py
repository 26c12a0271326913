"""What the command and the tools need of this package, and users are not promised."""

from tfconfig_msgs.codec._any import unpacked
from tfconfig_msgs.codec._binary import MALFORMED, parse_binary
from tfconfig_msgs.codec._formats import FORMATS, Format, format_of
from tfconfig_msgs.codec._guessing.candidates import is_of_another_type
from tfconfig_msgs.codec._guessing.choice import GRAPHS, OneMessage, read_as, type_by_name
from tfconfig_msgs.codec._guessing.plausible import makes_sense
from tfconfig_msgs.codec._layers.editing import segments_of
from tfconfig_msgs.codec._layers.named_defaults import named_defaults
from tfconfig_msgs.codec._message_types import holds_message, message_class
from tfconfig_msgs.codec._reading import Decoded, decode, unknown_fields_note
from tfconfig_msgs.codec._replacing import is_serving_file, output_to
from tfconfig_msgs.codec._writing import message_bytes

__all__ = [
    "FORMATS",
    "GRAPHS",
    "MALFORMED",
    "Decoded",
    "Format",
    "OneMessage",
    "decode",
    "format_of",
    "holds_message",
    "is_of_another_type",
    "is_serving_file",
    "makes_sense",
    "message_bytes",
    "message_class",
    "named_defaults",
    "output_to",
    "parse_binary",
    "read_as",
    "segments_of",
    "type_by_name",
    "unknown_fields_note",
    "unpacked",
]
