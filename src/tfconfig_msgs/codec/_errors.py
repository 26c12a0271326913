"""The limits of the formats, and errors that name a place in a text."""

from tfconfig_msgs._io import DecodeError as DecodeError
from tfconfig_msgs._runtime.versions import MAX_DEPTH as MAX_DEPTH

MIB = 1 << 20
MAX_LITERAL_BYTES = 8 * MIB
TOO_DEEP = f"messages are nested more than {MAX_DEPTH} deep, which is the limit"


def require_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise DecodeError(f"{what} is larger than {limit // MIB} MiB, which is the limit")


def error_at(text: str, offset: int, problem: str) -> DecodeError:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return DecodeError(f"line {line}, column {column}: {problem}")
