"""Renders the `fields` modules: one line for each lens."""

from collections.abc import Iterable

from codegen.model import FieldLens, Module, Package, Type
from codegen.source import Files, docstring, indented, lazy_package, python_file


def render_lenses(package: Package) -> Files:
    directory = f"{package.directory}/fields"
    files = {f"{directory}/{m.stem}.py": _module(package, m) for m in package.modules}
    files[f"{package.directory}/pb/_comments.py"] = _comments(package)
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
    rows = [_row(name, owners) for name, owners in lenses.items()]
    stems = sorted({message.type.module for message in module.lens_owners})
    return python_file(
        docstring(f"The lenses of {module.stem}.proto."),
        ["from tfconfig_msgs._lenses.module import serve_lenses as _serve_lenses"]
        + [pb_import(package, stem) for stem in stems],
        ["_serve_lenses(__name__, {", *indented(rows), "})"],
    )


def _row(name: str, owners: Iterable[Type]) -> str:
    classes = ", ".join(f"_{owner.module}_pb2.{owner.name}" for owner in owners)
    return f'"{name}": ({classes},),'


def _comments(package: Package) -> str:
    """The stubs have them too, but `help(lens)` cannot read those."""
    rows = [
        f'"{lens.field}": {lens.comment!r},'
        for module in package.modules
        for message in module.messages
        for lens in message.lenses
        if lens.comment
    ]
    return python_file(
        docstring("The comment of each field that has one, by the field's full name."),
        ["COMMENTS: dict[str, str] = {", *indented(dict.fromkeys(rows)), "}"],
    )
