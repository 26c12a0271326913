"""Splits source code into tokens and statements, as far as seven languages agree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfconfig_msgs.codec._text import STRING

# What starts with `#` and is followed by code: a macro in C, an attribute in Rust.
NO_COMMENT = r"\#define[ \t]+\w+|\#\[[^\]\n]*\]"
_TOKEN = re.compile(
    rf"""(?P<newline>\n)
    |(?P<condition>\#(?:if|ifdef|ifndef|elif|else)\b.*)
    |(?P<slashes>//.*)
    |(?P<skip>[^\S\n]+|\\\n|{NO_COMMENT}|\#.*|/\*(?s:.*?)(?:\*/|\Z)|'static\b)
    |(?P<string>(?:[bB]|u8)?(?:{STRING}))
    |(?P<number>[0-9]\w*)
    |(?P<word>\w+)
    |(?P<mark>.)""",
    re.VERBOSE,
)
OPENERS = {"(": ")", "[": "]", "{": "}"}
_BLOCK_WORDS = {"class", "namespace", "func", "fn", "function", "void", "main"}


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


class SourceError(Exception):
    """What is wrong at a token."""

    def __init__(self, token: Token, problem: str) -> None:
        super().__init__(problem)
        self.offset = token.offset


def statements(source: str, slashes_divide: bool) -> Iterator[list[Token]]:
    """The tokens of each statement, in classes and functions too, with balanced brackets."""
    statement: list[Token] = []
    brackets: list[Token] = []
    blocks = 0
    line_ended = is_heading = False
    for match in _TOKEN.finditer(source):
        token = Token(match.lastgroup or "", match[0], match.start())
        if token.kind == "condition" and brackets:
            raise SourceError(token, "the bytes depend on the preprocessor; keep only one branch")
        if token.kind == "slashes" and slashes_divide:
            raise SourceError(token, "`//` is a division in Python, which is not evaluated")
        if token.kind in ("skip", "newline", "condition", "slashes"):
            line_ended |= token.kind == "newline"
            continue
        if not brackets:
            block = (token.text == "{" and is_heading) - (token.text == "}" and blocks > 0)
            if statement and (block or _starts_anew(statement[-1], token, line_ended)):
                if block <= 0:
                    yield statement
                statement, is_heading = [], False
            blocks += block
            if block or token.text == ";":
                continue
            is_heading = token.text != "=" and (is_heading or token.text in _BLOCK_WORDS)
        line_ended = False
        _match_bracket(token, brackets)
        statement.append(token)
    if brackets:
        raise SourceError(brackets[-1], f"this `{brackets[-1].text}` is never closed")
    if statement:
        yield statement


def _match_bracket(token: Token, brackets: list[Token]) -> None:
    if token.text in OPENERS:
        brackets.append(token)
    elif token.text in OPENERS.values() and (
        not brackets or OPENERS[brackets.pop().text] != token.text
    ):
        raise SourceError(token, f"this `{token.text}` closes nothing")


def _starts_anew(previous: Token, token: Token, line_ended: bool) -> bool:
    complete = previous.kind != "mark" or previous.text in OPENERS.values()
    return token.text == ";" or (line_ended and complete and token.kind == "word")
