"""The usual types, and which of them a message fits with nothing unknown."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module

from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import walk
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import may_have_dropped_fields
from tfconfig_msgs.codec._binary import CONTROL_BYTE
from tfconfig_msgs.codec._detect import starts_as
from tfconfig_msgs.codec._errors import DecodeError
from tfconfig_msgs.codec._formats import Format
from tfconfig_msgs.codec._guessing.plausible import makes_sense
from tfconfig_msgs.codec._reading import Decoded, as_text, decode

# The candidate types in the order in which they are tried, each with its module.
_CANDIDATES = {
    "GraphDef": "graph",
    "SavedModel": "saved_model",
    "MetaGraphDef": "meta_graph",
    "ConfigProto": "config",
    "RunOptions": "config",
    "RunMetadata": "config",
    "StepStats": "step_stats",
    "XSpace": "xplane",
    "Example": "example",
    "SequenceExample": "example",
}
# As bytes these types would fit too much else, but text names its fields.
_ONLY_AS_TEXT = {
    "CheckpointState": "checkpoint_state",
    "ModelServerConfig": "serving_model_server_config",
}
_START = 1 << 16


def fits(
    data: bytes, by_extension: Format | None, format: Format | None = None
) -> Iterator[Decoded[Message]]:
    """Each reading as a candidate that sets a field, leaves none unknown, and makes sense."""
    # Pasted source code is short. A long log is not worth ten readings.
    is_long_text = len(data) > _START and not CONTROL_BYTE.search(data, 0, _START)
    for message_type in _classes(_CANDIDATES | _ONLY_AS_TEXT):
        with suppress(DecodeError):
            if is_long_text and (format or by_extension) in (None, "text"):
                start = as_text(data[:_START], "replace")
                if not starts_as(start, message_type.DESCRIPTOR):
                    continue
            decoded = decode(data, message_type, format, by_extension)
            if isinstance(decoded.source, bytes) and (
                message_type.__name__ in _ONLY_AS_TEXT
                or not makes_sense(decoded.message)
                or may_have_dropped_fields(decoded.message, decoded.source)
            ):
                continue
            if decoded.message.ListFields() and not decoded.has_unknown_fields:
                yield decoded


def named_by_text(data: bytes) -> type[Message] | None:
    """The one candidate that has the text's first field. Its error says what is wrong."""
    with suppress(DecodeError):
        start = as_text(data[:_START], "replace")
        found = [c for c in _classes(_CANDIDATES | _ONLY_AS_TEXT) if starts_as(start, c.DESCRIPTOR)]
        return found[0] if len(found) == 1 else None
    return None


def is_of_another_type(message: Message) -> bool:
    """True if a known number has the wrong wire type, which no newer TensorFlow explains."""
    return any(
        field.number in inner.DESCRIPTOR.fields_by_number
        for _, inner in walk(message)
        for field in unknown_fields(inner)
    )


def _classes(modules: dict[str, str]) -> Iterable[type[Message]]:
    for name, stem in modules.items():
        yield getattr(import_module(f"tfconfig_msgs.pb.{stem}_pb2"), name)
