"""Builds message classes in a descriptor pool of our own.

protoc's `_pb2` modules register in the process-wide pool, where they clash with any TensorFlow
whose schema differs, and they refuse an older protobuf runtime. So does protobuf's own builder.
"""

import threading

from google.protobuf.descriptor import Descriptor, FileDescriptor
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import Message

from tfconfig_msgs._runtime.versions import enum_wrapper, new_class

# For each module: the modules that it imports, and its serialized file followed by any files that
# only forward to that one.
Files = dict[str, tuple[list[str], list[bytes]]]


class PrivatePool:
    """The descriptors and classes of one generated package."""

    def __init__(self, package: str, files: Files) -> None:
        self._package = package
        self._files = files
        self._pool = DescriptorPool()
        self._built: dict[str, tuple[FileDescriptor, dict[str, type[Message]]]] = {}
        # Different modules may be imported at once, and the pure-Python pool has no lock.
        self._lock = threading.Lock()

    def add(self, files: Files) -> None:
        """Adds the files that a module carries itself. The files of its imports come first."""
        with self._lock:
            self._files.update(files)

    def contents(self, module: str) -> dict[str, object]:
        """A module's messages, enums, enum values and `DESCRIPTOR`."""
        with self._lock:
            descriptor, classes = self._build(module)
        contents: dict[str, object] = {"DESCRIPTOR": descriptor, **classes}
        for name, enum in descriptor.enum_types_by_name.items():
            contents[name] = enum_wrapper(enum)
            contents.update({value.name: value.number for value in enum.values})
        return contents

    def _build(self, module: str) -> tuple[FileDescriptor, dict[str, type[Message]]]:
        """Builds the imports' classes without importing their modules, which would cost more."""
        if module not in self._built:
            imports, files = self._files[module]
            for imported in imports:
                self._build(imported)
            descriptor, *_ = [self._pool.AddSerializedFile(file) for file in files]
            classes = {
                name: _message_class(message, f"{self._package}.{module}", name)
                for name, message in descriptor.message_types_by_name.items()
            }
            self._built[module] = descriptor, classes
        return self._built[module]


def _message_class(descriptor: Descriptor, module: str, qualified_name: str) -> type[Message]:
    doc = f"The protobuf message {descriptor.full_name}."
    cls = new_class(descriptor, __module__=module, __qualname__=qualified_name, __doc__=doc)
    for nested in descriptor.nested_types:
        inner = _message_class(nested, module, f"{qualified_name}.{nested.name}")
        inner.__reduce__ = _reduce  # type: ignore[method-assign, assignment]
        setattr(cls, nested.name, inner)
    return cls


def _reduce(message: Message) -> tuple[object, ...]:
    # protobuf's own version looks a nested class up in the process-wide pool.
    return type(message), (), message.__getstate__()
