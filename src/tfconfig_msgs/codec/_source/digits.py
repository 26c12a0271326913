"""Bytes written as hex or base64."""

import base64
import binascii
import re

from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._errors import DecodeError, error_at

_HEX_COMMENT = r"#.*|//.*"
_HEX_TOKEN = re.compile(rf"{_HEX_COMMENT}|(?P<group>(?:\\x)?[^\s,:#/\\-]+|[/\\])")
_HEX_GROUP = re.compile(r"(?P<prefix>0[xX]|\\x)?(?P<digits>[0-9a-fA-F]+)")
# The offset that starts the output of xxd, hexdump and od. No message starts with a zero byte.
DUMP_OFFSET = r"\s*0{6,8}:?[ \t]+[0-9a-fA-F]"
_COMMENT_LINE = re.compile(r"#.*")


def looks_like_hex(text: str) -> bool:
    groups = (token["group"] for token in _HEX_TOKEN.finditer(text))
    matches = (_HEX_GROUP.fullmatch(group) for group in groups if group)
    return bool(next(matches, None)) and all(matches)


def looks_like_base64(text: str) -> bool:
    lines = (line.strip() for line in _COMMENT_LINE.sub("", text).splitlines())
    return bool(re.fullmatch(r"[A-Za-z0-9+/_-]+={0,2}", "".join(lines)))


def hex_bytes(text: str) -> bytes:
    """`1003`, `0x1003`, `10 03`, `10:03`, `0x10, 0x3` and the like."""
    if re.match(DUMP_OFFSET, text):
        raise DecodeError("this is a dump with offsets; give the file itself, or `xxd -p` of it")
    data = bytearray()
    for token in _HEX_TOKEN.finditer(text):
        if not token["group"]:
            continue
        group = _HEX_GROUP.fullmatch(token["group"])
        if group is None:
            raise error_at(text, token.start(), f"{quoted(token[0])} is not hex")
        digits = group["digits"].zfill(2) if group["prefix"] else group["digits"]
        if len(digits) % 2:
            problem = "has an odd number of hex digits; write decimal bytes as `{16, 3}`"
            raise error_at(text, token.start(), f"{quoted(token[0])} {problem}")
        data += bytes.fromhex(digits)
    return bytes(data)


def base64_bytes(text: str) -> bytes:
    """Either alphabet, with or without padding and line breaks."""
    digits = "".join(_COMMENT_LINE.sub("", text).split()).strip("\"'").rstrip("=")
    try:
        if "=" in digits:
            raise ValueError("there is more after the padding")
        return base64.b64decode(digits + "=" * (-len(digits) % 4), altchars=b"-_", validate=True)
    except (binascii.Error, ValueError) as error:
        raise DecodeError(f"not valid base64: {error}") from None
