"""Finds the bytes in pasted source code: one array or string, with its declaration.

Nothing is evaluated. Whatever could change the bytes, such as a variable or an operator, is an
error, and any other statement gets a warning.
"""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import TypeVar

from tfconfig_msgs._wording import quoted
from tfconfig_msgs.codec._digits import base64_bytes, hex_bytes
from tfconfig_msgs.codec._errors import MAX_LITERAL_BYTES, DecodeError, error_at, require_size
from tfconfig_msgs.codec._literal_values import number_value, string_value
from tfconfig_msgs.codec._source_tokens import OPENERS, Token, statements

_T = TypeVar("_T")
_BYTE_TYPES = {
    "byte",
    "sbyte",
    "char",
    "unsigned",
    "signed",
    "uint8_t",
    "int8_t",
    "uint8",
    "u8",
    "i8",
}
_CASTS = _BYTE_TYPES | {"as", "unchecked", "toByte", "static_cast", *"().<>"}
_BEFORE = set(".:!&<>()[];")
_CONVERSION = re.compile("(?i)byte|array|vec|from|^of$|decode|hex|string|join|wrap|^new$")
_AFTER = {"to_vec", "to_owned", "into", "buffer", "ToArray", "getBytes", *").(,"}
_C_WORDS = {"char", "uint8_t", "std"}
_ENCODINGS = {re.compile("hex", re.I): hex_bytes, re.compile("base64|b64", re.I): base64_bytes}


def literal_bytes(source: str, language: str | None, notes: list[str]) -> bytes:
    """`language`, where it is known, settles what languages read differently."""
    require_size(len(source), MAX_LITERAL_BYTES, "the source code")
    found: bytes | None = None
    others: list[Token] = []
    for tokens in statements(source):
        statement = _Statement(source, tokens, language)
        if statement.gives_a_length():
            continue
        if statement.start is None:
            others.append(tokens[0])
        elif found is None:
            found = statement.read(notes)
        else:
            raise error_at(source, tokens[0].offset, "a second array or string; keep only one")
    if found is None:
        raise DecodeError("found no array or string of bytes")
    if others:
        notes.append(str(error_at(source, others[0].offset, "ignored code beside the bytes")))
    return found


