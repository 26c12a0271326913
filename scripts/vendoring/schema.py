"""Replaces the vendored .proto files with those of a new set of descriptors."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import DescriptorProto, EnumDescriptorProto, FileDescriptorProto

from codegen.descriptors import comments, compile_protos, normalized, with_imports
from codegen.project import SERVING_FOLDER, WELL_KNOWN_FOLDER, SchemaError, read_kept
from vendoring import compatibility
from vendoring.heading import origin_of
from vendoring.proto_text import ProtoText


class Rendered(NamedTuple):
    """New contents for protos/, by path. `None` stands for a file that upstream has moved."""

    texts: dict[str, str | None]
    added: list[str]


def render_schema(
    protos: Path,
    by_origin: Mapping[str, list[FileDescriptorProto]],
    current_roots: Sequence[str] = (),
) -> Rendered:
    """The text of the files, with the comments and the kept names that `protos` has now.

    `current_roots` and their imports are up to date in `protos`, and stay as they are.
    """
    compiled = {file.name: file for file in compile_protos(protos)}
    vendored = [file for file in compiled.values() if origin_of(protos / file.name)]
    known_comments = {name: text for file in vendored for name, text in comments(file).items()}
    old = [normalized(file) for file in vendored]
    current = [normalized(file) for file in _current(current_roots, compiled)]
    extracted = [file for files in by_origin.values() for file in files]
    origins = {file.name: origin for origin, files in by_origin.items() for file in files}
    new = _merged(current + extracted)

    kept = read_kept(protos)
    compatibility.restore_kept(old, new, kept)
    compatibility.require_no_loss(old, new, kept)

    types = {
        name
        for name, located in compatibility.index(new).items()
        if isinstance(located.definition.node, DescriptorProto | EnumDescriptorProto)
    }
    texts: dict[str, str | None] = {file.name: None for file in old}
    for file in new:
        origin = origins.get(file.name, "an earlier tensorflow-cpu")
        texts[file.name] = ProtoText(file, types, known_comments).render(origin)
    for file in current:
        del texts[file.name]
    _require_same_descriptors(protos, texts, new)
    return Rendered(texts, compatibility.added(old, new))


def write_texts(protos: Path, texts: Mapping[str, str | None]) -> None:
    for name, text in texts.items():
        path = protos / name
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


def _current(
    roots: Sequence[str], compiled: dict[str, FileDescriptorProto]
) -> list[FileDescriptorProto]:
    """What Serving imports from TensorFlow moves with TensorFlow's wheel, and not with its own."""
    served = with_imports([root for root in roots if root.startswith(SERVING_FOLDER)], compiled)
    others = with_imports([root for root in roots if not root.startswith(SERVING_FOLDER)], compiled)
    return others + [file for file in served if file.name.startswith(SERVING_FOLDER)]


def _merged(files: list[FileDescriptorProto]) -> list[FileDescriptorProto]:
    """The first file of each name: protos/ has one copy of a file that two wheels give."""
    by_name: dict[str, FileDescriptorProto] = {}
    for file in files:
        first = by_name.setdefault(file.name, file)
        # Releases of a well-known file differ only in options for other languages.
        if first != file and not file.name.startswith(WELL_KNOWN_FOLDER):
            raise SchemaError(f"two wheels give different versions of {file.name}")
    return list(by_name.values())


def _require_same_descriptors(
    protos: Path, texts: Mapping[str, str | None], expected: list[FileDescriptorProto]
) -> None:
    """The renderer knows only what TensorFlow has used so far, so its text is compiled back."""
    with tempfile.TemporaryDirectory() as scratch:
        trial = Path(shutil.copytree(protos, Path(scratch, "protos")))
        write_texts(trial, texts)
        compiled = {file.name: normalized(file) for file in compile_protos(trial)}
    for file in expected:
        if compiled[file.name] != file:
            raise SchemaError(f"{file.name} uses something that proto_text.py cannot render yet")
