"""Reads file descriptors out of a wheel, without running any of it."""

import ast
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from codegen.descriptors import normalized
from codegen.project import SERVING_FOLDER, WELL_KNOWN_FOLDER, SchemaError

_LIBRARY = "tensorflow/libtensorflow_framework.so.2"
_SYNTAX_FIELD = re.compile(rb"\x62\x06proto[23]")
_LONGEST_DESCRIPTOR = 1 << 17


def from_python_modules(wheel: Path, roots: list[str]) -> list[FileDescriptorProto]:
    """The roots and their imports, from the wheel's `_pb2` modules."""
    with ZipFile(wheel) as archive:

        def candidates(name: str) -> Iterator[FileDescriptorProto]:
            # The modules of these files are in the protobuf package, not in the wheel.
            if name.startswith(WELL_KNOWN_FOLDER):
                return _in_library(archive.read(_LIBRARY), name)
            return _in_modules(archive, name)

        return _with_imports(wheel, roots, candidates)


def from_serving_modules(wheel: Path, roots: list[str]) -> list[FileDescriptorProto]:
    """The roots, and those of their imports that are Serving's own: its wheel has no others."""
    with ZipFile(wheel) as archive:
        return _with_imports(wheel, roots, partial(_in_modules, archive), SERVING_FOLDER)


def from_shared_library(wheel: Path, roots: list[str]) -> list[FileDescriptorProto]:
    """The roots and their imports, from the C++ library: some files have no `_pb2` module."""
    with ZipFile(wheel) as archive:
        library = archive.read(_LIBRARY)
    return _with_imports(wheel, roots, partial(_in_library, library))


def _in_modules(archive: ZipFile, name: str) -> Iterator[FileDescriptorProto]:
    """The files of the modules with that file's stem.

    Their folders differ: `xla/a.proto` is in `tensorflow/compiler/xla/a_pb2.py`.
    """
    module = f"{PurePosixPath(name).stem}_pb2.py"
    for member in archive.namelist():
        if member.rpartition("/")[2] == module:
            source = archive.read(member)
            for data in [*bytes_arguments(source, "AddSerializedFile"), *_serialized_pb(source)]:
                yield FileDescriptorProto.FromString(data)


def _serialized_pb(source: bytes) -> Iterator[bytes]:
    """An older protoc writes `serialized_pb=b"..."`, and the oldest `serialized_pb=_b("...")`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.keyword) and node.arg == "serialized_pb":
            literal = node.value.args[0] if isinstance(node.value, ast.Call) else node.value
            data = ast.literal_eval(literal)
            yield data.encode("latin-1") if isinstance(data, str) else data


def _in_library(library: bytes, name: str) -> Iterator[FileDescriptorProto]:
    """A serialized descriptor starts with its `name` field and ends with its `syntax` field."""
    name_field = FileDescriptorProto(name=name).SerializeToString()
    for start in re.finditer(re.escape(name_field), library):
        window = library[start.start() : start.start() + _LONGEST_DESCRIPTOR]
        if end := _SYNTAX_FIELD.search(window):
            data = window[: end.end()]
            try:
                file = FileDescriptorProto.FromString(data)
            except DecodeError:
                continue
            if file.package and file.SerializeToString() == data:
                yield file


def bytes_arguments(source: bytes, function: str) -> Iterator[bytes]:
    """The bytes literals that Python source passes to a function of that name."""
    for call in ast.walk(ast.parse(source)):
        if isinstance(call, ast.Call) and ast.unparse(call.func).endswith(function):
            for argument in call.args:
                if isinstance(argument, ast.Constant) and isinstance(argument.value, bytes):
                    yield argument.value


def _with_imports(
    wheel: Path,
    roots: list[str],
    candidates: Callable[[str], Iterator[FileDescriptorProto]],
    folder: str = "",
) -> list[FileDescriptorProto]:
    files: dict[str, FileDescriptorProto] = {}
    pending = list(roots)
    while pending:
        name = pending.pop(0)
        if name not in files:
            files[name] = normalized(_file_named(wheel, name, list(candidates(name))))
            pending += [one for one in files[name].dependency if one.startswith(folder)]
    return list(files.values())


def _file_named(
    wheel: Path, name: str, candidates: list[FileDescriptorProto]
) -> FileDescriptorProto:
    copies = [file for file in candidates if file.name == name]
    if not copies:
        problem = f"{wheel.name} has no {name}"
        if candidates:
            problem += f"; did you mean {' or '.join(file.name for file in candidates)}?"
        raise SchemaError(problem)
    if any(copy != copies[0] for copy in copies):
        raise SchemaError(f"{wheel.name} holds differing versions of {name}")
    return copies[0]
