"""Reads file descriptors out of a wheel, without running any of it."""

import ast
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import ZipFile

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from codegen.descriptors import normalized
from codegen.project import SchemaError

_LIBRARY = "tensorflow/libtensorflow_framework.so.2"
_SYNTAX_FIELD = re.compile(rb"\x62\x06proto[23]")
_LONGEST_DESCRIPTOR = 1 << 17


def from_python_modules(wheel: Path, roots: list[str]) -> list[FileDescriptorProto]:
    """The roots and their imports, from the wheel's `_pb2` modules."""
    with ZipFile(wheel) as archive:

        def candidates(name: str) -> Iterator[FileDescriptorProto]:
            # A module's path need not be its file's: xla/ lies under tensorflow/compiler/.
            ending = "/" + name.removesuffix(".proto") + "_pb2.py"
            for member in archive.namelist():
                if f"/{member}".endswith(ending):
                    for data in bytes_arguments(archive.read(member), "AddSerializedFile"):
                        yield FileDescriptorProto.FromString(data)

        return _with_imports(roots, candidates)


def from_shared_library(wheel: Path, roots: list[str]) -> list[FileDescriptorProto]:
    """The roots and their imports, from the C++ library: some files have no `_pb2` module."""
    with ZipFile(wheel) as archive:
        library = archive.read(_LIBRARY)

    def candidates(name: str) -> Iterator[FileDescriptorProto]:
        # A descriptor starts with its name and ends with its syntax.
        for start in re.finditer(re.escape(b"\n%c%b" % (len(name), name.encode())), library):
            window = library[start.start() : start.start() + _LONGEST_DESCRIPTOR]
            if end := _SYNTAX_FIELD.search(window):
                data = window[: end.end()]
                try:
                    file = FileDescriptorProto.FromString(data)
                except DecodeError:
                    continue
                if file.package and file.SerializeToString() == data:
                    yield file

    return _with_imports(roots, candidates)


def bytes_arguments(source: bytes, function: str) -> Iterator[bytes]:
    """The bytes literals that Python source passes to a function of that name."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(function):
            for argument in call.args:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, bytes):
                    yield argument.value


def _with_imports(
    roots: list[str], candidates: Callable[[str], Iterator[FileDescriptorProto]]
) -> list[FileDescriptorProto]:
    files: dict[str, FileDescriptorProto] = {}
    wanted = list(roots)
    for name in wanted:
        if name not in files:
            copies = {file.SerializeToString() for file in candidates(name) if file.name == name}
            if len(copies) != 1:
                raise SchemaError(f"the wheel holds {len(copies)} versions of {name}, not one")
            files[name] = normalized(FileDescriptorProto.FromString(copies.pop()))
            wanted += files[name].dependency
    return list(files.values())