class _Statement:
    def __init__(self, source: str, tokens: list[Token], language: str | None) -> None:
        self._source = source
        self._tokens = tokens
        self._texts = [token.text for token in tokens]
        self._depths = list(
            accumulate((t in OPENERS) - (t in OPENERS.values()) for t in self._texts)
        )
        self._language = language or ("c" if _C_WORDS.intersection(self._texts) else None)
        signs = (i for i, text in enumerate(self._texts) if text == "=" and not self._depths[i])
        self._value_start = next(signs, -1) + 1
        positions = range(self._value_start, len(tokens))
        self.start = next((i for i in positions if self._opens_data(i)), None)

    def gives_a_length(self) -> bool:
        """True for `config_len = ...`, which C code keeps beside its array."""
        return any(a.endswith("_len") and b == "=" for a, b in pairwise(self._texts))

    def read(self, notes: list[str]) -> bytes:
        assert self.start is not None
        start, tokens = self.start, self._tokens
        for index in range(self._value_start, start):
            if not self._keeps_the_bytes(index):
                raise self._unexpected(index)
        if tokens[start].kind == "string":
            data, end = self._strings(start)
        else:
            end = self._depths.index(self._depths[start] - 1, start) + 1
            data = bytes(self._byte(e, self._texts[start]) for e in self._elements(start, end))
        for index in range(end, len(tokens)):
            if tokens[index].text not in _AFTER:
                raise self._unexpected(index)
        # A string in C has one more byte, its terminator.
        allowed = {len(data), len(data) + (tokens[start].kind == "string")}
        for size, closer in pairwise(tokens[:start]):
            if size.kind == "number" and closer.text == "]":
                declared = self._value(number_value, size)
                if declared not in allowed:
                    notes.append(
                        f"the array is declared with {declared} bytes but lists {len(data)}"
                    )
        return data

    def _keeps_the_bytes(self, index: int) -> bool:
        """True for a token before the data that is part of a type or a conversion."""
        token, following = self._tokens[index], self._texts[index + 1]
        if token.kind == "number":
            return following in ("]", ">")
        if token.kind == "word":
            return following != "(" or bool(_CONVERSION.search(token.text))
        if token.text == "*":  # A pointer, not a product.
            return following == ")" or index == self._value_start
        return token.text in _BEFORE

    def _opens_data(self, index: int) -> bool:
        token, following = self._tokens[index], self._tokens[index + 1 : index + 6]
        if token.kind == "string" or token.text == "{":
            return True
        if token.text == "(":  # `of(16, 3)`, but not a cast or a call around an array.
            casts = (t for t in following if t.text not in _BYTE_TYPES | {"(", ")"})
            first = next(casts, None)
            return first is not None and (first.kind == "number" or first.text == "-")
        if token.text != "[":
            return False
        # Not the brackets of a type, as in `[2]byte{`, `[...]byte{`, `new byte[] {`, `(byte[])`.
        texts = "".join("0" if t.kind == "number" else t.text[0] for t in following)
        before = self._texts[index - 1] if index else ""
        subscript = before.isidentifier() and before != "return"
        return not subscript and not re.match(r"\[?(0|\.\.\.)?\][\w{]", texts)

    def _elements(self, start: int, end: int) -> Iterator[list[Token]]:
        element: list[Token] = []
        for token in self._tokens[start + 1 : end - 1]:
            if token.text != ",":
                element.append(token)
            elif element:
                yield element
                element = []
            else:
                raise error_at(self._source, token.offset, "there is no number before this comma")
        if element:
            yield element

    def _byte(self, element: list[Token], bracket: str) -> int:
        parts = [token for token in element if token.text not in _CASTS]
        negative = len(parts) == 2 and parts[0].text == "-"
        first, last = element[0], element[-1]
        written = self._source[first.offset : last.offset + len(last.text)]
        if len(parts) != 1 + negative or (
            "." in written.removesuffix(".toByte()") and parts[-1].kind == "number"
        ):
            raise error_at(self._source, first.offset, f"{quoted(written)} is not a number")
        token = parts[-1]
        if token.kind != "string":
            value = self._value(number_value, token)
        elif (text := self._value(string_value, token)).lower().startswith(b"0x"):
            value = self._value(number_value, token._replace(text=text.decode(errors="replace")))
        elif len(text) == 1 and (bracket == "{" or token.text[0] == "b" or not text.isdigit()):
            value = text[0]
        else:
            problem = "is not a byte; a number in quotes needs 0x, or it could be decimal or hex"
            raise error_at(self._source, token.offset, f"{quoted(written)} {problem}")
        if not -128 <= (-value if negative else value) <= 255:
            raise error_at(self._source, first.offset, f"{quoted(written)} does not fit in a byte")
        return (-value if negative else value) % 256

    def _strings(self, start: int) -> tuple[bytes, int]:
        """The joined strings from `start` on, decoded if the code says so, and where they end."""
        words = " ".join(self._texts[self._value_start : start])
        pieces, end = [], start
        for index in range(start, len(self._tokens)):
            token = self._tokens[index]
            if token.text[1:-1] in ("hex", "base64") and self._texts[index - 1] == ",":
                words += token.text
            elif token.kind == "string":
                pieces.append(self._value(string_value, token))
            elif token.text in ("+", ","):
                continue
            else:
                break
            end = index + 1
        data = b"".join(pieces)
        for pattern, decode in _ENCODINGS.items():
            if pattern.search(words) or (decode is hex_bytes and data.startswith(b"0x")):
                return decode(data.decode(errors="replace")), end
        if "," in self._texts[start:end]:
            raise self._unexpected(self._texts.index(",", start))
        return data, end

    def _value(self, read: Callable[[str, str | None], _T], token: Token) -> _T:
        try:
            return read(token.text, self._language)
        except ValueError as error:
            raise error_at(self._source, token.offset, str(error)) from None

    def _unexpected(self, index: int) -> DecodeError:
        token = self._tokens[index]
        problem = f"expected only an array or string of bytes, but found {quoted(token.text)}"
        return error_at(self._source, token.offset, problem)
