"""Which fields and enum values a TensorFlow release has, and so what it sees of a message."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import child, walk
from tfconfig_msgs._runtime.reflect import Field, MessageType, copy_of, enum_name, is_repeated
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.pb._releases import RELEASES, SPANS

_M = TypeVar("_M", bound=Message)
# After the patch number may come what `tf.__version__` has there: 2.16.0-rc0, 2.15.0.post1.
_VERSION = r"([0-9]{1,9})\.([0-9]{1,9})(?:\.[0-9]+(?:[-+.]?[a-z][a-z0-9.+-]*)?)?"


class Release(NamedTuple):
    major: int
    minor: int

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"

    def has(self, owner: MessageType, number: int) -> bool:
        """Whether it has that field or value, which our schema has, of a message or an enum."""
        first, last = SPANS.get(owner.full_name, {}).get(number, (self, None))
        return first <= self <= (last or self)

    def has_field(self, field: Field) -> bool:
        return self.has(field.containing_type, field.number)

    def dropped_later(self, owner: MessageType) -> list[int]:
        """The numbers of the fields or values that it has, and that a later release has dropped."""
        spans = SPANS.get(owner.full_name, {})
        return [number for number, (first, last) in spans.items() if last and first <= self <= last]


OLDEST, NEWEST = Release(*RELEASES[0]), Release(*RELEASES[-1])


def release_named(version: object) -> Release:
    if not isinstance(version, str):  # As a number, 2.10 would be 2.1.
        raise TypeError(f'tensorflow must be a string such as "2.10", not {version!r}')
    match = re.fullmatch(_VERSION, version)
    release = Release(int(match[1]), int(match[2])) if match else None
    if release and release in RELEASES:
        return release
    if release and release > NEWEST:
        raise ValueError(
            f"TensorFlow {release} is newer than this tfconfig_msgs; upgrade it, or use {NEWEST}"
        )
    raise ValueError(f"{quoted(version)} is no TensorFlow release from {OLDEST} to {NEWEST}")


class Lack(NamedTuple):
    """A field that is set, or its enum value, and that the release does not have."""

    path: str
    value_name: str | None
    reason: str  # Such as "came in 2.18".


def as_seen_by(release: Release, message: _M) -> tuple[_M, list[Lack]]:
    """A copy without what the release lacks, and the list of that."""
    seen, lacks = copy_of(message), []
    for path, inner in walk(seen):  # It does not enter what is cleared here.
        for field, value in inner.ListFields():
            if found := list(_lacks(release, child(path, field.name), field, value)):
                lacks += found
                inner.ClearField(field.name)
    return seen, lacks


def _lacks(release: Release, path: str, field: Field, value: object) -> Iterator[Lack]:
    if not release.has_field(field):
        yield Lack(path, None, _reason(release, field.containing_type, field.number))
    elif field.enum_type:
        for number in dict.fromkeys(enum_numbers(field, value)):
            if (name := enum_name(field, number)) and not release.has(field.enum_type, number):
                yield Lack(path, name, _reason(release, field.enum_type, number))


def enum_numbers(field: Field, value: Any) -> list[int]:
    return list(value) if is_repeated(field) else [value]


def _reason(release: Release, owner: MessageType, number: int) -> str:
    first, last = SPANS[owner.full_name][number]
    if last and release > last:
        return f"was dropped after {Release(*last)}"
    return f"came in {Release(*first)}"
