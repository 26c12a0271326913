"""Reads protos/releases.toml: which TensorFlow release has which field and enum value."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import tomli

from codegen.project import SchemaError

TABLE = "releases.toml"
PACKAGE = "tensorflow."  # The table leaves it out of every name.
Members = dict[str, int]  # The number of each field and enum value, by its full name.


@dataclass(frozen=True)
class Release:
    wheel: dict[str, str]  # As an entry of wheels.toml.
    members: Members


Table = dict[str, Release]  # By a name such as "2.4", oldest first.


class Span(NamedTuple):
    """The releases that have a member. `last` is `None` while the newest has it."""

    first: str
    last: str | None


def numbers_of(release: str) -> tuple[int, int]:
    """(2, 4) for "2.4" and for "2.4.1"."""
    found = re.match(r"([0-9]+)\.([0-9]+)", release)
    if not found:
        raise SchemaError(f"{release!r} is no TensorFlow release")
    return int(found[1]), int(found[2])


def read_table(protos: Path) -> Table:
    table: Table = {}
    members: Members = {}
    try:
        sections = tomli.loads((protos / TABLE).read_text("utf-8-sig"))
        for name in sorted(sections, key=numbers_of):
            wheel = dict(sections[name])
            removed = {PACKAGE + member for member in wheel.pop("removed", [])}
            added = {PACKAGE + member: n for member, n in wheel.pop("added", {}).items()}
            members = {member: n for member, n in members.items() if member not in removed} | added
            table[name] = Release(wheel, members)
    except (ValueError, TypeError, AttributeError, SchemaError) as error:
        raise SchemaError(f"{TABLE}: {error}") from None
    if not table:
        raise SchemaError(f"{TABLE} lists no release")
    return table


def spans(table: Mapping[str, Release]) -> dict[tuple[str, int], Span]:
    """For the members that some release lacks, by their message or enum and their number.

    A number is what TensorFlow reads, so a renamed field keeps its span.
    """
    names = list(table)
    having: dict[tuple[str, int], list[str]] = {}
    for name, release in table.items():
        for key in {(member.rpartition(".")[0], n) for member, n in release.members.items()}:
            having.setdefault(key, []).append(name)
    found = {}
    for (owner, number), (first, *later) in sorted(having.items()):
        last = later[-1] if later else first
        if names.index(last) - names.index(first) != len(later):
            raise SchemaError(f"{TABLE}: number {number} of {owner} is dropped and used again")
        if (first, last) != (names[0], names[-1]):
            found[owner, number] = Span(first, None if last == names[-1] else last)
    return found
