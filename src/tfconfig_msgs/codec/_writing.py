"""From a message to bytes or text."""

import base64
from dataclasses import dataclass
from typing import get_args

from google.protobuf.message import EncodeError, Message

from tfconfig_msgs._io import TOO_LARGE, PathLike, is_too_large
from tfconfig_msgs._runtime.versions import complete_bytes
from tfconfig_msgs.codec._formats import Format, Language, require_format
from tfconfig_msgs.codec._json.documents import format_json
from tfconfig_msgs.codec._reading import unknown_fields_note
from tfconfig_msgs.codec._serving import ServingFile, format_serving
from tfconfig_msgs.codec._source.writer import format_literal
from tfconfig_msgs.codec._text import format_text


@dataclass(frozen=True)
class Surroundings:
    """What some formats put around the message."""

    name: str | None = None
    package: str | None = None
    path: PathLike | None = None  # Java's class is named after its file.
    serving: ServingFile | None = None  # The file whose other settings are kept.


def encode(message: Message, format: Format, around: Surroundings, notes: list[str]) -> bytes | str:
    require_message(message)
    require_format(format, message.DESCRIPTOR.name)
    if around.package is not None and format not in ("go", "java"):
        raise ValueError(f"a package is for go and java, not for {format}")
    if around.name is not None and format not in get_args(Language):
        raise ValueError(f"a name is for source code, not for {format}")
    if format in ("text", "json", "serving"):
        note_lost_fields(message, format, notes)
        if format == "serving":
            return _format_serving(message, around.serving, notes)
        return format_text(message) if format == "text" else format_json(message)
    data = message_bytes(message)
    if format == "binary":
        return data
    if format == "hex":
        return data.hex()
    if format == "base64":
        return base64.b64encode(data).decode()
    return format_literal(message, data, format, around.name, around.package, around.path)


def message_bytes(message: Message) -> bytes:
    """Serializes, or refuses a message past the limit, where protobuf fails or writes bad bytes."""
    try:
        data = complete_bytes(message)
    except (EncodeError, ValueError):
        if not message.IsInitialized():
            raise
        raise ValueError(f"the message {TOO_LARGE}, or is nested too deeply") from None
    if is_too_large(len(data)):
        raise ValueError(f"the message {TOO_LARGE}")
    return data


def require_message(message: object) -> None:
    if not isinstance(message, Message):
        raise TypeError(f"expected a message, got {type(message).__name__}")


def note_lost_fields(message: Message, output: str, notes: list[str]) -> None:
    if unknown := unknown_fields_note(message):
        notes.append(f"{output} cannot hold unknown fields, so these are lost: {unknown}")


def _format_serving(config: Message, file: ServingFile | None, notes: list[str]) -> str:
    if file is None:
        return format_serving(config)
    if file.is_warm_up_unset:
        notes.append(
            "the Serving file leaves model warm-up off; "
            "add `enable_model_warmup: true` to its legacy_config, or `false` to keep it off"
        )
    return file.with_config(config)


def file_contents(encoded: bytes | str) -> bytes:
    if isinstance(encoded, str):
        encoded = (encoded + "\n" if encoded and not encoded.endswith("\n") else encoded).encode()
    if is_too_large(len(encoded)):
        raise ValueError(f"in this format the message {TOO_LARGE}; write it as binary")
    return encoded
