"""Text format without a schema: which fields a text names, and where each one stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._errors import DecodeError, error_at
from tfconfig_msgs.codec._text import STRING, require_depth, without_debug_marker

_TOKEN = re.compile(rf"#.*|{STRING}|\[ *[\w.]+/[\w.]+ *\]|[\w.+-]+|\S")
_CLOSERS = {"{": "}", "<": ">"}


@dataclass
class TextField:
    """One value of a field. `a: [1, 2]` gives two, and `a: []` one that holds nothing.

    `start` and `end` are those of a scalar, or of what lies between a message's braces.
    """

    name: str
    start: int
    end: int
    is_message: bool = False
    fields: list["TextField"] = field(default_factory=list)

    def named(self, name: str) -> list["TextField"]:
        return [inner for inner in self.fields if inner.name == name]


def outline(text: str) -> TextField:
    require_depth(text)
    return TextField("", 0, len(text), True, _Parser(without_debug_marker(text)).fields(closer=""))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (t for t in _TOKEN.finditer(text) if t[0][0] != "#")
        self._token, self._offset = "", 0
        self._take()

    def fields(self, closer: str) -> list[TextField]:
        found = []
        while self._token != closer:
            if not re.match(r"\w|\[.", self._token):
                raise self._expected(f"a field or `{closer}`" if closer else "a field")
            name = self._take().replace(" ", "")
            colon = self._skip(":")
            if self._skip("["):
                if self._token == "]":
                    found.append(TextField(name, self._offset, self._offset))
                while not self._skip("]"):
                    found.append(self._value(name, colon))
                    self._skip(",")
            else:
                found.append(self._value(name, colon))
            if self._token in (",", ";"):
                self._take()
        return found

    def _value(self, name: str, after_colon: bool) -> TextField:
        start = self._offset
        if self._token in _CLOSERS:
            fields = self.fields(_CLOSERS[self._take()])
            found = TextField(name, start + 1, self._offset, True, fields)
            self._take()
            return found
        if not after_colon:
            raise self._expected("`:` or `{`")
        if not re.match(r"""[\w.+"'-]""", self._token):
            raise self._expected("a value")
        end = start + len(self._take())
        while self._token.startswith(("'", '"')):  # Adjacent strings are one.
            end = self._offset + len(self._take())
        return TextField(name, start, end)

    def _take(self) -> str:
        taken, following = self._token, next(self._tokens, None)
        self._token = following[0] if following else ""
        self._offset = following.start() if following else len(self._text)
        return taken

    def _skip(self, token: str) -> bool:
        if self._token != token:
            return False
        self._take()
        return True

    def _expected(self, what: str) -> DecodeError:
        found = quoted(self._token) if self._token else "the end"
        return error_at(self._text, self._offset, f"expected {what}, but found {found}")
