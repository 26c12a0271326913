"""Builds message classes in a descriptor pool of our own.

protoc's `_pb2` modules register in the process-wide pool, where they clash with any TensorFlow
whose schema differs, and they refuse an older protobuf runtime. So does protobuf's own builder.
"""

import threading
from collections import defaultdict

from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

_POOLS: defaultdict[object, DescriptorPool] = defaultdict(DescriptorPool)  # One for each package.
# Different modules may be imported at once, and the pure-Python pool has no lock.
_LOCK = threading.Lock()


def define(namespace: dict[str, object], file: bytes, *reexports: bytes) -> FileDescriptor:
    """Fills a module with a file's messages and enums. Its imports must be defined already."""
    module = str(namespace["__name__"])
    with _LOCK:
        pool = _POOLS[module.rpartition(".")[0]]
        descriptor: FileDescriptor = pool.AddSerializedFile(file)
        for reexport in reexports:
            pool.AddSerializedFile(reexport)
        for name, enum in descriptor.enum_types_by_name.items():
            namespace[name] = EnumTypeWrapper(enum)
            namespace.update({value.name: value.number for value in enum.values})
        for name, message in descriptor.message_types_by_name.items():
            namespace[name] = _message_class(message, module, name)
    return descriptor


def _message_class(descriptor: Descriptor, module: str, qualified_name: str) -> type[Message]:
    cls = GetMessageClass(descriptor)
    cls.__module__ = module
    cls.__qualname__ = qualified_name
    cls.__doc__ = f"The protobuf message {descriptor.full_name}."
    for nested in descriptor.nested_types:
        inner = _message_class(nested, module, f"{qualified_name}.{nested.name}")
        inner.__reduce__ = _reduce  # type: ignore[method-assign, assignment]
        setattr(cls, nested.name, inner)
    return cls


def _reduce(message: Message) -> tuple[object, ...]:
    # protobuf's own version looks a nested class up in the process-wide pool.
    return type(message), (), message.__getstate__()
