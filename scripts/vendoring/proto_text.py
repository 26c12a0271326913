"""Renders a file descriptor as .proto text."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    ServiceDescriptorProto,
)
from google.protobuf.message import Message
from google.protobuf.text_encoding import CEscape

from codegen.descriptors import type_name
from vendoring.heading import heading

Block = list[str]


class ProtoText:
    """Writes one file. `types` holds the full name of every message and enum in the schema."""

    def __init__(
        self, file: FileDescriptorProto, types: set[str], comments: Mapping[str, str]
    ) -> None:
        self._file = file
        self._types = types
        self._comments = comments

    def render(self, origin: str) -> str:
        file = self._file
        blocks = [
            [f"// {heading(origin)}", "// Comments on definitions survive a new run."],
            [f'syntax = "{file.syntax or "proto2"}";'],
            [f"package {file.package};"] if file.package else [],
            _imports(file),
            _option_statements(file.options),
            *(self._enum(enum, file.package) for enum in file.enum_type),
            *(self._message(message, file.package) for message in file.message_type),
            *(self._service(service, file.package) for service in file.service),
        ]
        return "\n".join(_spaced(blocks)) + "\n"

    def _comment(self, full_name: str) -> Block:
        lines = self._comments.get(full_name.lstrip("."), "").splitlines()
        return [f"// {line}".rstrip() for line in lines]

    def _braced(self, keyword: str, full_name: str, blocks: Iterable[Block]) -> Block:
        body = [f"  {line}".rstrip() for line in _spaced(blocks)]
        name = full_name.rpartition(".")[2]
        return [*self._comment(full_name), f"{keyword} {name} {{", *body, "}"]

    def _enum(self, enum: EnumDescriptorProto, scope: str) -> Block:
        name = f"{scope}.{enum.name}"
        values = []
        for value in enum.value:
            values += self._comment(f"{name}.{value.name}")
            values.append(f"{value.name} = {value.number}{_bracketed(_options(value.options))};")
        reserved = _reserved([(r.start, r.end) for r in enum.reserved_range], enum.reserved_name)
        return self._braced("enum", name, [_option_statements(enum.options), values, reserved])

    def _message(self, message: DescriptorProto, scope: str) -> Block:
        name = f"{scope}.{message.name}"
        ranges = [(r.start, r.end - 1) for r in message.reserved_range]
        blocks = [
            _option_statements(message.options),
            *(self._enum(enum, name) for enum in message.enum_type),
            *self._members(message, name),
            _reserved(ranges, message.reserved_name),
        ]
        return self._braced("message", name, blocks)

    def _service(self, service: ServiceDescriptorProto, scope: str) -> Block:
        name = f"{scope}.{service.name}"
        methods = []
        for method in service.method:
            request, response = (
                self._type(FieldDescriptorProto(type_name=one), name)
                for one in (method.input_type, method.output_type)
            )
            # Braces compile to options that are present, and empty.
            end = " {}" if method.HasField("options") else ";"
            methods += self._comment(f"{name}.{method.name}")
            methods.append(f"rpc {method.name}({request}) returns ({response}){end}")
        return self._braced("service", name, [methods])

    def _members(self, message: DescriptorProto, scope: str) -> Iterator[Block]:
        """Nested messages and fields, in an order that compiles back to the same `nested_type`.

        A map field adds its entry message to that list, so the nested messages that follow the
        entry there have to be written after the field.
        """
        nested = list(message.nested_type)

        def messages_before_next_map() -> Iterator[Block]:
            while nested and not nested[0].options.map_entry:
                yield self._message(nested.pop(0), scope)

        yield from messages_before_next_map()
        for oneof, fields in groupby(message.field, _oneof_index):
            if oneof is not None:
                cases = []
                for field in fields:
                    cases += self._field(field, self._type(field, scope), scope)
                yield self._braced("oneof", f"{scope}.{message.oneof_decl[oneof].name}", [cases])
                continue
            lines = []
            for field in fields:
                is_map = bool(nested) and field.type_name.endswith(f"{scope}.{nested[0].name}")
                if is_map:
                    key, value = (self._type(part, scope) for part in nested.pop(0).field)
                    lines += self._field(field, f"map<{key}, {value}>", scope)
                    if following := _spaced(messages_before_next_map()):
                        yield from (lines, following)
                        lines = []
                else:
                    lines += self._field(
                        field, self._label(field) + self._type(field, scope), scope
                    )
            yield lines

    def _field(self, field: FieldDescriptorProto, type_text: str, scope: str) -> Block:
        options = _options(field.options)
        if field.HasField("default_value"):
            options.insert(0, f"default = {_default(field)}")
        if field.HasField("json_name"):
            options.append(f'json_name = "{field.json_name}"')
        declaration = f"{type_text} {field.name} = {field.number}{_bracketed(options)};"
        return [*self._comment(f"{scope}.{field.name}"), declaration]

    def _label(self, field: FieldDescriptorProto) -> str:
        implied = self._file.syntax == "proto3" and not field.proto3_optional
        if field.label == field.LABEL_OPTIONAL and implied:
            return ""
        return field.Label.Name(field.label).removeprefix("LABEL_").lower() + " "

    def _type(self, field: FieldDescriptorProto, scope: str) -> str:
        """The shortest name that means the field's type inside `scope`."""
        if not field.type_name:
            return field.Type.Name(field.type).removeprefix("TYPE_").lower()
        type_parts = type_name(field).split(".")
        scope_parts = scope.lstrip(".").split(".")
        for omitted in reversed(range(len(type_parts))):
            prefix, short_name = type_parts[:omitted], type_parts[omitted:]
            if scope_parts[:omitted] != prefix:
                continue
            # protoc looks a name's first part up from the innermost scope outwards.
            inner_scopes = [scope_parts[:n] for n in range(omitted + 1, len(scope_parts) + 1)]
            shadows = {".".join([*inner, short_name[0]]) for inner in inner_scopes}
            if shadows.isdisjoint(self._types):
                return ".".join(short_name)
        return field.type_name


