"""A log as a stream of messages."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tfconfig_msgs._io import Contents
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.memory._lines import OnError, line_batches
from tfconfig_msgs.memory._log.fast_parser import MATCHERS, find_label, to_message
from tfconfig_msgs.memory._log.layouts import LogMessage
from tfconfig_msgs.memory._log.slow_parser import records_in
from tfconfig_msgs.memory._log.times import time_before

MAX_WARNINGS = 20  # Further bad lines are only counted.


@public("tfconfig_msgs.memory")
class Record(NamedTuple):
    """One record, with the number of its line, from 1.

    `time` is in UTC where the log gives Unix time, naive where it gives a date without a zone,
    and None where it gives no whole date.
    """

    message: LogMessage
    line: int
    time: datetime | None


def records(contents: Contents, on_error: OnError) -> Iterator[Record]:
    for first, lines in line_batches(contents, on_error, ignore_progress):
        for number, line in enumerate(lines, first):
            if (label := find_label(line)) is None:
                continue
            kind = label[1]
            matcher = MATCHERS.get(kind)
            if matcher and (match := matcher(line, label.end())):
                message = to_message(kind, match.groups())
                yield Record(message, number, time_before(line, label.start()))
                continue
            previous = 0
            for offset, outcome in records_in(line):
                if isinstance(outcome, str):
                    on_error(number, outcome)
                else:
                    yield Record(outcome, number, time_before(line, offset, previous))
                previous = offset
