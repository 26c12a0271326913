"""Builds the model from descriptors."""

import runpy
from collections.abc import Iterator

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

from codegen.descriptors import comments, definitions
from codegen.model import (
    FieldLens,
    Focus,
    MessageModel,
    Method,
    Module,
    Package,
    Service,
    Shape,
    Type,
)
from codegen.project import ROOT, Kept, SchemaError, module_stem

# The package's own rules, read by path: it cannot be imported until it has been generated.
_NAMING = runpy.run_path(str(ROOT / "src/tfconfig_msgs/_lenses/names.py"))
MAYBE, VEC, lens_name = _NAMING["MAYBE"], _NAMING["VEC"], _NAMING["lens_name"]

# Haskell has `key` and `value` for map entries. They reach into no map, so no module gains them.
_MODULES_WITH_ENTRY_LENSES = ("config", "step_stats")
_BUILTINS = {
    FieldDescriptorProto.TYPE_BOOL: "bool",
    FieldDescriptorProto.TYPE_BYTES: "bytes",
    FieldDescriptorProto.TYPE_DOUBLE: "float",
    FieldDescriptorProto.TYPE_FLOAT: "float",
    FieldDescriptorProto.TYPE_STRING: "str",
}


def build_package(name: str, files: list[FileDescriptorProto], kept: Kept) -> Package:
    """The model of `files`, which are given each after its imports."""
    schema = _Schema(files, kept)
    defining = _defining_files(files)
    left = [stem for moved in schema.moved.values() for stem in moved if stem not in defining]
    stems = dict.fromkeys([*defining, *left])
    return Package(name, tuple(schema.module(stem, defining.get(stem)) for stem in stems))


def _defining_files(files: list[FileDescriptorProto]) -> dict[str, FileDescriptorProto]:
    by_stem: dict[str, FileDescriptorProto] = {}
    for file in files:
        first = by_stem.setdefault(module_stem(file.name), file)
        if first is not file and not _only_reexports(file, first):
            raise SchemaError(f"{first.name} and {file.name} would get the same module name")
    return by_stem


def _only_reexports(file: FileDescriptorProto, original: FileDescriptorProto) -> bool:
    is_empty = not (file.message_type or file.enum_type or file.service or file.extension)
    return is_empty and list(file.dependency) == [original.name] and bool(file.public_dependency)


