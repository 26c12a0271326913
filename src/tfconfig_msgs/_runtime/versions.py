"""All that differs between protobuf's releases and backends, from 3.19.6 on.

Every program loads this module, so what only an old protobuf needs is imported where it is used.
Nothing here changes protobuf itself, which TensorFlow shares with us.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, TypeVar

from google.protobuf import __version__, message_factory
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.internal import api_implementation
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message

_M = TypeVar("_M", bound=Message)

MAX_DEPTH = 100  # What protobuf's own parsers take.

_RELEASE = tuple(map(int, __version__.split(".")[:2]))
_IS_CPP = api_implementation.Type() == "cpp"
_IS_OLD_PYTHON = api_implementation.Type() == "python" and _RELEASE < (7, 37)
# Before 4.22, each factory makes a class of its own, which displaces the descriptor's first class.
_HAS_ONE_CLASS = _RELEASE >= (4, 22)


# Fields


def is_repeated(field: Any) -> bool:
    """True for lists and maps."""
    if hasattr(field, "is_repeated"):  # protobuf 7 has dropped `label`; 3 to 5 have only that.
        return bool(field.is_repeated)
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


def is_required(field: Any) -> bool:
    if hasattr(field, "is_required"):
        return bool(field.is_required)
    return bool(field.label == FieldDescriptor.LABEL_REQUIRED)


def has_presence(field: Any) -> bool:
    """True where `HasField` can be asked."""
    if _RELEASE >= (3, 20):
        return bool(field.has_presence)
    is_explicit = field.message_type or field.containing_oneof or field.file.syntax == "proto2"
    return bool(is_explicit) and not is_repeated(field)


def is_closed_enum(enum: Any) -> bool:
    """True where a field holds only the numbers that have names."""
    closed = getattr(enum, "is_closed", None)
    return bool(enum.file.syntax == "proto2" if closed is None else closed)


def unknown_field_reader() -> Callable[[Message], Any]:
    """The function that gives a message's own unknown fields."""
    if _RELEASE < (4, 21):
        return lambda message: message.UnknownFields()
    from google.protobuf.unknown_fields import UnknownFieldSet

    return UnknownFieldSet


def may_have_dropped_fields(message: Message, data: bytes) -> bool:
    """Whether parsing may have lost a map's entry with unknown fields, which only upb keeps."""
    if api_implementation.Type() == "upb":
        return False
    types = (field.message_type for field, _ in message.ListFields())
    has_map = any(own and own.GetOptions().map_entry for own in types)
    return has_map and message.ByteSize() != len(data)


def discard_unknown_fields(message: Message) -> None:
    """Discards unknown fields at any depth, also in the values of maps, which C++ passes over."""
    message.DiscardUnknownFields()
    if _IS_CPP:
        for value in _outermost_map_values(message):
            discard_unknown_fields(value)


def _outermost_map_values(message: Any) -> Iterator[Message]:
    for field, value in message.ListFields():
        if field.message_type is None or not _holds_map_of_messages(field.message_type):
            continue
        if field.message_type.GetOptions().map_entry:
            yield from value.values()
        else:
            for element in value if is_repeated(field) else [value]:
                yield from _outermost_map_values(element)


# Classes


def class_of(descriptor: Any) -> type[Message]:
    """The one class of a message type, in any pool. It is made if there is none yet."""
    if _HAS_ONE_CLASS:
        return message_factory.GetMessageClass(descriptor)
    try:
        cls: type[Message] | None = descriptor._concrete_class
    except (AttributeError, TypeError, SystemError):  # From pure Python, C++ and upb.
        cls = None
    if cls is None:
        cls = new_class(descriptor, __module__=None)
        for field in descriptor.fields:
            if field.message_type:
                class_of(field.message_type)
    return cls


def new_class(descriptor: Any, **members: object) -> type[Message]:
    """Makes the first class of a message type. The caller makes the classes for its fields."""
    members["DESCRIPTOR"] = descriptor
    cls: type[Message] = _metaclass()(descriptor.name, (Message,), members)
    if descriptor.full_name == "google.protobuf.Any" and api_implementation.Type() == "python":
        # Any's own `==` looks the packed type up in the process-wide pool, and raises for ours.
        cls.__eq__ = _is_same_any  # type: ignore[method-assign]
    if not _HAS_ONE_CLASS:
        for enum in descriptor.enum_types:
            setattr(cls, enum.name, enum_wrapper(enum))
    return cls


def _is_same_any(own: Any, other: Any) -> bool:
    return type(other) is type(own) and (own.type_url, own.value) == (other.type_url, other.value)


@cache
def _metaclass() -> Any:
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    return type(FileDescriptorProto)


