"""Compiles .proto files to descriptors, and finds the definitions and comments in them."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    EnumValueDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
    MethodDescriptorProto,
    OneofDescriptorProto,
    ServiceDescriptorProto,
)
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message_factory import GetMessageClass

from codegen.project import SchemaError

Container = FileDescriptorProto | DescriptorProto | EnumDescriptorProto | ServiceDescriptorProto
Node = (
    DescriptorProto
    | EnumDescriptorProto
    | EnumValueDescriptorProto
    | FieldDescriptorProto
    | MethodDescriptorProto
    | OneofDescriptorProto
    | ServiceDescriptorProto
)
_MEMBER_LISTS = (
    "message_type",
    "nested_type",
    "enum_type",
    "oneof_decl",
    "field",
    "value",
    "service",
    "method",
)


class Definition(NamedTuple):
    """Something named in a file. An enum's values are named under the enum."""

    full_name: str
    node: Node
    parent: Container
    member_list: str  # The parent's field that lists the node, such as `nested_type`.
    source_path: tuple[int, ...]  # Its key in the file's `source_code_info`.


def compile_protos(directory: Path) -> list[FileDescriptorProto]:
    """Every file in `directory` and all that they import, each after its imports."""
    names = sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*.proto"))
    if not names:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "set.pb")
        options = ["-I.", "--include_imports", "--include_source_info", f"-o{output}"]
        protoc = subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *options, *names],
            cwd=directory,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        if protoc.returncode:
            raise SchemaError(protoc.stderr.strip())
        return list(FileDescriptorSet.FromString(output.read_bytes()).file)


def definitions(file: FileDescriptorProto) -> Iterator[Definition]:
    """Everything that the file defines, each before its members."""

    def inside(parent: Container, prefix: str, path: tuple[int, ...]) -> Iterator[Definition]:
        for member_list in _MEMBER_LISTS:
            if list_field := parent.DESCRIPTOR.fields_by_name.get(member_list):
                for index, node in enumerate(getattr(parent, member_list)):
                    here = (*path, list_field.number, index)
                    yield Definition(prefix + node.name, node, parent, member_list, here)
                    if isinstance(node, Container):
                        yield from inside(node, f"{prefix}{node.name}.", here)

    return inside(file, f"{file.package}." if file.package else "", ())


def comments(file: FileDescriptorProto) -> dict[str, str]:
    """The comment above or beside each definition that has one, by full name."""
    by_path = {
        tuple(location.path): (location.leading_comments + location.trailing_comments).strip()
        for location in file.source_code_info.location
    }
    return {
        definition.full_name: "\n".join(line.strip() for line in text.splitlines())
        for definition in definitions(file)
        if (text := by_path.get(definition.source_path))
    }


def normalized(file: FileDescriptorProto) -> FileDescriptorProto:
    """The file as a `_pb2` module embeds it: no source positions, no implied JSON names."""
    copy = FileDescriptorProto()
    copy.CopyFrom(file)
    copy.ClearField("source_code_info")
    for definition in definitions(copy):
        node = definition.node
        if isinstance(node, FieldDescriptorProto) and node.json_name == _json_name(node.name):
            node.ClearField("json_name")
    return copy


def _json_name(field_name: str) -> str:
    """protoc's default: `allow_growth` is `allowGrowth`."""
    first, *rest = field_name.split("_")
    return first + "".join(piece[:1].upper() + piece[1:] for piece in rest)


def type_name(field: FieldDescriptorProto) -> str:
    """The full name of the field's message or enum. Empty for a scalar."""
    return field.type_name.removeprefix(".")


def with_imports(
    roots: list[str], files: dict[str, FileDescriptorProto]
) -> list[FileDescriptorProto]:
    """The roots and all that they import, each after its imports."""
    found: dict[str, FileDescriptorProto] = {}

    def visit(name: str) -> None:
        if name not in found:
            for dependency in files[name].dependency:
                visit(dependency)
            found[name] = files[name]

    for root in roots:
        visit(root)
    return list(found.values())


def message_class(files: list[FileDescriptorProto], full_name: str) -> Any:
    """A class made from the schema itself, as the generated package may not exist yet."""
    pool = DescriptorPool()
    for file in files:
        pool.Add(file)
    return GetMessageClass(pool.FindMessageTypeByName(full_name))
