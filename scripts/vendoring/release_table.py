"""Makes and extends protos/releases.toml from the descriptors in TensorFlow's wheels."""

from collections.abc import Callable, Sequence
from pathlib import Path

from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto, FileDescriptorProto

from codegen.descriptors import definitions, type_name
from codegen.project import SchemaError
from codegen.releases import PACKAGE, TABLE, Members, Release, Table, numbers_of
from vendoring import extract
from vendoring.wheels import CPU_PROJECT, Pin

_ROOT_FILE = "tensorflow/core/protobuf/config.proto"
_ROOT_TYPES = ["tensorflow.ConfigProto", "tensorflow.RunOptions"]
_HEADING = """\
# For each TensorFlow release: a wheel, and the fields and enum values under ConfigProto and
# RunOptions that it has added (with their numbers) or removed. The first lists all that it has.
# scripts/releases.py reads them from the wheels, and scripts/vendor.py adds a new release.
"""


def members_of(files: Sequence[FileDescriptorProto]) -> Members:
    """The fields and enum values that ConfigProto and RunOptions reach, in any file."""
    nodes = {found.full_name: found.node for file in files for found in definitions(file)}
    members: Members = {}
    reached = list(_ROOT_TYPES)
    for name in reached:
        node = nodes.get(name)
        if isinstance(node, EnumDescriptorProto):
            members |= {f"{name}.{value.name}": value.number for value in node.value}
        elif isinstance(node, DescriptorProto):
            for field in node.field:
                if not node.options.map_entry:
                    members[f"{name}.{field.name}"] = field.number
                if field.type_name and type_name(field) not in reached:
                    reached.append(type_name(field))
        else:
            raise SchemaError(f"{TABLE} needs {name}, which the wheel's files do not define")
    return members


def reread(table: Table, names: Sequence[str], fetch: Callable[[Pin], Path]) -> Table:
    """The table, with those releases as their wheels have them."""
    if unknown := [name for name in names if name not in table]:
        raise SchemaError(f"{TABLE} has no release {unknown[0]}; it has {', '.join(table)}")
    fresh = {}
    for name in names:
        wheel = fetch(_pin(name, table[name].wheel))
        files = extract.from_python_modules(wheel, [_ROOT_FILE])
        fresh[name] = Release(table[name].wheel, members_of(files))
    return table | fresh


def _pin(name: str, wheel: dict[str, str]) -> Pin:
    try:
        project = wheel.get("project", CPU_PROJECT)
        return Pin(wheel["version"], wheel["python"], wheel["sha256"], project=project)
    except KeyError as key:
        raise SchemaError(f"{TABLE}: {name} has no {key}") from None


def extended(table: Table, pin: Pin, files: Sequence[FileDescriptorProto]) -> Table:
    """The table with the release of `pin`, whose descriptors are `files`."""
    major, minor = numbers_of(pin.version)
    name, previous, members = f"{major}.{minor}", f"{major}.{minor - 1}", members_of(files)
    if name in table and table[name].members == members:
        return table
    if name not in table and minor and previous not in table:
        raise SchemaError(
            f"{TABLE} lacks {previous}, so it cannot tell what is new in {name}. Add a section with"
            f" the wheel of each release between, and run scripts/releases.py on those."
        )
    wheel = {"version": pin.version, "python": pin.python, "sha256": pin.sha256}
    return table | {name: Release(wheel, members)}


def render_table(table: Table) -> str:
    lines = [_HEADING]
    before: Members = {}
    for name in sorted(table, key=numbers_of):
        wheel, members = table[name].wheel, table[name].members
        lines += [f'["{name}"]', *(f'{key} = "{value}"' for key, value in wheel.items())]
        if removed := _only_in(before, members):
            lines += ["removed = [", *(f'    "{member}",' for member, _ in removed), "]"]
        if added := _only_in(members, before):
            lines += [f'["{name}".added]', *(f'"{member}" = {n}' for member, n in added)]
        lines.append("")
        before = members
    return "\n".join(lines)


def _only_in(members: Members, others: Members) -> list[tuple[str, int]]:
    found = [(name.removeprefix(PACKAGE), n) for name, n in members.items() - others.items()]
    return sorted(found, key=lambda member: (member[0].rpartition(".")[0], member[1], member[0]))
