"""The bytes of an array in source code."""

from collections.abc import Iterator

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._literal_values import number_value, string_value
from tfconfig_msgs.codec._source_tokens import SourceError, Token

BYTE_TYPES = {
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
_CASTS = BYTE_TYPES | {"as", "unchecked", "toByte", "static_cast", *"().<>"}


def array_bytes(source: str, tokens: list[Token], language: str | None) -> bytes:
    """`tokens` includes the brackets."""
    return bytes(_byte(source, element, tokens[0].text, language) for element in _elements(tokens))


def _elements(tokens: list[Token]) -> Iterator[list[Token]]:
    element: list[Token] = []
    for token in tokens[1:-1]:
        if token.text != ",":
            element.append(token)
        elif element:
            yield element
            element = []
        else:
            raise SourceError(token, "there is no number before this comma")
    if element:
        yield element


def _byte(source: str, element: list[Token], bracket: str, language: str | None) -> int:
    first, last = element[0], element[-1]
    written = source[first.offset : last.offset + len(last.text)]
    parts = [token for token in element if token.text not in _CASTS]
    negative = len(parts) == 2 and parts[0].text == "-"
    if len(parts) != 1 + negative or (
        parts[-1].kind == "number" and "." in written.removesuffix(".toByte()")
    ):
        only_numbers = len(parts) > 1 and all(token.kind == "number" for token in parts)
        advice = "; put commas between the bytes" if only_numbers else ""
        raise SourceError(first, f"{quoted(written)} is not a number{advice}")
    token = parts[-1]
    if token.kind != "string":
        value = number_value(token, language)
    elif (text := string_value(token, language)).lower().startswith(b"0x"):
        value = number_value(token._replace(text=text.decode(errors="replace")), language)
    elif len(text) == 1 and (bracket == "{" or token.text[0] == "b" or not text.isdigit()):
        value = text[0]
    else:
        problem = "is not a byte; a number in quotes needs 0x, or it could be decimal or hex"
        raise SourceError(token, f"{quoted(written)} {problem}")
    value = -value if negative else value
    if not -128 <= value <= 255:
        raise SourceError(first, f"{quoted(written)} does not fit in a byte")
    return value % 256
