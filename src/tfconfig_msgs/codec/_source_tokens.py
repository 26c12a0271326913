"""Splits source code into tokens and statements, as far as seven languages agree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfconfig_msgs.codec._errors import error_at
from tfconfig_msgs.codec._text import STRING

_TOKEN = re.compile(
    rf"""(?P<newline>\n)
    |(?P<skip>[^\S\n]+|\\\r?\n|//.*|\#.*|/\*(?s:.*?)(?:\*/|\Z)|'static\b)
    |(?P<string>(?:[bB]|u8)?(?:{STRING}))
    |(?P<number>[0-9]\w*)
    |(?P<word>\w+)
    |(?P<mark>.)""",
    re.VERBOSE,
)
OPENERS = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


def statements(source: str) -> Iterator[list[Token]]:
    """The tokens of each statement, with balanced brackets and without comments."""
    statement: list[Token] = []
    open_brackets: list[Token] = []
    line_ended = False
    for match in _TOKEN.finditer(source):
        token = Token(match.lastgroup or "", match[0], match.start())
        if token.kind in ("skip", "newline"):
            line_ended |= token.kind == "newline"
            continue
        if statement and not open_brackets and _starts_anew(statement[-1], token, line_ended):
            yield statement
            statement = []
        line_ended = False
        if token.text in OPENERS:
            open_brackets.append(token)
        elif token.text in OPENERS.values() and (
            not open_brackets or OPENERS[open_brackets.pop().text] != token.text
        ):
            raise error_at(source, token.offset, f"this `{token.text}` closes nothing")
        if open_brackets or token.text != ";":
            statement.append(token)
    if open_brackets:
        last = open_brackets[-1]
        raise error_at(source, last.offset, f"this `{last.text}` is never closed")
    if statement:
        yield statement


def _starts_anew(previous: Token, token: Token, line_ended: bool) -> bool:
    complete = previous.kind != "mark" or previous.text in OPENERS.values()
    return token.text == ";" or (line_ended and complete and token.kind == "word")
