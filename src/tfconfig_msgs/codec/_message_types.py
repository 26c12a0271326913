"""Finds the type of a message: by its name, or in a file."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from google.protobuf.message import Message

from tfconfig_msgs import pb
from tfconfig_msgs._io import PathLike, opened
from tfconfig_msgs._runtime.reflect import MessageType
from tfconfig_msgs._runtime.versions import class_of
from tfconfig_msgs._support.wording import did_you_mean, quoted
from tfconfig_msgs.codec._errors import DecodeError
from tfconfig_msgs.codec._formats import format_of
from tfconfig_msgs.codec._outline import outline
from tfconfig_msgs.codec._reading import as_text, decode
from tfconfig_msgs.codec._replacing import is_serving_file

_USUAL_TYPES = "RunMetadata", "StepStats", "ConfigProto", "RunOptions", "GraphDef"


def message_class(name: str) -> type[Message]:
    """The class for `RunOptions`, `GPUOptions.Experimental` or `tensorflow.GraphDef`.

    A short name that several packages have means that of `tensorflow`.
    """
    known, others = [], []
    # The usual types come first, so that they load no other file of the schema.
    for module in "config_pb2", *pb.__all__:
        for cls in _classes(getattr(pb, module).DESCRIPTOR.message_types_by_name.values()):
            if cls.DESCRIPTOR.full_name in (name, f"tensorflow.{name}"):
                return cls
            if cls.__qualname__ == name:
                others.append(cls)
            known.append(cls.__qualname__)
    if len(others) == 1:
        return others[0]
    if others:
        names = " or ".join(cls.DESCRIPTOR.full_name for cls in others)
        raise ValueError(f"{quoted(name)} can be {names}; give the full name")
    name = name.removeprefix("tensorflow.")
    raise ValueError(f"there is no message type {quoted(name)}{did_you_mean(name, known)}")


def types_of_text(data: bytes) -> list[str] | None:
    """The types that read a text. None if the data is not in the text format."""
    try:
        names = {field.name for field in outline(as_text(data)).fields}
    except DecodeError:
        return None
    found = []
    for module in pb.__all__:
        for one in getattr(pb, module).DESCRIPTOR.message_types_by_name.values():
            with suppress(DecodeError):
                if names <= set(one.fields_by_name):
                    decode(data, class_of(one), "text")
                    found.append(one.name)
    return sorted(found) if names else None


def holds_message(path: PathLike) -> bool:
    """True if the name or the content is that of a message, of whatever type."""
    by_extension = format_of(path)
    if by_extension not in (None, "json"):  # JSON has too many other uses to go by the name.
        return True
    if is_serving_file(path):
        return True
    for name in _USUAL_TYPES:
        with suppress(DecodeError), opened(path) as contents:
            decoded = decode(contents.message_bytes(), message_class(name), None)
            # Binary of another type still parses, as unknown fields.
            if decoded.reading == "binary" or (decoded.message.ListFields() and not decoded.notes):
                return True
    return False


def _classes(descriptors: Iterable[MessageType]) -> Iterator[type[Message]]:
    for descriptor in descriptors:
        yield class_of(descriptor)
        yield from _classes(descriptor.nested_types)
