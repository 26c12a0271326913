"""The time in a log line's prefix."""

import re
from contextlib import suppress
from datetime import datetime, timezone

from tfconfig_msgs.memory._lines import MAX_PREFIX

# Before its logging is set up, Abseil prints Unix seconds where the seconds of the minute go.
_UNIX = re.compile(rb"0000 00:00:([0-9]{3,10}\.[0-9]{6}) ").search
_TENSORFLOW = re.compile(rb"-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}(?=: )").search
_CONTAINER = re.compile(
    rb"([0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2})(?:[.,]([0-9]{1,9}))?"
    rb"(Z|[+-][0-9]{2}:?[0-9]{2})?"
).search


def time_before(line: bytes, label: int, earliest: int = 0) -> datetime | None:
    """TensorFlow's own time, else that of a container or launcher, else None."""
    start = label - MAX_PREFIX if label - MAX_PREFIX > earliest else earliest
    if unix := _UNIX(line, start, label):
        return datetime.fromtimestamp(float(unix[1]), timezone.utc)
    with suppress(ValueError):  # Digits that are no date.
        if own := _TENSORFLOW(line, start + 4, label):
            return datetime.fromisoformat(line[own.start() - 4 : own.end()].decode())
        if outer := _CONTAINER(line, start, label):
            # Python 3.10 reads only this one spelling.
            seconds, fraction, zone = (part.decode() for part in outer.groups(b""))
            zone = "+00:00" if zone == "Z" else zone and f"{zone[:3]}:{zone[-2:]}"
            return datetime.fromisoformat(f"{seconds}.{fraction:0<6.6}{zone}")
    return None
