"""The wire format, with the likely cause when bytes do not parse."""

import re
from typing import TypeVar

from google.protobuf import message as protobuf

from tfconfig_msgs._io import UnknownContent
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs._runtime.versions import parsed, serialized
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError

M = TypeVar("M", bound=protobuf.Message)
# On bad input the pure-Python backend also raises UnicodeDecodeError and RecursionError.
MALFORMED = (protobuf.DecodeError, UnicodeDecodeError, RecursionError)
CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_LARGEST_DIAGNOSED = 1 << 20


def parse_binary(data: bytes, message_type: type[M]) -> M:
    try:
        return parsed(message_type, data)
    except MALFORMED as error:
        too_deep = "depth" in str(error).lower() or "nesting" in str(error)
    problem = f"these {len(data)} bytes are not a {message_type.__qualname__}"
    if cause := TOO_DEEP if too_deep else _cause(data, message_type):
        raise DecodeError(f"{problem}: {cause}")
    raise UnknownContent(
        f"{problem}: they are damaged, cut short, of another type, or nested more than "
        f"{MAX_DEPTH} deep"
    )


def exact_parse(data: bytes, message_type: type[M]) -> M | None:
    """The message, if the bytes are one with no unknown field and nothing to spare."""
    try:
        message = parsed(message_type, data)
    except MALFORMED:
        return None
    exact = len(serialized(message)) == len(data) and not any(unknown_fields_in(message))
    return message if exact else None


def _cause(data: bytes, message_type: type[M]) -> str | None:
    if len(data) <= _LARGEST_DIAGNOSED:
        # The message itself may end in zeros: at most the eight of a double.
        shortest = len(data.rstrip(b"\0"))
        for size in range(shortest, min(len(data), shortest + 9)):
            if exact_parse(data[:size], message_type) is not None:
                return f"the first {size} parse, and the rest is zero padding; remove it"
        if exact_parse(data[::-1], message_type) is not None:
            return "the reversed bytes do parse (some FFmpeg builds want them so); reverse them"
        if exact_parse(data.removesuffix(b"\n").removesuffix(b"\r"), message_type) is not None:
            return "they parse without the line break at their end; remove it"
    if not CONTROL_BYTE.search(data):
        return 'they look like text; name its format, as `--from text` or `format="text"`'
    return None
