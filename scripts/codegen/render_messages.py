"""Renders the `pb` modules, which take their contents from the package's private pool.

The serialized descriptors of config.proto and its imports are all in `_descriptors.py`, so that
`ConfigProto` costs two imports and not one for each file. Every other module carries its own, and
costs nothing until it is imported.
"""

from codegen.descriptors import normalized
from codegen.model import Module, Package
from codegen.render_lenses import pb_import
from codegen.source import (
    Files,
    bytes_literal,
    docstring,
    indented,
    lazy_package,
    python_file,
)

# What `from tfconfig_msgs import ...` offers: these modules whole, and single messages.
_TOP_LEVEL_MODULES = ("config", "step_stats", "log_memory")
_TOP_LEVEL_MESSAGES = ("RewriterConfig", "RPCOptions", "XSpace")
_START_UP_MODULE = "config"


def render_messages(package: Package) -> Files:
    directory = f"{package.directory}/pb"
    bundled = _bundled_stems(package)
    files = {f"{directory}/{m.stem}_pb2.py": _module(package, m, bundled) for m in package.modules}
    files[f"{directory}/_descriptors.py"] = _descriptors(package, bundled)
    return files | lazy_package(
        directory,
        "The messages, in a module for each .proto file.",
        sorted(f"{module.stem}_pb2" for module in package.modules),
        sorted(f"{module.stem}_pb2_grpc" for module in package.modules if module.services),
    )


def render_top_level(package: Package) -> Files:
    """The table from which the package's own `__init__` offers messages."""
    stem_by_name = {}
    for module in package.modules:
        offered_whole = module.stem in _TOP_LEVEL_MODULES
        for message in module.messages:
            name = message.type.name
            if name in _TOP_LEVEL_MESSAGES or (offered_whole and "." not in name):
                stem_by_name[name] = module.stem
        if offered_whole:
            stem_by_name |= {found.name: found.module for found in module.reexports}
    ordered = sorted(stem_by_name.items())
    rows = [f'"{name}": ".pb.{stem}_pb2",' for name, stem in ordered]
    path = f"{package.directory}/pb/_top_level"
    return {
        f"{path}.py": python_file(["MODULE_BY_MESSAGE = {", *indented(rows), "}"]),
        f"{path}.pyi": python_file(
            f"from {package.name}.pb.{stem}_pb2 import {name} as {name}" for name, stem in ordered
        ),
    }


def _reexports(module: Module) -> list[str]:
    """They load on first use, since the file that a name has moved to may import this one."""
    if not module.reexports:
        return []
    table = ", ".join(f'"{found.name}": "..{found.module}_pb2"' for found in module.reexports)
    return [
        "from tfconfig_msgs._runtime.lazy import lazy_names as _lazy_names",
        f"__getattr__, __dir__ = _lazy_names(__name__, {{{table}}})",
    ]


def _bundled_stems(package: Package) -> set[str]:
    """The modules whose descriptors are in `_descriptors.py`."""
    stems = {_START_UP_MODULE}
    for module in reversed(package.modules):  # So each comes before its imports.
        if module.stem in stems:
            stems.update(module.imports)
    return stems


def _module(package: Package, module: Module, bundled: set[str]) -> str:
    if module.file is None:
        return python_file(docstring("Names that have moved."), _reexports(module))
    imports = [pb_import(package, stem) for stem in module.imports if stem not in bundled]
    own_descriptors = []
    if module.stem not in bundled:
        own_descriptors = ["_POOL.add({", *indented(_pool_entry(module)), "})"]
    return python_file(
        docstring(f"The messages of {module.file.name}."),
        [*imports, f"from {package.name}.pb._descriptors import POOL as _POOL"],
        own_descriptors,
        [f'globals().update(_POOL.contents("{module.stem}_pb2"))'],
        _reexports(module),
    )


def _descriptors(package: Package, bundled: set[str]) -> str:
    entries = []
    for module in package.modules:
        if module.stem in bundled:
            entries += _pool_entry(module)
    return python_file(
        docstring("The package's pool, with the descriptors that no module carries itself."),
        ["from tfconfig_msgs._runtime.pool import PrivatePool"],
        [f'POOL = PrivatePool("{package.name}.pb", {{', *indented(entries), "})"],
    )


def _pool_entry(module: Module) -> list[str]:
    """`"graph_pb2": (["node_def_pb2", ...], [b"..."]),`"""
    if module.file is None:
        return []
    literals = []
    for file in module.file, *module.forwarding_files:
        literals += bytes_literal(normalized(file).SerializeToString(deterministic=True))
        literals[-1] += ","
    imports = ", ".join(f'"{stem}_pb2"' for stem in module.imports)
    return [f'"{module.stem}_pb2": ([{imports}], [', *indented(literals), "]),"]
