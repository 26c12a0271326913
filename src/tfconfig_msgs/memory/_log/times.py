"""The time in a log line's prefix."""

import re
from contextlib import suppress
from datetime import datetime, timezone

from tfconfig_msgs.memory._lines import MAX_PREFIX

# `I0000 00:00:1798194710.955536 `: Abseil prints Unix time until its logging is set up.
_UNIX = re.compile(rb"0000 00:00:([0-9]{3,10}\.[0-9]{6}) ").search
# `2026-12-25 10:29:00.980607: `, less the year, as a search for a leading `-` is faster.
_TENSORFLOW = re.compile(rb"-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}(?=: )").search
_YEAR_DIGITS = 4
# `2026-12-25T10:29:00.123456789Z`, and similar forms.
_CONTAINER = re.compile(
    rb"([0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2})(?:[.,]([0-9]{1,9}))?"
    rb"(Z|[+-][0-9]{2}:?[0-9]{2})?"
).search


def time_before(line: bytes, label: int, earliest: int = 0) -> datetime | None:
    """TensorFlow's own time, else that of a container or launcher, else None."""
    start = label - MAX_PREFIX
    if start < earliest:  # Faster than `max`.
        start = earliest
    if unix := _UNIX(line, start, label):
        return datetime.fromtimestamp(float(unix[1]), timezone.utc)
    with suppress(ValueError):  # Such as a 13th month.
        if stamp := _TENSORFLOW(line, start + _YEAR_DIGITS, label):
            return datetime.fromisoformat(line[stamp.start() - _YEAR_DIGITS : stamp.end()].decode())
        if outer := _CONTAINER(line, start, label):
            # Python 3.10 needs six digits of fraction, and a zone such as `+01:00`.
            seconds, fraction, zone = (part.decode() for part in outer.groups(b""))
            if zone == "Z":
                zone = "+00:00"
            elif zone:
                zone = f"{zone[:3]}:{zone[-2:]}"
            return datetime.fromisoformat(f"{seconds}.{fraction:0<6.6}{zone}")
    return None
