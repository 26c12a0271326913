"""The bytes that a list or a string of source code stands for."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._source.digits import base64_bytes, hex_bytes
from tfconfig_msgs.codec._source.tokens import SourceError, Token, outline_of

# The outline of `(byte) -1`, `static_cast<char>(1)`, `1 as u8` or `1.toByte()`.
_ELEMENT = re.compile(r"(?:[t()]|w<t+>|w)*(?P<minus>-)?[0sb](?:\)|wt|\.w\(\))*")
_CASTS = {"static_cast", "unchecked", "as", "toByte", "toUByte", "signed", "unsigned"}
_NUMBER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0o[0-7]+|[0-9]+)(?:[ui]8|[ul]{1,3})?")
_BASE_AFTER_ZERO = {"c": 8, "go": 8, "java": 8, "js": 8, "csharp": 10, "rust": 10}
_ESCAPE = re.compile(r"\\(?:(?:x|u00(?=[0-7]))([0-9a-fA-F]{1,2})|([0-7]{1,3})|(.?))|([^\\]+)")
_NAMED_ESCAPES = dict(zip("abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
# Escapes that a language reads in its own way: C's `\x03C` is one byte, and Rust's `\012` three.
_OWN_ESCAPES = {
    "c": re.compile(r"\\x[0-9a-fA-F]{3}"),
    "csharp": re.compile(r"\\x[0-9a-fA-F]{3}|\\0[0-7]+"),
    "java": re.compile(r"\\u00(?:22|5[cC])"),
    "js": re.compile(r"\\a"),
    "python": re.compile(r"\\\?"),
    "rust": re.compile(r"\\0[0-7]+"),
}
_HEX = rb"(?:[0-9a-fA-F]{2})+"
_BASE64 = rb"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"


@dataclass
class Value:
    """The tokens of a list, with its brackets, or of strings. Each method is one way to read."""

    tokens: list[Token]
    language: str  # Empty where the form fits several.
    warnings: list[SourceError]
    is_utf8: bool = False  # Whether a character above 0x7f is taken as UTF-8, in any language.

    def elements(self) -> bytes:
        for previous, token in pairwise(self.tokens):
            if token.text == "," and (previous.text == "," or previous is self.tokens[0]):
                raise SourceError(token, "there is no number before this comma")
        runs = groupby(self.tokens[1:-1], lambda token: token.text == ",")
        return bytes(self._element(list(run)) for is_comma, run in runs if not is_comma)

    def exact(self) -> bytes:
        """Reads a string in which each escape is one byte."""
        strings = [token for token in self.tokens if token.kind != "mark"]
        if len(strings) > 3 and strings[0].text in ('""', "''"):
            raise SourceError(strings[0], "quotes inside triple quotes are not read")
        if self.language == "c" and strings[0].text.startswith("'"):
            raise SourceError(strings[0], "in C and C++ this is a character, and no string")
        return b"".join(map(self._string, strings))

    def text(self) -> bytes:
        """Reads a string of unstated use, which holds hex, base64, or the bytes themselves."""
        data = self.exact()
        if re.fullmatch(rb"0x[0-9a-fA-F]+|" + _HEX, data):
            return hex_bytes(data.decode())
        if re.fullmatch(_BASE64, data) and self.tokens[0].kind == "string":
            return base64_bytes(data.decode())
        return self.encoded() if self.language in ("csharp", "java", "js") else data

    def raw(self) -> bytes:
        """Reads a string that is declared as bytes, though people keep hex in such strings too."""
        data = self.text()
        if data != self.exact():
            self.warnings.append(SourceError(self.tokens[0], "read this string as hex or base64"))
        return data

    def c_string(self) -> bytes:
        if b"\0" in self.exact():
            raise SourceError(self.tokens[0], "a std::string with no length ends at the first NUL")
        return self.raw()

    def encoded(self) -> bytes:
        return self._only(rb"[\0-\x7f]*", "this is text, whose bytes above 0x7f change in encoding")

    def hex(self) -> bytes:
        # Node and Go stop at a blank, and give the bytes before it.
        digits = rb"[0-9a-fA-F\s]*" if self.language in ("python", "rust") else rb"[0-9a-fA-F]*"
        return hex_bytes(self._only(digits, "this is not plain hex").decode())

    def base64(self) -> bytes:
        # Only Java's decoder does without the padding.
        digits = rb"[A-Za-z0-9+/]*={0,2}" if self.language == "java" else _BASE64
        return base64_bytes(self._only(digits, "this is not standard base64").decode())

    def url_base64(self) -> bytes:
        return base64_bytes(
            self._only(_BASE64.replace(b"+/", b"_-"), "this is not base64 for URLs").decode()
        )

    def any_base64(self) -> bytes:
        return base64_bytes(self._only(rb"[\w+/-]*=*", "this is not base64").decode())

    def loose_hex(self) -> bytes:
        return hex_bytes(self.exact().decode())

    def loose_base64(self) -> bytes:
        return base64_bytes(self.exact().decode())

    def number(self, token: Token) -> int:
        match = _NUMBER.fullmatch(token.text.lower().replace("_", ""))
        if match is None or len(token.text) > 40:
            raise SourceError(token, f"{quoted(token.text)} is not a number")
        digits = match[1]
        if not digits.isdigit():
            return int(digits, 0)
        if not digits.startswith("0") or int(digits) < 8:
            return int(digits)
        base = _BASE_AFTER_ZERO.get(self.language)
        if base is None or int(max(digits)) >= base:
            problem = "could be octal, decimal or hex; drop the 0, or write 0x"
            raise SourceError(token, f"{quoted(token.text)} {problem}")
        return int(digits, base)

    def _only(self, pattern: bytes, problem: str) -> bytes:
        data = self.exact()
        if not re.fullmatch(pattern, data):
            raise SourceError(self.tokens[0], problem)
        return data

    def _element(self, tokens: list[Token]) -> int:
        values = [token for token in tokens if token.kind in ("number", "string", "bytes")]
        match = _ELEMENT.fullmatch(outline_of(tokens))
        if match is None or any(t.kind == "word" and t.text not in _CASTS for t in tokens):
            advice = "; put commas between the bytes" if values == tokens else ""
            raise SourceError(tokens[0], f"{_written(tokens)} is not a number{advice}")
        value = self.number(values[0]) if values[0].kind == "number" else self._quoted(values[0])
        if match["minus"]:
            value = -value
        if not -128 <= value <= 255:
            raise SourceError(tokens[0], f"{_written(tokens)} does not fit in a byte")
        return value % 256

    def _quoted(self, token: Token) -> int:
        """The byte of a quoted element, such as `'G'` or `'0x10'`."""
        data = self._string(token)
        if data.lower().startswith(b"0x") and self.language != "c":
            return self.number(token._replace(text=data.decode(errors="replace")))
        is_character = self.tokens[0].text == "{" or token.kind == "bytes" or not data.isdigit()
        if len(data) == 1 and is_character and self.language != "js":
            return data[0]
        problem = "is not a byte; a number in quotes needs 0x, or it could be decimal or hex"
        raise SourceError(token, f"{quoted(token.text)} {problem}")

    def _string(self, token: Token) -> bytes:
        body = token.text.lstrip("bBu8")
        if len(body) < 2 or body[-1] != body[0]:
            raise SourceError(token, "this string is never closed")
        if not (body.isascii() or self.is_utf8 or self.language in ("c", "go", "graph")):
            raise SourceError(token, "the bytes of a character above 0x7f depend on the encoding")
        body = body[1:-1]
        own_escapes = _OWN_ESCAPES.get(self.language or "python")
        data = bytearray()
        for piece in _ESCAPE.finditer(body):
            hex_digits, octal, name, plain = piece.groups()
            if own_escapes and (own := own_escapes.match(body, piece.start())):
                raise SourceError(token, f"this language reads {quoted(own[0])} in its own way")
            if plain:
                data += plain.encode(errors="surrogatepass")
            elif hex_digits and not (piece[0].startswith("\\u") and token.kind == "bytes"):
                data.append(int(hex_digits, 16))
            elif octal and int(octal, 8) < 256:
                data.append(int(octal, 8))
            elif name in _NAMED_ESCAPES:
                data.append(_NAMED_ESCAPES[name])
            else:
                raise SourceError(token, f"the escape {quoted(piece[0])} is not that of a byte")
        return bytes(data)


Read = Callable[[Value], bytes]


def _written(tokens: list[Token]) -> str:
    text = tokens[0].text
    for previous, token in pairwise(tokens[:60]):
        gap = " " if previous.offset + len(previous.text) < token.offset else ""
        text += gap + token.text
    return quoted(text)
