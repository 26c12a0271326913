"""Which formats some text could be in, the likeliest first."""

import re
from typing import Literal

from tfconfig_msgs._runtime.reflect import MessageType
from tfconfig_msgs.codec._formats import Format
from tfconfig_msgs.codec._source.digits import DUMP_OFFSET, looks_like_base64, looks_like_hex
from tfconfig_msgs.codec._source.printed import Printed, is_python_dict, printed_form
from tfconfig_msgs.codec._text import DEBUG_MARKER, STRING

# `source` is a literal in any language, and `numbers` one without its brackets.
Reading = Format | Printed | Literal["source", "numbers"]

# A macro of C and an attribute of Rust start with `#`, but are code.
_CODE = re.compile(r"(\#define[ \t]+\w+|\#\[[^\]\n]*\])|#.*|//.*|(\S)")
# Strings are passed over, as is the `//` that base64 can hold.
_COMMENT = re.compile(rf"{STRING}|(#.*|(?<!\S)// .*)")
# The patterns below are compiled only if the first word is no field.
_JSON = r"""\{\s*(?:["']?\w+["']?\s*:(?!:)|"[^"\n]*"\s*:|\}\s*\Z)"""
_NUMBERS = r"-?[0-9]\w*\s*,"
# The text format has the better error for `allow_growth: true`, `allow_growth = true` and YAML.
_WRONG_FIELD = r"[\w.]+\s*(:(?![=:])|\{(?!\s*[-0-9])|<(?![\w :,]+>)|#)|\w+ *= *[\w.-]+\s*$|---"
# Code can start like text, but has a typed name, a slice of Go, or an `=` before more than a word.
_DECLARATION = (
    rf"""#.*|{STRING}|(:\s*\[[.\d]*\]\w|=\s*(?:[\[({{"'&*]|[\w.:<>]+\s*[\[({{!"']|new ))"""
)
_TYPED_NAME = r"""[\w.]+\{\s*Config:|\w+\s*:[^\n"'#]*="""
_GRAPH_ATTR = r'(?:attr\s*\{\s*key:\s*"config_proto"\s*)?(?:value\s*\{\s*)?s\s*:'
_YAML = r"(?m)\A---|^[ \t]*\w+:[ \t]*(?:#.*)?\n\s*(?:- |\w+:)"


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


def starts_as(text: str, message: MessageType) -> bool:
    """True if the first word of text or JSON is one of the message's fields."""
    word = re.match(r'(?:\{\s*")?(\w*)', DEBUG_MARKER.sub("", _start(text)).lstrip())
    return word is not None and any(word[1] in (f.name, f.json_name) for f in message.fields)


def is_yaml(text: str) -> bool:
    return bool(re.search(_YAML, _start(text)))


def readings(text: str, message: MessageType) -> list[Reading]:
    start = _start(text)
    if is_serving(text) and message.name == "ConfigProto":
        return ["serving"]
    if not start:
        return ["source" if re.search(r"(?m)^[ \t]*//", text) else "text"]
    if re.split(r"\W", start)[0] in message.fields_by_name or DEBUG_MARKER.match(start):
        return ["text"]
    if start.startswith("{") and is_python_dict(start, text):
        return ["dict"]
    if re.match(_JSON, start):
        return ["json"]
    if re.match(DUMP_OFFSET, start):
        return ["hex"]
    if start.startswith("#") or re.match(_GRAPH_ATTR, start):
        return ["source"]
    if printed := printed_form(start, text):
        # `config_proto = "..."` is also Python, with other escapes.
        return [printed, "source"] if printed == "mlir" else [printed]
    found: list[Reading] = []
    if re.match(_NUMBERS, start):
        found.append("numbers")
    if looks_like_hex(text):
        found.append("hex")
    if looks_like_base64(text):
        found.append("base64")
    if found:
        return found
    return ["text" if re.match(_WRONG_FIELD, start) and not _declares(start, text) else "source"]


def _declares(start: str, text: str) -> bool:
    return bool(re.match(_TYPED_NAME, start)) or any(m[1] for m in re.finditer(_DECLARATION, text))
