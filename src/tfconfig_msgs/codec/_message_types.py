"""Finds a message class by its name."""

from collections.abc import Iterable, Iterator

from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from tfconfig_msgs import pb
from tfconfig_msgs._runtime.reflect import MessageType
from tfconfig_msgs._support.wording import did_you_mean, quoted


def message_class(name: str) -> type[Message]:
    """The class for `RunOptions`, `GPUOptions.Experimental` or `tensorflow.GraphDef`."""
    known = []
    # The usual types come first, so that they load no other file of the schema.
    for module in "config_pb2", *pb.__all__:
        for cls in _classes(getattr(pb, module).DESCRIPTOR.message_types_by_name.values()):
            if name in (cls.__qualname__, cls.DESCRIPTOR.full_name):
                return cls
            known.append(cls.__qualname__)
    name = name.removeprefix("tensorflow.")
    raise ValueError(f"there is no message type {quoted(name)}{did_you_mean(name, known)}")


def _classes(descriptors: Iterable[MessageType]) -> Iterator[type[Message]]:
    for descriptor in descriptors:
        yield GetMessageClass(descriptor)
        yield from _classes(descriptor.nested_types)
