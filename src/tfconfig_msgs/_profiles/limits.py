"""Refuses a trace of too many events before it is parsed.

An empty event takes two bytes in a file and a hundred in memory, so the limit on a file's size
does not bound the work.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

from google.protobuf.message import DecodeError as ProtobufError

from tfconfig_msgs._runtime import wire
from tfconfig_msgs.codec import DecodeError

MAX_EVENTS = 20_000_000
_RUN = 500  # The number of short events that one match passes over.


def require_few_events(data: bytes, *numbers: int) -> None:
    """`numbers` are the field numbers that lead to the events. Data of another kind passes."""
    if len(data) <= 2 * MAX_EVENTS or data.count(_tag(numbers[-1])) <= MAX_EVENTS:
        return
    try:
        totals = accumulate(_counts(data, 0, len(data), numbers))
        is_too_many = any(total > MAX_EVENTS for total in totals)
    except ProtobufError:  # The parser will say what is wrong.
        return
    if is_too_many:
        raise DecodeError(
            f"this trace has more than {MAX_EVENTS:,} events, which is the limit; "
            "capture fewer steps"
        )


def _counts(data: bytes, position: int, end: int, numbers: tuple[int, ...]) -> Iterator[int]:
    number, inner = numbers[0], numbers[1:]
    while position < end:
        if not inner and (run := _short_events(number).match(data, position, end)):
            position = run.end()
            yield _RUN
            continue
        for _ in range(_RUN):
            if position >= end:
                return
            tag, start, position = wire.read_field(data, position)
            if tag != number << 3 | wire.LENGTH_DELIMITED:
                continue
            if inner:
                yield from _counts(data, start, min(position, end), inner)
            else:
                yield 1


def _tag(number: int) -> bytes:
    return wire.varint(number << 3 | wire.LENGTH_DELIMITED)


@cache
def _short_events(number: int) -> re.Pattern[bytes]:
    sizes = b"|".join(b"\\x%02x.{%d}" % (size, size) for size in range(128))
    return re.compile(b"(?:%s(?:%s)){%d}" % (re.escape(_tag(number)), sizes, _RUN), re.DOTALL)
