"""The bytes of a string in source code, as the code around it would make them."""

import re

from tfconfig_msgs.codec._digits import base64_bytes, hex_bytes
from tfconfig_msgs.codec._literal_values import string_value
from tfconfig_msgs.codec._source_tokens import SourceError, Token

_ENCODING_ARGUMENTS = ("hex", "base64", "latin1", "binary", "utf8", "utf-8")
_HEX = re.compile(rb"0x[0-9a-fA-F]+|(?:[0-9a-fA-F]{2})+")
_BASE64 = re.compile(rb"[A-Za-z0-9+/]+={0,2}")
_ENCODES_TEXT = re.compile("[gG]etBytes|Buffer|TextEncoder")
_KEEPS_HIGH_BYTES = re.compile("(?i)latin1|binary|8859")


def string_bytes(tokens: list[Token], start: int, language: str | None) -> tuple[bytes, int]:
    """The joined strings of a statement from `start` on, and where they end."""
    if start and tokens[start - 1].text.lower() in ("r", "rb", "br"):
        raise SourceError(tokens[start - 1], "a raw string has no escapes, so it cannot hold these")
    words = [token.text for token in tokens if token.kind == "word"]
    pieces: list[bytes] = []
    end = start
    for index in range(start, len(tokens)):
        token = tokens[index]
        if token.text[1:-1] in _ENCODING_ARGUMENTS and tokens[index - 1].text == ",":
            words.append(token.text)
        elif token.kind == "string":
            if tokens[index - 1].text == "," and pieces and "join" not in words:
                raise SourceError(token, "a second string; keep only one")
            pieces.append(string_value(token, language))
        elif token.text in ("+", ","):
            continue
        else:
            break
        end = index + 1
    return _decoded(b"".join(pieces), " ".join(words), tokens[start], language), end


def _decoded(data: bytes, words: str, first: Token, language: str | None) -> bytes:
    text = data.decode(errors="replace")
    is_base64 = _BASE64.fullmatch(data) and len(data) % 4 == 0
    if re.search("(?i)base64|b64", words) and data.isascii() and text.isprintable():
        return base64_bytes(text)
    if _HEX.fullmatch(data) or ("hex" in words.lower() and data.isascii() and text.isprintable()):
        return hex_bytes(text)
    if is_base64 and first.text[0] != "b":
        return base64_bytes(text)
    is_text = language in ("csharp", "java", "js") or _ENCODES_TEXT.search(words)
    if is_text and not data.isascii() and not _KEEPS_HIGH_BYTES.search(words):
        problem = "this is text, and encoding it changes the bytes above 0x7f; write an array"
        raise SourceError(first, problem)
    return data
