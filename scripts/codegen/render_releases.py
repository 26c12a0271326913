"""Renders the table of releases: a copy for `check`, and a sentence in the members' comments."""

from itertools import groupby

from google.protobuf.descriptor_pb2 import (
    EnumValueDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
)

from codegen.descriptors import definitions
from codegen.model import Package
from codegen.releases import Span, Table, numbers_of, spans
from codegen.source import Files, docstring, indented, python_file


def render_releases(package: Package, table: Table) -> Files:
    rows = []
    for owner, members in groupby(spans(table).items(), key=lambda item: item[0][0]):
        lines = [
            f"{number}: ({numbers_of(first)}, {last and numbers_of(last)}),"
            for (_, number), (first, last) in members
        ]
        rows += [f'"{owner}": {{', *indented(lines), "},"]
    return {
        f"{package.directory}/pb/_releases.py": python_file(
            docstring("Which TensorFlow releases have the members of ConfigProto and RunOptions."),
            ["RELEASES = [", *indented(f"{numbers_of(name)}," for name in table), "]"],
            [
                "# By message or enum, and number: the first release that has it, and the last if",
                "# it was dropped. What every release has is left out.",
                "SPANS: dict[str, dict[int, tuple[tuple[int, int], tuple[int, int] | None]]] = {",
                *indented(rows),
                "}",
            ],
        )
    }


def note_releases(files: list[FileDescriptorProto], table: Table) -> None:
    """Ends the comment of each member that some release lacks with the releases that have it."""
    known, oldest = spans(table), next(iter(table))
    for file in files:
        locations = {tuple(place.path): place for place in file.source_code_info.location}
        for name, node, *_, path in definitions(file):
            if isinstance(node, FieldDescriptorProto | EnumValueDescriptorProto) and (
                span := known.get((name.rpartition(".")[0], node.number))
            ):
                place = locations[path]
                comment = (place.leading_comments + place.trailing_comments).rstrip()
                place.leading_comments = f"{comment} {_sentence(span, oldest)}\n"
                place.ClearField("trailing_comments")


def _sentence(span: Span, oldest: str) -> str:
    if span.last is None:
        return f"Since TensorFlow {span.first}."
    if span.first == oldest:
        return f"Up to TensorFlow {span.last}."
    return f"Since TensorFlow {span.first}, up to {span.last}."
