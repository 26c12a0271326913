"""Renders the `fields` modules: one line for each lens."""

from collections.abc import Iterable

from codegen.model import FieldLens, Module, Package, Type
from codegen.source import Files, docstring, dunder_all, lazy_package, python_file


def render_lenses(package: Package) -> Files:
    directory = f"{package.directory}/fields"
    files = {f"{directory}/{m.stem}.py": _module(package, m) for m in package.modules}
    summary = "The lenses, in a module for each .proto file."
    return files | lazy_package(directory, summary, sorted(m.stem for m in package.modules))


def lenses_by_name(module: Module) -> dict[str, dict[Type, FieldLens]]:
    """Each of the module's lens names, with what it is for each of its owners."""
    found: dict[str, dict[Type, FieldLens]] = {}
    for message in module.lens_owners:
        for lens in message.lenses:
            found.setdefault(lens.name, {})[message.type] = lens
    return dict(sorted(found.items()))


def pb_import(package: Package, stem: str) -> str:
    return f"from {package.name}.pb import {stem}_pb2 as _{stem}_pb2"


def _module(package: Package, module: Module) -> str:
    lenses = lenses_by_name(module)
    stems = sorted({message.type.module for message in module.lens_owners})
    return python_file(
        docstring(f"The lenses of {module.stem}.proto."),
        ["from tfconfig_msgs._lenses.optic import make_lens as _make_lens"]
        + [pb_import(package, stem) for stem in stems],
        dunder_all(lenses),
        [_assignment(name, owners) for name, owners in lenses.items()],
    )


def _assignment(name: str, owners: Iterable[Type]) -> str:
    classes = ", ".join(f"_{owner.module}_pb2.{owner.name}" for owner in owners)
    return f'{name} = _make_lens("{name}", {classes})'