def enum_wrapper(descriptor: Any) -> Any:
    """What a module or a class holds for an enum."""
    wrapper: Any = EnumTypeWrapper(descriptor)
    if _RELEASE < (3, 20):
        wrapper.ValueType = int  # Annotations name `ValueType`.
    return wrapper


# Text and JSON


def type_for_any(descriptor: Any) -> Any:
    """The descriptor to give text_format and json_format for what an Any holds.

    Old releases of both use a factory, so they get a copy, whose class nobody else needs.
    """
    if _HAS_ONE_CLASS:
        return descriptor
    pool = _spare_pool(descriptor.file.pool)
    _copy_file(descriptor.file, pool)
    return pool.FindMessageTypeByName(descriptor.full_name)


@cache
def _spare_pool(original: Any) -> DescriptorPool:
    return DescriptorPool()


@cache
def _copy_file(file: Any, pool: DescriptorPool) -> None:
    for dependency in file.dependencies:
        _copy_file(dependency, pool)
    pool.AddSerializedFile(file.serialized_pb)


# Bytes


def parsed(cls: type[_M], data: bytes) -> _M:
    """`cls.FromString(data)`, which takes all of the bytes or raises, and keeps to `MAX_DEPTH`."""
    if _IS_CPP:
        from tfconfig_msgs._runtime.wire import delimited

        # C++ stops at a zero or end-group tag, and only warns, unless that is in an inner message.
        # Catching the warning would change the filters of every thread.
        _envelope().FromString(delimited(1, data))
    elif _IS_OLD_PYTHON:
        from tfconfig_msgs._runtime.wire import require_depth

        # Old pure Python has no limit on depth, or a limit that starts anew in each map.
        require_depth(data, cls.DESCRIPTOR, MAX_DEPTH)
    return cls.FromString(data)


def parser_of(cls: type[_M]) -> Callable[[bytes], _M]:
    """`parsed` for a hot loop."""
    return partial(parsed, cls) if _IS_CPP or _IS_OLD_PYTHON else cls.FromString


@cache
def _envelope() -> type[Message]:
    """A message whose field 1 is a message without fields, which takes any that is well formed."""
    from google.protobuf.descriptor_pb2 import FileDescriptorProto

    file = FileDescriptorProto(name="envelope.proto")
    file.message_type.add(name="Contents")
    file.message_type.add(name="Envelope").field.add(
        name="contents", number=1, type_name=".Contents"
    )
    pool = DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return class_of(pool.FindMessageTypeByName("Envelope"))


def serialized(message: Message, *, deterministic: bool = False) -> bytes:
    """`SerializePartialToString`, in a time that does not double with each map inside a map.

    The time doubles in old pure Python, which sizes a map's value and its copy, in `ByteSize` too.
    """
    if _IS_OLD_PYTHON and _holds_map_of_messages(message.DESCRIPTOR):
        return b"".join(_serialized_fields(message, deterministic))
    return message.SerializePartialToString(deterministic=deterministic)


def complete_bytes(message: Message) -> bytes:
    """As `serialized`, deterministic, and an `EncodeError` if a required field is missing."""
    if _IS_OLD_PYTHON and message.IsInitialized():
        return serialized(message, deterministic=True)
    return message.SerializeToString(deterministic=True)


def _serialized_fields(message: Any, deterministic: bool) -> Iterator[bytes]:
    from tfconfig_msgs._runtime.wire import delimited

    for field, value in message.ListFields():
        if field.type != field.TYPE_MESSAGE or not _holds_map_of_messages(field.message_type):
            alone = type(message)(**{field.name: value})
            yield alone.SerializePartialToString(deterministic=deterministic)
        elif field.message_type.GetOptions().map_entry:
            for key in sorted(value) if deterministic else value:
                entry = value.GetEntryClass()(key=key, value={}).SerializePartialToString()
                inner = serialized(value[key], deterministic=deterministic)
                entry = entry.removesuffix(delimited(2, b"")) + delimited(2, inner)
                yield delimited(field.number, entry)
        else:
            for element in value if is_repeated(field) else [value]:
                yield delimited(field.number, serialized(element, deterministic=deterministic))
    for tag, data in message._unknown_fields:  # No public call gives their exact bytes.
        yield tag + data


@cache
def _holds_map_of_messages(descriptor: Any) -> bool:
    """Whether a map of messages is at any depth. False for a type with extensions: we have none."""
    if descriptor.is_extendable:
        return False
    reached = [descriptor]
    for owner in reached:
        inner = {field.message_type for field in owner.fields if field.message_type}
        if inner and owner.GetOptions().map_entry:
            return True
        reached.extend(inner.difference(reached))
    return False
