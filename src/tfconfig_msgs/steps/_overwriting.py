"""Tells whether a trace may replace an existing file."""

from contextlib import suppress
from pathlib import Path

from tfconfig_msgs._support.files import DAMAGED_GZIP, PathLike, unzipped
from tfconfig_msgs.codec._internal import holds_message

# How every release has begun its traces.
_OUR_START = b'{"displayTimeUnit":"ns","traceEvents":['


def is_worth_keeping(path: PathLike) -> bool:
    """True for a message or a trace's input, and False for an earlier trace, whatever its name."""
    with Path(path).open("rb") as stream, suppress(*DAMAGED_GZIP):
        if unzipped(stream).read(len(_OUR_START)) == _OUR_START:
            return False
    return holds_message(path)
