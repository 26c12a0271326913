"""The one limit on the size of a message, read or written."""

from tfconfig_msgs._io.errors import DecodeError

MAX_MESSAGE = 2**31 - 1  # protobuf's own.
TOO_LARGE = "takes 2 GiB or more, which is the limit for a message"


def is_too_large(size: int) -> bool:
    return size > MAX_MESSAGE


def require_size(size: int) -> None:
    if is_too_large(size):
        raise DecodeError(f"the input {TOO_LARGE}")
