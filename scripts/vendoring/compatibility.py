"""Compares a new schema with the one in protos/, so that no released name gets lost."""

from collections.abc import Iterable
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    EnumValueDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    OneofDescriptorProto,
)

from codegen.descriptors import Container, Definition, definitions, type_name
from codegen.project import Kept, SchemaError, module_stem


class Located(NamedTuple):
    definition: Definition
    file: FileDescriptorProto


def index(files: Iterable[FileDescriptorProto]) -> dict[str, Located]:
    return {found.full_name: Located(found, file) for file in files for found in definitions(file)}


def restore_kept(
    old: list[FileDescriptorProto], new: list[FileDescriptorProto], kept: Kept
) -> None:
    """Puts back into `new` the definitions that kept.toml lists as removed."""
    before = index(old)
    nodes = [before[name].definition.node for name in kept.removed if name in before]
    # A kept field needs its type too. For a map, that is its entry message.
    types = [type_name(node) for node in nodes if isinstance(node, FieldDescriptorProto)]
    wanted = {*kept.removed, *types}
    for name, (definition, old_file) in before.items():
        if name not in wanted:
            continue
        after = index(new)  # Anew each time, as a restored message brings its members along.
        if name in after:
            continue
        if isinstance(definition.parent, FileDescriptorProto):
            _insert(definition, _file_of_same_module(old_file, new))
        elif _parent_name(name) in after:
            parent = after[_parent_name(name)].definition.node
            if isinstance(parent, DescriptorProto | EnumDescriptorProto):
                _insert(definition, parent)
    _add_missing_imports(new)


def require_no_loss(
    old: list[FileDescriptorProto], new: list[FileDescriptorProto], kept: Kept
) -> None:
    """Stops on each name that `new` has dropped, moved or redefined."""
    before, after = index(old), index(new)
    problems = []
    for name, (definition, file) in before.items():
        top_level = isinstance(definition.parent, FileDescriptorProto)
        stem = module_stem(file.name)
        if name not in after:
            # Of a message that is gone, the members are not listed as well.
            outermost = top_level or _parent_name(name) in after
            if outermost and not _is_synthetic(definition):
                problems.append(f'{name} is gone: add "{name}" to `removed`')
        elif top_level and module_stem(after[name].file.name) != stem:
            if stem not in kept.moved.get(name, []):
                where = after[name].file.name
                problems.append(f'{name} moved to {where}: add "{name}" = ["{stem}"] to [moved]')
        elif _signature(definition) != _signature(after[name].definition):
            problems.append(f"{name} has another number or type, which cannot be kept")
    if problems:
        heading = "These names would be lost. Keep them in protos/kept.toml:"
        raise SchemaError("\n  ".join([heading, *problems]))


def added(old: list[FileDescriptorProto], new: list[FileDescriptorProto]) -> list[str]:
    """The full names that `new` has gained."""
    before = index(old)
    return [
        name
        for name, (definition, _) in index(new).items()
        if name not in before and not _is_synthetic(definition)
    ]


def _parent_name(full_name: str) -> str:
    return full_name.rpartition(".")[0]


def _is_synthetic(definition: Definition) -> bool:
    """True for a map's entry type and its fields, and for the oneof around an `optional`."""
    node, parent = definition.node, definition.parent
    if isinstance(node, OneofDescriptorProto):
        return node.name.startswith("_")
    return any(isinstance(n, DescriptorProto) and n.options.map_entry for n in (node, parent))


def _signature(definition: Definition) -> tuple[object, ...]:
    """What stored bytes and typed programs depend on."""
    node = definition.node
    if isinstance(node, FieldDescriptorProto):
        return node.number, node.type, node.type_name, node.label
    if isinstance(node, EnumValueDescriptorProto):
        return (node.number,)
    return (type(node),)


def _file_of_same_module(
    old: FileDescriptorProto, files: list[FileDescriptorProto]
) -> FileDescriptorProto:
    """The file that generates the module of `old`. If there is none, an empty one is added."""
    for file in files:
        if module_stem(file.name) == module_stem(old.name) and file.package == old.package:
            return file
    empty = FileDescriptorProto(name=old.name, package=old.package, syntax=old.syntax)
    files.append(empty)
    return empty


def _insert(definition: Definition, parent: Container) -> None:
    node, old_parent = definition.node, definition.parent
    siblings = getattr(parent, definition.member_list)
    if isinstance(node, FieldDescriptorProto | EnumValueDescriptorProto):
        for sibling in siblings:
            if sibling.number == node.number:
                if _signature(definition._replace(node=sibling)) != _signature(definition):
                    raise SchemaError(
                        f"{definition.full_name} cannot be kept: {sibling.name} has its number"
                    )
                sibling.name = node.name  # Only renamed upstream: the bytes mean the same.
                return
        if isinstance(parent, DescriptorProto | EnumDescriptorProto):
            _unreserve(parent, node.name, node.number)
    siblings.append(node)
    if (
        isinstance(node, FieldDescriptorProto)
        and node.HasField("oneof_index")
        and isinstance(parent, DescriptorProto)
        and isinstance(old_parent, DescriptorProto)
    ):
        _rejoin_oneof(parent, old_parent.oneof_decl[node.oneof_index])


def _unreserve(parent: DescriptorProto | EnumDescriptorProto, name: str, number: int) -> None:
    """Upstream reserves what it removes; a kept definition needs its name and number back."""
    if name in parent.reserved_name:
        parent.reserved_name.remove(name)
    # A message's ranges exclude their end, and an enum's include it.
    end_offset = 1 if isinstance(parent, DescriptorProto) else 0
    ranges = [(reserved.start, reserved.end - end_offset) for reserved in parent.reserved_range]
    del parent.reserved_range[:]
    for first, last in ranges:
        if first < number:
            parent.reserved_range.add(start=first, end=min(last, number - 1) + end_offset)
        if number < last:
            parent.reserved_range.add(start=max(first, number + 1), end=last + end_offset)


def _rejoin_oneof(message: DescriptorProto, oneof: OneofDescriptorProto) -> None:
    """Moves the message's last field next to the other cases of its oneof."""
    if oneof not in message.oneof_decl:
        message.oneof_decl.append(oneof)
    field = message.field.pop()
    field.oneof_index = list(message.oneof_decl).index(oneof)
    cases = [
        position
        for position, other in enumerate(message.field)
        if other.HasField("oneof_index") and other.oneof_index == field.oneof_index
    ]
    if cases:
        message.field.insert(max(cases) + 1, field)
    else:
        message.field.append(field)


def _add_missing_imports(files: list[FileDescriptorProto]) -> None:
    """A kept field may use a type whose file upstream no longer imports."""
    located = index(files)
    by_name = {file.name: file for file in files}
    for definition, file in located.values():
        node = definition.node
        if isinstance(node, FieldDescriptorProto) and (used := located.get(type_name(node))):
            visible = [file.name, *file.dependency]
            for name in file.dependency:
                imported = by_name[name]
                visible += [imported.dependency[i] for i in imported.public_dependency]
            if used.file.name not in visible:
                file.dependency.append(used.file.name)
