"""Which formats some text could be in, the likeliest first."""

import re
from typing import Literal

from tfconfig_msgs._runtime.reflect import MessageType
from tfconfig_msgs.codec._digits import looks_like_base64, looks_like_hex
from tfconfig_msgs.codec._formats import Format
from tfconfig_msgs.codec._source_tokens import NO_COMMENT
from tfconfig_msgs.codec._text import DEBUG_MARKER, STRING

# `source` is a literal in any language, and `numbers` one without its brackets.
Reading = Format | Literal["source", "numbers"]

_CODE = re.compile(rf"({NO_COMMENT})|#.*|//.*|(\S)")
# Strings are passed over, as is the `//` that base64 can hold.
_COMMENT = re.compile(rf"{STRING}|(#.*|(?<!\S)// .*)")
_JSON = re.compile(r"""\{\s*(?:["']?\w+["']?\s*:(?!:)|"[^"\n]*"\s*:|\}\s*\Z)""")
_FIELD = re.compile(r"[A-Za-z_][\w.]*\s*(?::(?![=:])|[{=]|<(?!\w+>)|#)")
_FIRST_WORD = re.compile(r"\w*")
_ASSIGNS_BYTES = re.compile(
    rf"""#.*|{STRING}|(:\s*\[\]byte|=\s*(?:[\[({{"'&]|[A-Za-z_][\w.]*[\[(!"']|new ))"""
)
_NUMBERS = re.compile(r"-?[0-9]\w*\s*,")


def _start(text: str) -> str:
    """The beginning of the text, from the first character that is no blank or comment."""
    first = next((match.start() for match in _CODE.finditer(text) if match.lastindex), len(text))
    return text[first : first + 500]


def has_only_comments(text: str) -> bool:
    return not _start(text)


def comments_in(text: str) -> list[str]:
    return [match[1].rstrip() for match in _COMMENT.finditer(text) if match[1]]


def is_serving(text: str) -> bool:
    return _start(text).startswith("platform_configs")


def readings(text: str, message: MessageType) -> list[Reading]:
    start = _start(text)
    if is_serving(text) and message.name == "ConfigProto":
        return ["serving"]
    if not start:
        return ["text"]
    if _FIRST_WORD.findall(start)[0] in message.fields_by_name or DEBUG_MARKER.match(start):
        return ["text"]
    if _JSON.match(start):
        return ["json"]
    if start.startswith("#"):
        return ["source"]
    found: list[Reading] = []
    if _NUMBERS.match(start):
        found.append("numbers")
    if looks_like_hex(text):
        found.append("hex")
    if looks_like_base64(text):
        found.append("base64")
    if found:
        return found
    is_text = _FIELD.match(start) and not any(m[1] for m in _ASSIGNS_BYTES.finditer(text))
    return ["text" if is_text else "source"]
