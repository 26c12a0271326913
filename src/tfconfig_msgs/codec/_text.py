"""Protobuf's text format, with errors that say what to write instead."""

import io
import re
from contextlib import suppress
from functools import cache

from google.protobuf import text_format
from google.protobuf.message import Message

from tfconfig_msgs._runtime.reflect import Field, MessageType
from tfconfig_msgs._support.wording import printable, shortened
from tfconfig_msgs.codec._any import packed_messages, pool_for
from tfconfig_msgs.codec._binary import M
from tfconfig_msgs.codec._errors import MAX_DEPTH, TOO_DEEP, DecodeError, error_at
from tfconfig_msgs.codec._hints import no_such_field, no_such_value

# An unclosed string ends with its line, so that no match is ever tried twice.
STRING = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?"""
# TensorFlow 2.21 and later print this before a message's text, to stop it being parsed.
DEBUG_MARKER = re.compile(r"\A\s*goo\.gle/\w+")
_BRACES = re.compile(rf"(?P<open>[{{<])|(?P<close>[}}>])|#.*|{STRING}")
_NO_FIELD = re.compile(r'Message type "(?P<type>[\w.]+)" has no field named "(?P<name>\w*)"')
_NO_VALUE = re.compile(r'Enum type "(?P<type>[\w.]+)" has no value named (?P<name>.*)\.$')
# protobuf writes an Any's URL unquoted, and cannot read every other one back.
_ANY_URL_PREFIX = "type.googleapis.com"
_SYNTAX_HINTS = {
    "=": "use `:` between a field and its value, not `=`",
    "/": "comments start with `#`",
    ".": "write a path as nested braces, as in `gpu_options { allow_growth: true }`",
}


def format_text(message: Message, indent: int = 0) -> str:
    # An Any whose type the pool lacks is written as its bytes, which loses nothing.
    as_bytes = {
        packed.type_name
        for packed in packed_messages(message)
        if not packed.is_readable or packed.url_prefix != _ANY_URL_PREFIX
    }
    pool = pool_for(message.DESCRIPTOR, hidden=as_bytes)
    # ASCII, as the releases disagree on what else to escape.
    return text_format.MessageToString(
        message, as_utf8=False, indent=indent, descriptor_pool=pool, message_formatter=_map_entry
    )


def _map_entry(message: Message, indent: int, as_one_line: bool) -> str | None:
    """An entry with its key and its value, also where protobuf would leave out a 0."""
    if not _is_entry_of_scalars(message.DESCRIPTOR):
        return None
    out = io.StringIO()
    field: Field
    for field in message.DESCRIPTOR.fields:
        text_format.PrintField(field, getattr(message, field.name), out, indent, as_utf8=False)
    return out.getvalue().strip()


@cache
def _is_entry_of_scalars(owner: MessageType) -> bool:
    return bool(owner.GetOptions().map_entry) and not owner.fields_by_name["value"].message_type


def parse_text(text: str, message_type: type[M]) -> M:
    text = without_debug_marker(text)
    require_depth(text)
    try:
        text.encode()  # Refuses an argument that was not UTF-8, on which upb fails badly.
        return text_format.Parse(
            text, message_type(), descriptor_pool=pool_for(message_type.DESCRIPTOR)
        )
    except text_format.ParseError as error:
        raise DecodeError(_explained(error, text, message_type.DESCRIPTOR)) from None
    except (ValueError, OverflowError) as error:  # A value that protobuf refuses on assignment.
        raise DecodeError(printable(shortened(str(error), 200))) from None


def without_debug_marker(text: str) -> str:
    """The text with blanks in place of the debug marker, so that lines and columns stay."""
    return DEBUG_MARKER.sub(lambda marker: re.sub(r"\S", " ", marker[0]), text)


def require_depth(text: str) -> None:
    depth = 0
    for token in _BRACES.finditer(text):
        if token["open"]:
            depth += 1
        elif token["close"]:
            depth -= 1
        if depth > MAX_DEPTH:
            raise error_at(text, token.start(), TOO_DEEP)


def _explained(error: text_format.ParseError, text: str, root: MessageType) -> str:
    line, column = error.GetLine(), error.GetColumn()
    if line is None or column is None:
        return printable(shortened(str(error), 200))
    source = text.split("\n", line)[line - 1]
    problem = str(error).partition(" : ")[2].removeprefix(f"'{source}': ").removeprefix("'': ")
    character = source[column - 1 : column]
    # A type inside an Any may be from another pool. Then protobuf's own words stand.
    with suppress(KeyError):
        if found := _NO_FIELD.match(problem):
            problem = no_such_field(root, found["type"], found["name"])
        elif found := _NO_VALUE.match(problem):
            enum = root.file.pool.FindEnumTypeByName(found["type"])
            problem = no_such_value(enum, found["name"])
        elif problem.startswith("Expected") and character in _SYNTAX_HINTS:
            problem = _SYNTAX_HINTS[character]
    return f"line {line}, column {column}: {printable(shortened(problem, 300))}"
