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

from codegen.descriptors import Container, Definition, definitions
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
    # A field's type comes along, which for a map is the entry that it implies.
    types = [node.type_name[1:] for node in nodes if isinstance(node, FieldDescriptorProto)]
    wanted = {*kept.removed, *types}
    for name, (definition, old_file) in before.items():
        if name not in wanted or name in (after := index(new)):
            continue
        if isinstance(definition.parent, FileDescriptorProto):
            _insert(definition, _same_module(old_file, new))
        elif outer := after.get(name.rpartition(".")[0]):
            assert isinstance(outer.definition.node, DescriptorProto | EnumDescriptorProto)
            _insert(definition, outer.definition.node)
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
            outermost = top_level or name.rpartition(".")[0] in after
            if outermost and not _is_implied(definition):
                problems.append(f'{name} is gone: add "{name}" to `removed`')
        elif top_level and module_stem(after[name].file.name) != stem:
            if stem not in kept.moved.get(name, []):
                where = after[name].file.name
                problems.append(f'{name} moved to {where}: add "{name}" = ["{stem}"] to [moved]')
        elif _meaning(definition) != _meaning(after[name].definition):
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
        if name not in before and not _is_implied(definition)
    ]


def _is_implied(definition: Definition) -> bool:
    """True for a map's entry type and its fields, and for the oneof around an `optional`."""
    node, parent = definition.node, definition.parent
    if isinstance(node, OneofDescriptorProto):
        return node.name.startswith("_")
    return any(isinstance(n, DescriptorProto) and n.options.map_entry for n in (node, parent))


def _meaning(definition: Definition) -> tuple[object, ...]:
    """What stored bytes and typed programs depend on."""
    node = definition.node
    if isinstance(node, FieldDescriptorProto):
        return node.number, node.type, node.type_name, node.label
    return (node.number,) if isinstance(node, EnumValueDescriptorProto) else (type(node),)


def _same_module(
    file: FileDescriptorProto, files: list[FileDescriptorProto]
) -> FileDescriptorProto:
    for candidate in files:
        if (module_stem(candidate.name), candidate.package) == (
            module_stem(file.name),
            file.package,
        ):
            return candidate
    files.append(FileDescriptorProto(name=file.name, package=file.package, syntax=file.syntax))
    return files[-1]


def _insert(definition: Definition, parent: Container) -> None:
    node = definition.node
    siblings = getattr(parent, definition.member_list)
    if isinstance(node, FieldDescriptorProto | EnumValueDescriptorProto):
        assert isinstance(parent, DescriptorProto | EnumDescriptorProto)
        for sibling in siblings:
            if sibling.number == node.number:
                if _meaning(definition._replace(node=sibling)) != _meaning(definition):
                    raise SchemaError(
                        f"{definition.full_name} cannot be kept: {sibling.name} has its number"
                    )
                sibling.name = node.name  # Only renamed upstream: the bytes mean the same.
                return
        _release(parent, node.name, node.number)
    siblings.append(node)
    if isinstance(node, FieldDescriptorProto) and node.HasField("oneof_index"):
        assert isinstance(parent, DescriptorProto)
        assert isinstance(definition.parent, DescriptorProto)
        _rejoin_oneof(parent, definition.parent.oneof_decl[node.oneof_index])


def _release(parent: DescriptorProto | EnumDescriptorProto, name: str, number: int) -> None:
    """Upstream reserves what it removes; a kept definition needs its name and number back."""
    if name in parent.reserved_name:
        parent.reserved_name.remove(name)
    past_end = int(isinstance(parent, DescriptorProto))  # An enum's ranges include their end.
    ranges = [(reserved.start, reserved.end - past_end) for reserved in parent.reserved_range]
    del parent.reserved_range[:]
    for first, last in ranges:
        for start, end in (first, min(last, number - 1)), (max(first, number + 1), last):
            if start <= end:
                parent.reserved_range.add(start=start, end=end + past_end)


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
    message.field.insert(cases[-1] + 1 if cases else len(message.field), field)


def _add_missing_imports(files: list[FileDescriptorProto]) -> None:
    """A kept field may use a type whose file upstream no longer imports."""
    located = index(files)
    by_name = {file.name: file for file in files}
    for definition, file in located.values():
        node = definition.node
        if isinstance(node, FieldDescriptorProto) and (used := located.get(node.type_name[1:])):
            visible = [file.name, *file.dependency]
            for imported in map(by_name.__getitem__, file.dependency):
                visible += [imported.dependency[i] for i in imported.public_dependency]
            if used.file.name not in visible:
                file.dependency.append(used.file.name)