def _imports(file: FileDescriptorProto) -> Block:
    lines = []
    for index, name in enumerate(file.dependency):
        keyword = "import public" if index in file.public_dependency else "import"
        lines.append(f'{keyword} "{name}";')
    return lines


def _oneof_index(field: FieldDescriptorProto) -> int | None:
    """`None` outside a oneof, and in the one that protoc makes up for an `optional` field."""
    declared = field.HasField("oneof_index") and not field.proto3_optional
    return field.oneof_index if declared else None


def _default(field: FieldDescriptorProto) -> str:
    if field.type == field.TYPE_STRING:
        return f'"{CEscape(field.default_value.encode(), as_utf8=False)}"'
    if field.type == field.TYPE_BYTES:
        return f'"{field.default_value}"'  # Stored escaped already.
    return field.default_value


def _options(options: Message) -> list[str]:
    return [
        line.replace(": ", " = ", 1) for line in text_format.MessageToString(options).splitlines()
    ]


def _option_statements(options: Message) -> Block:
    return [f"option {option};" for option in _options(options)]


def _bracketed(options: list[str]) -> str:
    return f" [{', '.join(options)}]" if options else ""


def _reserved(ranges: list[tuple[int, int]], names: Iterable[str]) -> Block:
    """Each range is its first and its last number."""
    numbers = [str(first) if first == last else f"{first} to {last}" for first, last in ranges]
    lines = [f"reserved {', '.join(numbers)};"] if numbers else []
    return lines + [f'reserved "{name}";' for name in names]


def _spaced(blocks: Iterable[Block]) -> Block:
    """The blocks that are not empty, with a blank line between them."""
    lines: Block = []
    for block in blocks:
        if lines and block:
            lines.append("")
        lines += block
    return lines
