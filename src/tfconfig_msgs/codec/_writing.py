"""From a message to bytes or text."""

import base64

from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import complete_bytes
from tfconfig_msgs.codec._formats import Format, require_format
from tfconfig_msgs.codec._json import format_json
from tfconfig_msgs.codec._literal_writer import format_literal
from tfconfig_msgs.codec._reading import unknown_fields_note
from tfconfig_msgs.codec._serving import format_serving
from tfconfig_msgs.codec._text import format_text


def encode(message: Message, format: Format, notes: list[str]) -> bytes | str:
    if not isinstance(message, Message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    require_format(format, message.DESCRIPTOR.name)
    if format in ("text", "json", "serving"):
        if unknown := unknown_fields_note(message):
            notes.append(f"{format} cannot hold unknown fields, so these are lost: {unknown}")
        if format == "serving":
            return format_serving(message)
        return format_text(message) if format == "text" else format_json(message)
    data = complete_bytes(message)
    if format == "binary":
        return data
    if format == "hex":
        return data.hex()
    if format == "base64":
        return base64.b64encode(data).decode()
    return format_literal(message, data, format)


def file_contents(encoded: bytes | str) -> bytes:
    if isinstance(encoded, bytes):
        return encoded
    if encoded and not encoded.endswith("\n"):
        encoded += "\n"
    return encoded.encode()
