"""From bytes or text to a message: chooses the format, and notes what is suspect."""

import io
from dataclasses import dataclass
from itertools import islice
from typing import Generic

from google.protobuf.message import Message

from tfconfig_msgs._io import DecodeError, refuse_records, refuse_stand_ins, require_size
from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs._runtime.reflect import copy_of
from tfconfig_msgs._runtime.versions import serialized
from tfconfig_msgs._support.wording import printable
from tfconfig_msgs.codec._binary import CONTROL_BYTE, M, exact_parse, parse_binary
from tfconfig_msgs.codec._detect import (
    Reading,
    comments_in,
    has_only_comments,
    is_serving,
    is_yaml,
    readings,
)
from tfconfig_msgs.codec._formats import Format, require_format
from tfconfig_msgs.codec._json.documents import lay_json
from tfconfig_msgs.codec._layers.overlay import lay_bytes, lay_text
from tfconfig_msgs.codec._serving import ServingFile
from tfconfig_msgs.codec._source.digits import base64_bytes, hex_bytes
from tfconfig_msgs.codec._source.printed import (
    ffmpeg_bytes,
    lay_python_dict,
    logged_text,
    mlir_bytes,
)
from tfconfig_msgs.codec._text import parse_text

_MOST_UNKNOWN_NAMED = 10
_YAML = "this is YAML, which is not read; in Python, use `from_dict(yaml.safe_load(text), ...)`"


@dataclass(frozen=True)
class Decoded(Generic[M]):
    message: M
    notes: list[str]
    reading: Reading
    data: bytes | str
    source: bytes | str  # The message's own bytes, text or JSON, out of whatever held them.
    has_unknown_fields: bool = False

    def laid_over(self, base: M | None) -> M:
        """A new message: `base`, with what the input names."""
        if base is None:
            return self.message
        result = copy_of(adopted(base, type(self.message)))
        if isinstance(self.source, bytes):
            lay_bytes(result, self.message, self.source)
        elif self.reading == "json":
            lay_json(result, self.source)
        elif self.reading == "dict":
            lay_python_dict(result, self.source)
        else:
            lay_text(result, self.message, self.source)
        return result

    def serving_file(self) -> ServingFile | None:
        return ServingFile(as_text(self.data)) if self.reading == "serving" else None

    def all_notes(self) -> list[str]:
        """`notes`, and one for the settings that a Serving file holds beside the message."""
        serving = self.serving_file()
        if serving and serving.other_settings:
            return [
                f"only session_config was read; left behind: {serving.left_behind()}",
                *self.notes,
            ]
        return self.notes

    def is_blank(self) -> bool:
        """True if the input had only blanks and comments, where `{}` is an empty message."""
        if self.reading == "binary" or self.message.ListFields():
            return not self.data
        return has_only_comments(as_text(self.data))

    def comments(self) -> list[str]:
        return [] if self.reading in ("binary", "json") else comments_in(as_text(self.data))


def decode(
    data: bytes | str,
    message_type: type[M],
    format: Format | None,
    by_extension: Format | None = None,
) -> Decoded[M]:
    require_message_type(message_type)
    require_size(len(data))
    if isinstance(data, bytes):
        refuse_records(data)
        refuse_stand_ins(data)
    if format is not None:
        require_format(format, message_type.__name__)
        return _decode_as(format, data, message_type)
    if (
        by_extension == "text"
        and message_type.__name__ == "ConfigProto"
        and is_serving(as_text(data))
    ):
        return _decode_as("serving", data, message_type)  # Serving files have no own extension.
    if by_extension is not None:
        return _decode_as(by_extension, data, message_type)
    if isinstance(data, bytes) and CONTROL_BYTE.search(data):
        try:
            return _decode_as("binary", data, message_type)
        except DecodeError as error:
            raise type(error)(f"{error} (read as binary, since it is not UTF-8 text)") from None
    return _decode_printable(data, message_type)


def require_message_type(message_type: object) -> None:
    if not (isinstance(message_type, type) and issubclass(message_type, Message)):
        raise TypeError(f"expected a message class such as ConfigProto, got {message_type!r}")


