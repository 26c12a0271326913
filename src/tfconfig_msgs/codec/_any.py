"""Finds the type of what a `google.protobuf.Any` holds, which text and JSON spell out."""

from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import unknown_fields_in, walk
from tfconfig_msgs._runtime.reflect import MessageType
from tfconfig_msgs._runtime.versions import class_of, type_for_any
from tfconfig_msgs.codec._binary import parse_binary
from tfconfig_msgs.codec._errors import DecodeError

ANY = "google.protobuf.Any"
# Each Any in an Any is parsed on its own, so protobuf's limit on depth does not bound nesting.
_MAX_NESTING = 16


class Packed(NamedTuple):
    """What one Any holds."""

    url_prefix: str
    type_name: str
    is_readable: bool  # The type is known, and the bytes are one with no unknown field.


class _TypeFinder:
    """Stands in for a descriptor pool: the message's own, and then the process-wide one."""

    def __init__(self, root: MessageType, hidden: Collection[str]) -> None:
        self._root = root
        self._hidden = hidden

    def FindMessageTypeByName(self, name: str) -> MessageType:
        if name in self._hidden:
            raise KeyError(name)
        return type_for_any(_named_type(self._root, name))


def _named_type(root: MessageType, name: str) -> MessageType:
    _fill_private_pool(root)
    try:
        return root.file.pool.FindMessageTypeByName(name)
    except KeyError:
        return descriptor_pool.Default().FindMessageTypeByName(name)


def pool_for(root: MessageType, hidden: Collection[str] = ()) -> Any:
    """The `descriptor_pool` to give text_format and json_format. It lacks the `hidden` types."""
    return _TypeFinder(root, hidden)


def packed_type(root: MessageType, type_url: str) -> MessageType | None:
    try:
        return _named_type(root, type_url.rpartition("/")[2])
    except KeyError:
        return None


def packed_messages(message: Message) -> Iterator[Packed]:
    """Each Any in the message that is not empty, also those inside another."""
    return _packed_messages(message, message.DESCRIPTOR, nesting=0)


def _packed_messages(message: Message, root: MessageType, nesting: int) -> Iterator[Packed]:
    if not _can_hold_any(message.DESCRIPTOR.file):
        return
    inner: Any
    for _, inner in walk(message):
        if inner.DESCRIPTOR.full_name == ANY and inner.ListFields():
            contents = unpacked(inner, root) if nesting < _MAX_NESTING else None
            url_prefix, _, type_name = inner.type_url.rpartition("/")
            yield Packed(url_prefix, type_name, is_readable=contents is not None)
            if contents is not None:
                yield from _packed_messages(contents, root, nesting + 1)


def unpacked(packed: Any, root: MessageType) -> Message | None:
    """What an Any holds, if its type is known and the bytes are one with no unknown field."""
    descriptor = packed_type(root, packed.type_url)
    if descriptor is None:
        return None
    try:
        contents = parse_binary(packed.value, class_of(descriptor))
    except DecodeError:
        return None
    return None if any(unknown_fields_in(contents)) else contents


@cache
def _can_hold_any(file: Any) -> bool:
    return file.name == "google/protobuf/any.proto" or any(map(_can_hold_any, file.dependencies))


@cache
def _fill_private_pool(root: MessageType) -> None:
    """A private pool knows only the files imported so far, and no result may depend on that."""
    module = class_of(root).__module__ or ""
    if module.startswith("tfconfig_msgs."):
        package = import_module(module.rpartition(".")[0])
        for name in package.__all__:
            getattr(package, name)
