"""Builds the model from descriptors."""

import runpy
from collections.abc import Iterator

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

from codegen.descriptors import comments, definitions, type_name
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

# These offer Haskell's lenses `key` and `value` on map entries. Maps are read with `at` and
# `each`, so no other module needs them.
_MODULES_WITH_ENTRY_LENSES = ("config", "step_stats")
# The model server does not register it, so a stub could call nothing.
_UNSERVED = "tensorflow.serving.SessionService"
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
    former_stems = [stem for stems in schema.moved.values() for stem in stems]
    stems = dict.fromkeys([*defining, *former_stems])
    return Package(name, tuple(schema.module(stem, defining.get(stem)) for stem in stems))


def _defining_files(files: list[FileDescriptorProto]) -> dict[str, FileDescriptorProto]:
    by_stem: dict[str, FileDescriptorProto] = {}
    for file in files:
        first = by_stem.setdefault(module_stem(file.name), file)
        if first is not file and not _only_forwards(file, first):
            raise SchemaError(f"{first.name} and {file.name} would get the same module name")
    return by_stem


def _only_forwards(file: FileDescriptorProto, original: FileDescriptorProto) -> bool:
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
            for definition in definitions(file):
                full_name, node = definition.full_name, definition.node
                if isinstance(node, DescriptorProto | EnumDescriptorProto):
                    name = full_name.removeprefix(f"{file.package}.")
                    is_message = isinstance(node, DescriptorProto)
                    self._types[full_name] = Type(name, module_stem(file.name), is_message)
                    self._nodes[full_name] = node
                    if file.syntax != "proto3":
                        self._proto2_types.add(full_name)
        self.moved = {name: stems for name, stems in kept.moved.items() if name in self._types}

    def module(self, stem: str, file: FileDescriptorProto | None) -> Module:
        defined = [name for name, found in self._types.items() if found.module == stem]
        moved_away = [name for name, stems in self.moved.items() if stem in stems]
        owners = defined + self._with_nested(moved_away)
        imports, publicly_imported, services = [], [], []
        if file is not None:
            imports = [module_stem(name) for name in file.dependency]
            publicly_imported = self._top_level([imports[i] for i in file.public_dependency])
            services = [one for one in self._services(file) if one.full_name != _UNSERVED]
        reexported = dict.fromkeys(moved_away + publicly_imported)
        same_stem = [other for other in self._files.values() if module_stem(other.name) == stem]
        return Module(
            stem=stem,
            file=file,
            forwarding_files=tuple(other for other in same_stem if other is not file),
            imports=tuple(dict.fromkeys(imports)),
            reexports=tuple(found for name in reexported for found in self._attributes(name)),
            messages=tuple(self._messages(defined, with_entries=False)),
            lens_owners=tuple(
                self._messages(owners, with_entries=stem in _MODULES_WITH_ENTRY_LENSES)
            ),
            services=tuple(services),
        )

    def _with_nested(self, full_names: list[str]) -> list[str]:
        prefixes = tuple(f"{name}." for name in full_names)
        return [name for name in self._types if name in full_names or name.startswith(prefixes)]

    def _top_level(self, stems: list[str]) -> list[str]:
        """The full names of the types that these modules define outside any message."""
        return [
            full_name
            for full_name, found in self._types.items()
            if found.module in stems and "." not in found.name
        ]

    def _services(self, file: FileDescriptorProto) -> Iterator[Service]:
        for service in file.service:
            name = f"{file.package}.{service.name}".lstrip(".")
            methods = []
            for method in service.method:
                if method.client_streaming or method.server_streaming:
                    raise SchemaError(f"{name}.{method.name} streams, which is not supported")
                request = self._types[method.input_type.removeprefix(".")]
                response = self._types[method.output_type.removeprefix(".")]
                comment = self._comments.get(f"{name}.{method.name}", "")
                methods.append(Method(method.name, request, response, comment))
            yield Service(name, tuple(methods))

    def _attributes(self, full_name: str) -> list[Type]:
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
                if duplicates := [name for name in names if names.count(name) > 1]:
                    raise SchemaError(
                        f"two fields of {full_name} would be the lens {duplicates[0]}"
                    )
                yield MessageModel(self._types[full_name], tuple(lenses))

    def _lenses(self, owner: str, field: FieldDescriptorProto) -> Iterator[FieldLens]:
        name = lens_name(field.name)
        if not name.isidentifier() or name.startswith("__"):
            raise SchemaError(
                f"{owner}.{field.name} would be the lens {name}, which Python refuses"
            )
        full_name = f"{owner}.{field.name}"
        comment = self._comments.get(full_name, "")
        element = self._element(field)
        entry = self._nodes.get(type_name(field))
        if isinstance(entry, DescriptorProto) and entry.options.map_entry:
            key, value = map(self._element, entry.field)
            yield FieldLens(name, Focus(Shape.DICT, value, key), full_name, comment)
        elif field.label == field.LABEL_REPEATED:
            yield FieldLens(name, Focus(Shape.LIST, element), full_name, comment)
            yield FieldLens(VEC + name, Focus(Shape.TUPLE, element), full_name, comment)
        else:
            yield FieldLens(name, Focus(Shape.PLAIN, element), full_name, comment)
            if self._can_be_absent(owner, field):
                yield FieldLens(MAYBE + name, Focus(Shape.MAYBE, element), full_name, comment)

    def _can_be_absent(self, owner: str, field: FieldDescriptorProto) -> bool:
        if field.label == field.LABEL_REQUIRED or self._is_map_entry(owner):
            return False
        is_proto2 = owner in self._proto2_types
        return is_proto2 or field.HasField("oneof_index") or self._element(field).is_message

    def _is_map_entry(self, full_name: str) -> bool:
        node = self._nodes[full_name]
        return isinstance(node, DescriptorProto) and node.options.map_entry

    def _element(self, field: FieldDescriptorProto) -> Type:
        if not field.type_name:
            return Type(_BUILTINS.get(field.type, "int"))
        found = self._types[type_name(field)]
        return found if found.is_message else Type(f"{found.name}.ValueType", found.module)
