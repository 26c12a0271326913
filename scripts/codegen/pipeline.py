"""From protos/ to the text of every generated file: compile, model, render."""

from pathlib import Path

from codegen.descriptors import compile_protos, with_imports
from codegen.modelling import build_package
from codegen.modelling_tpu import build_tpu_ops
from codegen.project import WELL_KNOWN_FOLDER, read_kept
from codegen.releases import read_table
from codegen.render_haskell_names import render_haskell_names
from codegen.render_lens_stubs import render_lens_stubs
from codegen.render_lenses import render_lenses
from codegen.render_message_stubs import render_message_stubs
from codegen.render_messages import render_messages, render_top_level
from codegen.render_releases import note_releases, render_releases
from codegen.render_services import render_services
from codegen.render_tpu_ops import render_tpu_ops
from codegen.source import Files

# XLA's files come from another release than the rest, so they get a pool of their own.
# A well-known file goes into each pool that imports it.
_XLA_FOLDER = "tensorflow/compiler/xla/"


def generate(protos: Path) -> Files:
    """The contents of every generated file, by its path in the project."""
    files = {file.name: file for file in compile_protos(protos)}
    xla_roots = [name for name in files if name.startswith(_XLA_FOLDER)]
    core_roots = [name for name in files if not name.startswith((_XLA_FOLDER, WELL_KNOWN_FOLDER))]
    kept, releases = read_kept(protos), read_table(protos)
    note_releases(list(files.values()), releases)
    core = build_package("tfconfig_msgs", with_imports(core_roots, files), kept)
    xla = build_package("tfconfig_msgs.xla", with_imports(xla_roots, files), kept)

    code = render_top_level(core) | render_lenses(core) | render_lens_stubs(core)
    code |= render_releases(core, releases)
    for package in core, xla:
        code |= render_messages(package) | render_message_stubs(package) | render_services(package)
    if "tensorflow/core/framework/op_def.proto" in files:
        code |= render_tpu_ops(build_tpu_ops(protos, list(files.values())))
    return {f"src/{path}": text for path, text in code.items()} | render_haskell_names(core)
