"""The bytes that one number or string of source code stands for."""

import re

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._source_tokens import SourceError, Token

_NUMBER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0o[0-7]+|[0-9]+)(?:[ui]8|[ul]{1,3})?")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|u00([0-7][0-9a-fA-F])|(.?))|([^\\]+)")
_NAMED_ESCAPES = dict(zip("abfnrtv\\'\"?", b"\a\b\f\n\r\t\v\\'\"?", strict=True))
_BASE_AFTER_ZERO = {"c": 8, "go": 8, "java": 8, "js": 8, "csharp": 10, "rust": 10}


def number_value(token: Token, language: str | None) -> int:
    text = token.text
    match = _NUMBER.fullmatch(text.lower().replace("_", "")) if len(text) < 40 else None
    if match is None:
        raise SourceError(token, f"{quoted(text)} is not a number")
    digits = match[1]
    if not digits.isdigit() or not digits.startswith("0"):
        return int(digits, 0)
    if int(digits) < 8:
        return int(digits)
    base = _BASE_AFTER_ZERO.get(language or "")
    if base is None or (base == 8 and max(digits) > "7"):
        raise SourceError(
            token, f"{quoted(text)} could be octal, decimal or hex; drop the 0, or write 0x"
        )
    return int(digits, base)


def string_value(token: Token, language: str | None) -> bytes:
    body = token.text.lstrip("bBu8")
    if len(body) < 2 or body[-1] != body[0]:
        raise SourceError(token, "this string is never closed")
    body = body[1:-1]
    data = bytearray()
    for piece in _ESCAPE.finditer(body):
        hex_digits, octal, code_point, name, plain = piece.groups()
        if plain:
            data += plain.encode(errors="surrogatepass")
        elif hex_digits:
            following = body[piece.end() : piece.end() + 1]
            if language in ("c", "csharp") and re.fullmatch("[0-9a-fA-F]", following):
                whole = quoted(piece[0] + following)
                raise SourceError(
                    token, f"this language reads {whole} as one escape; split the string"
                )
            data.append(int(hex_digits, 16))
        elif code_point:
            data.append(int(code_point, 16))
        elif octal and int(octal, 8) < 256:
            data.append(int(octal, 8))
        elif name in _NAMED_ESCAPES:
            data.append(_NAMED_ESCAPES[name])
        else:
            raise SourceError(token, f"the escape {quoted(piece[0])} does not stand for a byte")
    return bytes(data)