def unknown_fields_note(message: Message, data: bytes | None = None) -> str:
    """The first unknown fields by path, or nothing."""
    paths = list(islice(unknown_fields_in(message, data), _MOST_UNKNOWN_NAMED + 1))
    if len(paths) > _MOST_UNKNOWN_NAMED:
        paths[-1] = "..."
    return printable(", ".join(paths))


def _decode_printable(data: bytes | str, message_type: type[M]) -> Decoded[M]:
    """Decodes in the format that fits exactly. Short input can fit several, binary among them."""
    outcomes: dict[str, Decoded[M] | DecodeError] = {}
    for reading in readings(as_text(data, "replace"), message_type.DESCRIPTOR):
        try:
            outcomes[reading] = _decode_as(reading, data, message_type)
        except DecodeError as error:
            outcomes[reading] = DecodeError(f"{error} (read as {reading})")
    if isinstance(data, bytes):
        message = exact_parse(data, message_type)
        if message is not None and serialized(message) == data:
            outcomes["binary"] = Decoded(message, [], "binary", data, data)

    clean = {
        k: found for k, found in outcomes.items() if isinstance(found, Decoded) and not found.notes
    }
    if len(clean) > 1 and _differ([found.message for found in clean.values()]):
        advice = (
            "put numbers in braces, or name the format" if "numbers" in clean else "name the format"
        )
        raise DecodeError(f"the input could be {' or '.join(clean)}, which differ; {advice}")
    outcome = next(iter((clean or outcomes).values()))
    if isinstance(outcome, DecodeError):
        raise outcome
    return outcome


def _differ(messages: list[M]) -> bool:
    return len({serialized(message, deterministic=True) for message in messages}) > 1


def _decode_as(reading: Reading, data: bytes | str, message_type: type[M]) -> Decoded[M]:
    notes: list[str] = []
    source: bytes | str
    unknown = ""
    if reading in ("text", "json", "dict"):
        source = as_text(data)
    elif reading == "log":
        source = logged_text(as_text(data))
    elif reading == "serving":
        source = ServingFile(as_text(data)).config()
    else:
        source = _wire_bytes(reading, data, message_type, notes)

    if isinstance(source, bytes):
        message = parse_binary(source, message_type)
        if unknown := unknown_fields_note(message, source):
            name = message_type.__qualname__
            notes.append(f"unknown fields: {unknown}; is it a {name}, or from a newer TensorFlow?")
    elif reading == "json":
        message = message_type()
        lay_json(message, source)
    elif reading == "dict":
        message = message_type()
        lay_python_dict(message, source)
    else:
        try:
            message = parse_text(source, message_type)
        except DecodeError as error:
            if is_yaml(source):
                raise DecodeError(f"{_YAML}. As text, {error}") from None
            raise
    return Decoded(message, notes, reading, data, source, bool(unknown))


def _wire_bytes(
    reading: Reading, data: bytes | str, message_type: type[M], notes: list[str]
) -> bytes:
    if reading == "binary":
        if isinstance(data, str):
            raise TypeError("the binary format needs bytes, not str")
        return data
    text = as_text(data)
    if reading == "hex":
        return hex_bytes(text)
    if reading == "base64":
        return base64_bytes(text)
    if reading == "ffmpeg":
        return ffmpeg_bytes(text)
    if reading == "mlir":
        return mlir_bytes(text)
    # Imported late, so that text and binary do not wait for the reader's regular expressions.
    from tfconfig_msgs.codec._source.reader import source_bytes

    if reading == "numbers":
        text = f"{{{text}\n}}"
    language = "" if reading in ("source", "numbers") else reading
    return source_bytes(text, language, set(message_type.DESCRIPTOR.fields_by_name), notes)


def as_text(data: bytes | str, errors: str = "strict") -> str:
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    try:
        # With universal newlines, or a comment would swallow a file whose lines end in CR.
        return io.TextIOWrapper(io.BytesIO(raw), "utf-8-sig", errors).read()
    except UnicodeDecodeError as error:
        raise DecodeError(f"not UTF-8 text: see byte {error.start}, and save it as UTF-8") from None
