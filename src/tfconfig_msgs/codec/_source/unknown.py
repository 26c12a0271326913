"""One list or string in a statement that fits no form.

Before its `=` a statement may have anything, since that only names the value. The value is the
first list or string after it, in whatever types and calls, but with no operator or other data.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._source.tokens import SourceError, Statement, Token
from tfconfig_msgs.codec._source.values import Read, Value

# The patterns below are matched against `Literal.outline`.
_CAST = r"(?:\(t+\)|(?:t|w<t+>)\(|w?\((?=\(t)|\((?=-?0\))){0,3}"
_LIST_START = rf"(?:[\[{{]{_CAST}-?[0sb]|\({_CAST}-?0)(?:\)|wt|\.w\(\)){{0,4}},"
_LIST_OR_STRINGS = re.compile(rf"{_LIST_START}|[sb](?:\+?[sb])*")
_ARGUMENTS_OF_JOIN = re.compile(r"s(?:[,+]s)*")
_EMPTY_LIST = re.compile(r"(?<=[=t\]>()])\{\}|(?<=[=()&!>:])\[\](?![wt{])")
_NUMBERS = re.compile(r"[(\[{](?:\(t+\))?-?0(?:\.w\(\))?,")
_POINTER = r"(?<![wt0)\]])\*|\*(?=[)>]|w[=\[])"
_BEFORE = re.compile(rf"(?:->|[wt.:;,<>()\[\]{{}}=&!$@]|0[\]>):]|{_POINTER})*")
_AFTER = re.compile(r"[wt.:;,<>()\]{}=!?]*")
_COMPOUND_ASSIGNMENT = re.compile(r"[-+*/%^.]|(?<!\|)\|")
_JOINS_STRINGS = re.compile(r"\.|(?<=<)<|(?<=[w)])&")

_ENCODING = r"hex|base64(?:url)?|binary|(?:us-)?ascii|latin[-_]?1|iso[-_]8859[-_]1|utf-?8"
_ENCODING_NAME = re.compile(rf"""(?i)["'](?:{_ENCODING})["']""")
_RAW_PREFIX = re.compile(r"(?i)@|(?:u8|[bcflu])?r[bf]?|raw")
_BYTE_ESCAPE = re.compile(r"\\[0-7xu]")
_LANGUAGE_OF_TYPE = {"char": "c", "int8_t": "c", "uint8_t": "c", "u8": "rust"}


@dataclass
class Literal:
    statement: Statement
    outline: str  # The statement's outline, but a string that is no data, as "utf-8", is a word.
    value_start: int
    start: int
    end: int

    @property
    def tokens(self) -> list[Token]:
        return self.statement[self.start : self.end]

    @property
    def is_list(self) -> bool:
        return self.statement[self.start].kind == "mark"

    @property
    def size(self) -> list[Token]:
        """The 2 of `("ab", 2)`."""
        is_sized = not self.is_list and self.outline.startswith(",0", self.end)
        return [self.statement[self.end + 1]] if is_sized else []

    def certainty(self) -> int:
        """2 for numbers and declared bytes, 1 for what seems to be bytes, and 0 for any other."""
        if _NUMBERS.match(self.outline, self.start):
            return 2
        escapes = sum(len(_BYTE_ESCAPE.findall(token.text)) for token in self.tokens)
        if escapes > 1 or self.tokens[0].kind == "bytes":
            return 2 if 0 < self.value_start == self.start else 1
        return int(escapes or speaks_of_bytes(self.statement))

    def is_only_element(self, opener: Token) -> bool:
        """True inside `{config: [16, 3]}` or `(def c "ab")`, which only look like lists."""
        start = self.statement.index(opener)
        end = self.statement.closers[start]
        has_one_element = _outer(self.statement, ",", start + 1, end) >= end - 1
        return has_one_element and start + 1 < self.start and self.outline[start + 1] == "w"

    def value(self, language: str, warnings: list[SourceError]) -> Value:
        self._require_plain_wrapper()
        if not self.is_list:
            self._require_whole_string()
        if not language:
            types = (_LANGUAGE_OF_TYPE.get(token.text) for token in self.statement)
            language = next(filter(None, types), "c" if self._is_string_class() else "")
        is_utf8 = language in ("", "rust") and not self._is_latin1()
        return Value(self.tokens, language, warnings, is_utf8)

    def way_to_read(self, value: Value) -> Read:
        """The `Value` method that reads the literal. For a string, the words around it decide."""
        if self.is_list:
            return Value.elements
        wrapper = self._words(self.value_start)
        if re.search(r"(?i)utf_?(?:16|32)|ucs_?[24]|\b(?:BigEndian)?Unicode\b", wrapper):
            raise SourceError(self.tokens[0], "this encoding gives other bytes")
        if re.fullmatch(rb"[ -~]*", value.exact()):
            for words in wrapper.lower(), self._words(0).lower():
                if "base64" in words or "b64" in words:
                    return Value.loose_base64
                if "hex" in words:
                    return Value.loose_hex
        if self.tokens[0].kind == "bytes":
            return Value.text
        if self._is_latin1():
            return Value.exact
        if re.search(r"[gG]etBytes|toByteArray|\bBuffer|\bencode|(?i:utf[-_]?8)", wrapper):
            return Value.encoded
        if value.language == "c" and self._is_string_class() and not self.size:
            return Value.c_string
        return Value.text

    def _require_plain_wrapper(self) -> None:
        statement, outline = self.statement, self.outline
        before = {token.text for token in statement[: self.start]}
        if outline[self.start] == "(" and before & {"vector", "string"}:
            raise SourceError(statement[0], "these numbers are a count and a value to fill with")
        if self.value_start > 1 and _COMPOUND_ASSIGNMENT.match(outline, self.value_start - 2):
            raise _not_evaluated(statement[self.value_start - 2])
        for wrapper, first, last in (
            (_BEFORE, self.value_start, self.start),
            (_AFTER, self.end + 2 * len(self.size), len(outline)),
        ):
            if (plain := wrapper.match(outline, first, last)) and plain.end() < last:
                raise _not_evaluated(statement[plain.end()])

    def _require_whole_string(self) -> None:
        """Refuses a string that is joined to more: to a macro in C, or with `.`, `<<` or `&`."""
        if self.outline.startswith(("w", "t", "<<", ".."), self.end):
            raise _not_evaluated(self.statement[self.end])
        if not self.start:
            return
        previous, string = self.statement[self.start - 1 : self.start + 1]
        is_prefix = previous.offset + len(previous.text) == string.offset
        if is_prefix and _RAW_PREFIX.fullmatch(previous.text):
            raise SourceError(previous, "a raw string has no escapes, and is not read")
        is_macro = self.value_start and previous.text.isupper() and not is_prefix
        if is_macro or _JOINS_STRINGS.match(self.outline, self.start - 1):
            raise _not_evaluated(previous)

    def _words(self, first: int) -> str:
        around = self.statement[first : self.start] + self.statement[self.end :]
        return " ".join(token.text for token in around)

    def _is_latin1(self) -> bool:
        return bool(re.search("(?i)latin|8859|binary", self._words(self.value_start)))

    def _is_string_class(self) -> bool:
        return bool(re.search(r"\bstring(?:_view)?\b|QString|QByteArray", self._words(0)))


def literal_in(statement: Statement) -> Literal | None:
    letters = list(statement.outline)
    joined = None
    for string in re.finditer("s", statement.outline):
        index = string.start()
        is_separator = index > 1 and statement[index - 2].text.lower() == "join"
        if is_separator and statement[index].text == '""':
            letters[index], joined = "w", index + 2
        elif _ENCODING_NAME.fullmatch(statement[index].text):
            letters[index] = "w"
    outline = "".join(letters)
    sign = _outer(statement, "=", 0, len(statement))
    value_start = sign + 1 if sign < len(statement) else 0
    match = _LIST_OR_STRINGS.search(outline, value_start) or _EMPTY_LIST.search(
        outline, value_start
    )
    if match is None:
        return None
    if match.start() == joined:
        match = _ARGUMENTS_OF_JOIN.match(outline, joined) or match
    end = statement.closers.get(match.start(), match.end() - 1) + 1
    return Literal(statement, outline, value_start, match.start(), end)


def speaks_of_bytes(statement: Statement) -> bool:
    """Whether a statement's types or calls speak of bytes. A variable's name does not count."""
    words = " ".join(a.text for a, b in pairwise(statement) if a.kind == "word" and b.text != "=")
    says_so = re.search("(?i)byte|int8|buffer|hex|b(?:ase)?64|decode|FromString", words)
    return bool(says_so or re.search("[tb]", statement.outline))


def _outer(statement: Statement, mark: str, start: int, end: int) -> int:
    """The place of the first `mark` outside brackets, or `end`."""
    while start < end and statement[start].text != mark:
        start = statement.closers.get(start, start) + 1
    return start


def _not_evaluated(token: Token) -> SourceError:
    return SourceError(token, f"nothing is evaluated, but found {quoted(token.text)}")
