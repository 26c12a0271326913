"""Splits source code into statements of tokens, as far as the languages agree."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tfconfig_msgs.codec._text import STRING

_TOKEN = re.compile(
    rf"""(?P<newline>\n)
    |(?P<guard>\#ifndef[ \t]+(?P<macro>\w+)\s+\#define[ \t]+(?P=macro)\b.*)
    |(?P<endif>\#[ \t]*endif\b.*)
    |(?P<condition>\#(?:if|ifdef|ifndef|elif|else|\[cfg)\b.*|//.*\\(?=\n))
    |(?P<include>\#[ \t]*include[ \t]*["<].*)
    |(?P<slashes>//.*)
    |(?P<skip>[^\S\n]+|\\\n|\#\[[^\]\n]*\]|\#(?!define\b).*|/\*(?s:.*?)(?:\*/|\Z)|'static\b
        |extern[ ]"C"(?=\s+\w)|std::|System\.|java\.util\.|java\.nio\.charset\.|const(?=\s*\*)
        |(?:const|constexpr|export|extern|final|inline|internal|mut|private|protected|pub|public
            |readonly|static)(?=\s+\w))
    |(?P<bytes>[bB](?:{STRING}))
    |(?P<string>(?:u8|u)?(?:{STRING}))
    |(?P<number>[0-9]\w*)
    |(?P<byte_type>(?:[sS]?[bB]yte|BYTE|char|u?int8(?:_t)?|UInt8|[ui]8)\b
        |(?:un)?signed(?=\s+(?:const\s+)?char\b))
    |(?P<word>\w+|\#define)
    |(?P<mark>.)""",
    re.VERBOSE,
)
_LETTERS = {"word": "w", "byte_type": "t", "number": "0", "string": "s", "bytes": "b"}
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_BLOCK_WORDS = {"class", "namespace", "func", "fn", "function", "void", "main"}
_CONDITIONAL = "the bytes may depend on the preprocessor, which is not run"


class Token(NamedTuple):
    kind: str
    text: str
    offset: int


class SourceError(Exception):
    """What is wrong at a token."""

    def __init__(self, token: Token, problem: str) -> None:
        super().__init__(problem)
        self.offset = token.offset


class Statement(list[Token]):
    """Tokens with balanced brackets."""

    def __init__(self) -> None:
        self.closers: dict[int, int] = {}  # Where the bracket at each position is closed.
        self.slashes: list[Token] = []  # The comments after a number, where Python would divide.
        self.open_brackets: list[int] = []
        self.outer_words: set[str] = set()

    @cached_property
    def outline(self) -> str:
        return outline_of(self)

    def add(self, token: Token) -> None:
        if not self.open_brackets:
            self.outer_words.add(token.text)
        if token.text in _BRACKETS:
            self.open_brackets.append(len(self))
        elif token.text in _BRACKETS.values():
            if not self.open_brackets or _BRACKETS[self[self.open_brackets[-1]].text] != token.text:
                raise SourceError(token, f"this `{token.text}` closes nothing")
            self.closers[self.open_brackets.pop()] = len(self)
        self.append(token)

    def is_heading(self) -> bool:
        return "=" not in self.outer_words and not self.outer_words.isdisjoint(_BLOCK_WORDS)

    def ends_before(self, line_start: Token) -> bool:
        if not self or (self[-1].kind == "mark" and self[-1].text not in _BRACKETS.values()):
            return False
        # C joins the strings of two lines. Python, whose bytes start with b, does not.
        if line_start.kind == "bytes":
            return "=" in self.outer_words
        return line_start.kind in ("word", "byte_type")


def outline_of(tokens: list[Token]) -> str:
    """One character for each token: `char c[2] = "ab"` gives `tw[0]=s`."""
    return "".join(_LETTERS.get(token.kind, token.text) for token in tokens)


def statements(source: str, language: str, warnings: list[SourceError]) -> Iterator[Statement]:
    """The statements, in classes and functions too, without comments and modifiers."""
    statement = Statement()
    blocks = guards = 0
    line_ended = False
    for match in _TOKEN.finditer(source):
        token = Token(match.lastgroup or "", match[0], match.start())
        if token.kind == "newline":
            line_ended = True
        elif token.kind == "slashes" and statement and statement[-1].kind == "number":
            statement.slashes.append(token)
        elif token.kind in ("guard", "endif", "condition", "include") and language != "python":
            if statement.open_brackets:
                raise SourceError(token, _CONDITIONAL)
            if token.kind == "guard":
                guards += 1
            elif token.kind == "endif" and guards:
                guards -= 1
            elif token.kind != "include" and not warnings:
                warnings.append(SourceError(token, _CONDITIONAL))
        elif token.kind == "mark" or token.kind in _LETTERS:
            if statement.open_brackets:
                statement.add(token)
            elif token.text == "{" and statement.is_heading():
                statement, blocks = Statement(), blocks + 1
            elif token.text == ";" or (token.text == "}" and blocks):
                if statement:
                    yield statement
                statement = Statement()
                if token.text == "}":
                    blocks -= 1
            else:
                if line_ended and statement.ends_before(token):
                    yield statement
                    statement = Statement()
                statement.add(token)
            line_ended = False
    if statement.open_brackets:
        bracket = statement[statement.open_brackets[-1]]
        raise SourceError(bracket, f"this `{bracket.text}` is never closed")
    if statement:
        yield statement
