"""What reading can raise or warn of, and its limits."""

from google.protobuf import message

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import MAX_DEPTH as MAX_DEPTH

MIB = 1 << 20
MAX_BYTES = 512 * MIB  # TensorFlow's largest trace, of 2**20 entries, is about half of this.
MAX_LITERAL_BYTES = 8 * MIB
TOO_DEEP = f"messages are nested more than {MAX_DEPTH} deep, which is the limit"


@public("tfconfig_msgs")
class DecodeError(ValueError, message.DecodeError):
    """The input is not a message of the type and format asked for."""


@public("tfconfig_msgs")
class FormatWarning(UserWarning):
    """The input loaded but is suspect, or the output leaves something out."""


def require_size(size: int, limit: int = MAX_BYTES, what: str = "the input") -> None:
    if size > limit:
        raise DecodeError(f"{what} is larger than {limit // MIB} MiB, which is the limit")


def error_at(text: str, offset: int, problem: str) -> DecodeError:
    line = text.count("\n", 0, offset) + 1
    column = offset - text.rfind("\n", 0, offset)
    return DecodeError(f"line {line}, column {column}: {problem}")
