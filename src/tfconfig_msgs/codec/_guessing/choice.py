"""Reads a message as the type that its file's name or its content shows."""

import re
from dataclasses import dataclass

from google.protobuf.message import Message

from tfconfig_msgs._io import DecodeError
from tfconfig_msgs._support.wording import with_article
from tfconfig_msgs.codec._formats import Format, format_of
from tfconfig_msgs.codec._guessing.candidates import fits, named_by_text
from tfconfig_msgs.codec._guessing.plausible import makes_sense
from tfconfig_msgs.codec._message_types import message_class, types_of_text
from tfconfig_msgs.codec._reading import decode

_TYPE_BY_NAME = {
    r"saved_model\.pb(txt)?": "SavedModel",
    r"fingerprint\.pb": "FingerprintDef",
    r"graph\.pbtxt": "GraphDef",
    r"checkpoint": "CheckpointState",
    r"models\.config": "ModelServerConfig",
}
_NO_MESSAGE_BY_NAME = {
    r".*\.index|.*\.data-[0-9]+-of-[0-9]+": "a part of a checkpoint's weights",
    r"saved_model\.cpb": "a SavedModel in chunks",
    r".*\.tflite": "a TensorFlow Lite model",
    r".*\.(keras|h5)": "a Keras model",
}
GRAPHS = "GraphDef", "MetaGraphDef", "SavedModel"  # No other type makes sense as one of these.
_LARGEST_COMPARED = 1 << 20  # A larger message is not tried as the later candidates too.


@dataclass(frozen=True)
class OneMessage:
    message: Message
    notes: list[str]
    is_clean: bool  # The message sets a field, and has no unknown field.
    also_fits: list[str]  # The later candidate types that the message also fits.


def read_as(
    data: bytes, name: str, message_type: type[Message] | None, format: Format | None = None
) -> OneMessage:
    """Reads as `message_type`, else as a well-known name says, else as the first type to fit."""
    if message_type:
        return _as_type(data, name, message_type, format)
    if not data:
        raise DecodeError("the file is empty")
    named = type_by_name(name)
    return _as_named(data, name, named, format) if named else _first_fit(data, name, format)


def type_by_name(name: str, types: dict[str, str] = _TYPE_BY_NAME) -> type[Message] | None:
    type_name = _by_name(name.removesuffix(".gz"), types)
    return message_class(type_name) if type_name else None


def _as_type(data: bytes, name: str, kind: type[Message], format: Format | None) -> OneMessage:
    decoded = decode(data, kind, format, format_of(name))
    is_clean = bool(decoded.message.ListFields()) and not decoded.has_unknown_fields
    notes = decoded.all_notes() if data else ["the file is empty"]
    return OneMessage(decoded.message, notes, is_clean, [])


def _as_named(data: bytes, name: str, named: type[Message], format: Format | None) -> OneMessage:
    """Reads as the name's type, or another: people give any file the name a loader asks for."""
    found, error = None, None
    try:
        found = _as_type(data, name, named, format)
        if found.is_clean and makes_sense(found.message):
            return found
    except DecodeError as caught:
        error = caught
    other = next(fits(data, format_of(name), format), None)
    if other and type(other.message) is not named:
        kind = with_article(type(other.message).__name__)
        note = f"by its name this is {with_article(named.__name__)}, but it is {kind}"
        return OneMessage(other.message, [note, *other.all_notes()], True, [])
    if found:
        return found
    raise DecodeError(error)


def _first_fit(data: bytes, name: str, format: Format | None) -> OneMessage:
    found = fits(data, format_of(name), format)
    if decoded := next(found, None):
        is_open = len(data) <= _LARGEST_COMPARED and type(decoded.message).__name__ not in GRAPHS
        later = found if is_open else ()
        # Every Example is also a SequenceExample without lists.
        others = [
            kind for fit in later if (kind := type(fit.message).__name__) != "SequenceExample"
        ]
        return OneMessage(decoded.message, decoded.all_notes(), True, others)
    if what := _by_name(name, _NO_MESSAGE_BY_NAME):
        raise DecodeError(f"by its name this is {what}, which is no message")
    if likely := named_by_text(data):
        try:
            decode(data, likely, format, format_of(name))
        except DecodeError as error:
            raise DecodeError(
                f"as {likely.__name__}, {error}; for another type give --type"
            ) from None
    types = types_of_text(data) if len(data) <= _LARGEST_COMPARED else None
    if types == []:
        raise DecodeError(
            "this is protobuf's text format, but of a type that this package lacks; if it is one "
            "of ours, --type shows the mistake"
        )
    hint = f", such as {' or '.join(types[:3])}" if types else ""
    raise DecodeError(
        f"cannot tell the type: it fits no usual one, and is no record file; give --type{hint}"
    )


def _by_name(name: str, table: dict[str, str]) -> str | None:
    return next((value for pattern, value in table.items() if re.fullmatch(pattern, name)), None)
