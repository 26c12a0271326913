"""Reads what the fast parser does not: finds each record's end, and calls `text_format`."""

import re
from collections.abc import Iterator

from google.protobuf import text_format

from tfconfig_msgs._support.wording import printable, shortened
from tfconfig_msgs.memory._lines import LABEL, MAX_RECORD, TOO_LONG
from tfconfig_msgs.memory._log.layouts import DTYPES, LogMessage
from tfconfig_msgs.pb import log_memory_pb2 as log

_HEAD = re.compile(LABEL + rb"\s+(\w+)\s*\{\s*(?:goo\.gle/\w+)?")
_TOKEN = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"|dtype: DT_\w+|' + LABEL + rb'|[{}"\\# ]')
_TYPES = {name.encode(): getattr(log, name) for name in log.DESCRIPTOR.message_types_by_name}
_CUT_SHORT = "the record is cut short or damaged"
_MAX_DEPTH = 100


def records_in(line: bytes) -> Iterator[tuple[int, LogMessage | str]]:
    """For each label, its offset and the record, or what is wrong with it.

    Writers that share a stream can leave several records on one line, the first often cut.
    """
    start = line.find(LABEL)
    while start >= 0:
        outcome: LogMessage | str
        try:
            outcome, end = _parse(line, start)
        except ValueError as error:
            outcome, end = str(error), start + 1
        yield start, outcome
        start = line.find(LABEL, end)


def _parse(line: bytes, start: int) -> tuple[LogMessage, int]:
    head = _HEAD.match(line, start)
    if head is None:
        raise ValueError(_CUT_SHORT)
    type_name = head[1]
    if type_name not in _TYPES:
        raise ValueError(f"{shortened(type_name.decode())} is no MemoryLog type")
    body, end = _body(line, head.end())
    following = line.find(LABEL, end)
    rest = line[end : following if following >= 0 else None]
    if rest.count(b"}") > rest.count(b"{"):
        raise ValueError("the record's braces do not match")
    message: LogMessage = _TYPES[type_name]()
    try:
        # A later TensorFlow may add fields.
        text_format.Parse(body.decode(), message, allow_unknown_field=True)
    except (text_format.ParseError, ValueError, RecursionError) as error:
        problem = str(error).partition(" : ")[2] or str(error)
        raise ValueError(f"the record is damaged: {printable(shortened(problem, 120))}") from None
    return message, end


def _body(line: bytes, start: int) -> tuple[bytes, int]:
    """The text up to the record's closing brace, and the offset after that."""
    pieces: list[bytes] = []
    depth, copied = 1, start
    for token in _TOKEN.finditer(line, start):
        text = token[0]
        if text == b"{":
            depth += 1
        elif text == b"}":
            depth -= 1
        if token.end() - start > MAX_RECORD:
            raise ValueError(TOO_LONG)
        if text == b"\\":
            raise ValueError(
                "the record is damaged, or escaped as in a JSON log; unwrap that first"
            )
        if text in (LABEL, b'"', b"#") or depth > _MAX_DEPTH:
            break
        if not depth:
            return b"\n".join([*pieces, line[copied : token.start()]]), token.end()
        # Blanks become line breaks, as text_format copies the line for each value that it skips.
        # A dtype that only a later TensorFlow has is left out.
        unknown_dtype = text.startswith(b"dtype") and text.removeprefix(b"dtype: ") not in DTYPES
        if text == b" " or unknown_dtype:
            pieces.append(line[copied : token.start()])
            copied = token.end()
    raise ValueError(_CUT_SHORT)