class _Schema:
    def __init__(self, files: list[FileDescriptorProto], kept: Kept) -> None:
        self._files = {file.name: file for file in files}
        self._comments = {name: text for file in files for name, text in comments(file).items()}
        self._types: dict[str, Type] = {}
        self._nodes: dict[str, DescriptorProto | EnumDescriptorProto] = {}
        self._proto2_types: set[str] = set()
        for file in files:
            if file.syntax == "editions":
                raise SchemaError(f"{file.name} uses editions, which protobuf 4.25 cannot load")
            for full_name, node, *_ in definitions(file):
                if isinstance(node, DescriptorProto | EnumDescriptorProto):
                    name = full_name.removeprefix(f"{file.package}.")
                    is_message = isinstance(node, DescriptorProto)
                    self._types[full_name] = Type(name, module_stem(file.name), is_message)
                    self._nodes[full_name] = node
                    if file.syntax != "proto3":
                        self._proto2_types.add(full_name)
        self.moved = {name: stems for name, stems in kept.moved.items() if name in self._types}

    def module(self, stem: str, file: FileDescriptorProto | None) -> Module:
        own = [name for name, found in self._types.items() if found.module == stem]
        moved = [name for name, stems in self.moved.items() if stem in stems]
        guests = [n for n in self._types if any(f"{n}.".startswith(f"{m}.") for m in moved)]
        public = [module_stem(file.dependency[i]) for i in file.public_dependency] if file else []
        exported = [n for n, t in self._types.items() if t.module in public and "." not in t.name]
        same_name = (other for other in self._files.values() if module_stem(other.name) == stem)
        return Module(
            stem=stem,
            file=file,
            reexports=tuple(other for other in same_name if other is not file),
            imports=tuple(dict.fromkeys(map(module_stem, file.dependency if file else ()))),
            borrowed=tuple(
                t for name in dict.fromkeys(moved + exported) for t in self._names(name)
            ),
            messages=tuple(self._messages(own, with_entries=False)),
            lens_owners=tuple(self._messages(own + guests, stem in _MODULES_WITH_ENTRY_LENSES)),
            services=tuple(self._services(file)) if file else (),
        )

    def _services(self, file: FileDescriptorProto) -> Iterator[Service]:
        for service in file.service:
            name, methods = f"{file.package}.{service.name}".lstrip("."), []
            for method in service.method:
                if method.client_streaming or method.server_streaming:
                    raise SchemaError(f"{name}.{method.name} streams, which is not supported")
                request, response = (
                    self._types[method.input_type[1:]],
                    self._types[method.output_type[1:]],
                )
                comment = self._comments.get(f"{name}.{method.name}", "")
                methods.append(Method(method.name, request, response, comment))
            yield Service(name, tuple(methods))

    def _names(self, full_name: str) -> list[Type]:
        """A top-level type's module attributes: itself, and an enum's values."""
        found, node = self._types[full_name], self._nodes[full_name]
        values = node.value if isinstance(node, EnumDescriptorProto) else ()
        return [found, *(Type(value.name, found.module) for value in values)]

    def _messages(self, full_names: list[str], with_entries: bool) -> Iterator[MessageModel]:
        for full_name in full_names:
            node = self._nodes[full_name]
            if isinstance(node, DescriptorProto) and (with_entries or not node.options.map_entry):
                lenses = [lens for field in node.field for lens in self._lenses(full_name, field)]
                names = [lens.name for lens in lenses]
                if twice := [name for name in names if names.count(name) > 1]:
                    raise SchemaError(f"two fields of {full_name} would be the lens {twice[0]}")
                yield MessageModel(self._types[full_name], tuple(lenses))

    def _lenses(self, owner: str, field: FieldDescriptorProto) -> Iterator[FieldLens]:
        name = lens_name(field.name)
        if not name.isidentifier() or name.startswith("__"):
            raise SchemaError(
                f"{owner}.{field.name} would be the lens {name}, which Python refuses"
            )
        comment = self._comments.get(f"{owner}.{field.name}", "")
        element = self._element(field)
        entry = self._nodes.get(field.type_name[1:])
        if isinstance(entry, DescriptorProto) and entry.options.map_entry:
            key, value = map(self._element, entry.field)
            yield FieldLens(name, Focus(Shape.DICT, value, key), comment)
        elif field.label == field.LABEL_REPEATED:
            yield FieldLens(name, Focus(Shape.LIST, element), comment)
            yield FieldLens(VEC + name, Focus(Shape.TUPLE, element), comment)
        else:
            yield FieldLens(name, Focus(Shape.PLAIN, element), comment)
            if self._can_be_absent(owner, field):
                yield FieldLens(MAYBE + name, Focus(Shape.MAYBE, element), comment)

    def _can_be_absent(self, owner: str, field: FieldDescriptorProto) -> bool:
        if field.label == field.LABEL_REQUIRED or self._is_entry(owner):
            return False
        explicit = owner in self._proto2_types
        return explicit or field.HasField("oneof_index") or self._element(field).is_message

    def _is_entry(self, full_name: str) -> bool:
        node = self._nodes[full_name]
        return isinstance(node, DescriptorProto) and node.options.map_entry

    def _element(self, field: FieldDescriptorProto) -> Type:
        if not field.type_name:
            return Type(_BUILTINS.get(field.type, "int"))
        found = self._types[field.type_name[1:]]
        return found if found.is_message else Type(f"{found.name}.ValueType", found.module)
