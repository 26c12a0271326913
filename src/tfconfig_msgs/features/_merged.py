"""The fast path to a batch's columns. It makes no message of a record, and no object of a number.

One parse splits all records into their map's entries, as bytes. The usual encoding of an entry is a
head and then the packed values, where the key, the kind and the entry's size fix the head. So an
entry that starts with its head is proved to hold just those values. protobuf itself checks the
entries that are not wanted. Whatever is not proved raises `Unproved`, and takes the plain path.
"""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._runtime.wire import delimited, varint
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.features._columns import MISSING, Column
from tfconfig_msgs.features._spec import Kind
from tfconfig_msgs.features._varints import decoded
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.pb.feature_pb2 import BytesList

_V = TypeVar("_V")
_LIST_TAGS: dict[Kind, bytes] = {bytes: b"\x0a", float: b"\x12", int: b"\x1a"}
_ROW_END = delimited(1, delimited(1, delimited(1, b"")))  # A record with one empty entry.
_MOST_KNOWN = 1 << 14


class Unproved(Exception):
    """The records are unusual or wrong."""


class _BySize(dict[int, _V]):
    """A cache whose `__getitem__` runs no Python for a known size."""

    def __init__(self, compute: Callable[[int], _V]) -> None:
        self._compute = compute

    def __missing__(self, size: int) -> _V:
        if len(self) > _MOST_KNOWN:
            self.clear()
        value = self[size] = self._compute(size)
        return value


_FIELD_HEADS = _BySize(lambda size: b"\n" + varint(size))
_ROW_HEADS = _BySize(lambda size: _ROW_END + b"\n" + varint(size))


class MergedReader:
    def __init__(self, kinds: Mapping[str, Kind]) -> None:
        self._features = {name: _Feature(name, kind) for name, kind in kinds.items()}
        self._names = {feature.key: name for name, feature in self._features.items()}

    def columns(self, payloads: list[bytes]) -> dict[str, Column]:
        try:
            batch = parsed(_batch_class(), _with_heads(payloads, _ROW_HEADS))
            entries = batch.last_example.last_features.entries[:]
            try:
                return self._read(*self._in_one_order(entries, len(payloads)))
            except Unproved:
                return self._read(*self._in_any_order(entries, len(payloads)))
        except MALFORMED:
            raise Unproved from None

    def _in_one_order(
        self, entries: list[bytes], rows: int
    ) -> tuple[dict[str, list[bytes]], list[bytes]]:
        """Most writers give each record the keys of the first, in that order."""
        stride, rest = divmod(len(entries), rows)
        if rest or any(entries[::stride]):
            raise Unproved
        wanted, others = {}, []
        for place, entry in enumerate(entries[1:stride], 1):
            name, column = self._names.get(_key_of(entry)), entries[place::stride]
            if name in wanted or not all(column):
                raise Unproved
            if name is None:
                others += column
            else:
                wanted[name] = column
        return {name: wanted.get(name) or [b""] * rows for name in self._features}, others

    def _in_any_order(
        self, entries: list[bytes], rows: int
    ) -> tuple[dict[str, list[bytes]], list[bytes]]:
        if entries.count(b"") != rows:
            raise Unproved
        by_key = {key: [b""] * rows for key in self._names}
        others, row = [], -1
        for entry in entries:
            if len(entry) < 2:
                row += 1
                if entry:
                    raise Unproved
            elif (column := by_key.get(entry[: entry[1] + 2])) is None:
                others.append(entry)
            elif column[row]:
                raise Unproved
            else:
                column[row] = entry
        return {name: by_key[key] for key, name in self._names.items()}, others

    def _read(self, wanted: dict[str, list[bytes]], others: list[bytes]) -> dict[str, Column]:
        """An absent entry is empty."""
        if others:
            example = parsed(Example, delimited(1, _with_heads(others, _FIELD_HEADS)))
            if any(name in example.features.feature for name in wanted):
                raise Unproved
        return {name: self._features[name].column(entries) for name, entries in wanted.items()}


class _Feature:
    def __init__(self, name: str, kind: Kind) -> None:
        self.key, self._kind = delimited(1, name.encode()), kind
        self._no_kind = self.key + b"\x12\x00"
        self._value_heads = _BySize(lambda size: self._head(size, is_packed=True))
        self._list_heads = _BySize(lambda size: self._head(size, is_packed=False))

    def column(self, entries: list[bytes]) -> Column:
        sizes = list(map(len, entries))
        is_even = sizes.count(sizes[0]) == len(sizes)
        smallest = sizes[0] if is_even else min(sizes)
        if self._kind is bytes:
            column = self._strings(entries, sizes, smallest > len(self._no_kind) + 2)
        elif is_even:
            head, joined = self._value_heads[sizes[0]], b"".join(entries)
            table = np.frombuffer(joined, np.uint8).reshape(len(sizes), sizes[0])
            if table[:, : len(head)].tobytes() != head * len(sizes):
                raise Unproved
            data = table[:, len(head) :].flatten()
            column = self._numbers(data, np.full(len(sizes), sizes[0] - len(head)))
        else:
            packed, packed_sizes = _after_heads(entries, sizes, self._value_heads)
            column = self._numbers(np.frombuffer(bytearray().join(packed), np.uint8), packed_sizes)
        if smallest <= len(self._no_kind):
            column.lengths[np.array(sizes) <= len(self._no_kind)] = MISSING
        return column

    def _numbers(self, data: NDArray[np.uint8], sizes: NDArray[np.int64]) -> Column:
        if self._kind is int:
            if (found := decoded(data, sizes)) is None:
                raise Unproved
            return Column(*found)
        if (sizes & 3).any():
            raise Unproved
        return Column(data.view("<f4"), sizes >> 2)

    def _strings(self, entries: list[bytes], sizes: list[int], none_is_empty: bool) -> Column:
        if none_is_empty:
            try:
                strings, _ = _after_heads(entries, sizes, self._value_heads)
                return Column(np.array(strings, object), np.ones(len(sizes), np.int64))
            except Unproved:  # Some record has several.
                pass
        lists, _ = _after_heads(entries, sizes, self._list_heads)
        rows = [parsed(BytesList, one).value[:] for one in lists]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return Column(np.array(list(chain.from_iterable(rows)), object), lengths)

    def _head(self, size: int, is_packed: bool) -> bytes:
        """What comes before the values in an entry of that size, or before its list's fields."""
        if size in (0, len(self._no_kind)):
            return self._no_kind[:size]
        head = self.key
        for tag in b"\x12", _LIST_TAGS[self._kind], *[b"\n"] * is_packed:
            room = size - len(head) - len(tag)
            if size == len(head) == len(self._no_kind) + 2:
                break  # An empty list.
            lengths = (room - width for width in range(1, 6) if width <= room)
            length = next((n for n in lengths if len(varint(n)) + n == room), None)
            if length is None:
                raise Unproved
            head += tag + varint(length)
        return head


def _after_heads(
    entries: list[bytes], sizes: list[int], heads: _BySize[bytes]
) -> tuple[list[bytes], NDArray[np.int64]]:
    own_heads = list(map(heads.__getitem__, sizes))
    rests = list(map(bytes.removeprefix, entries, own_heads))
    rest_sizes = np.fromiter(map(len, rests), np.int64, len(rests))
    if rest_sizes.sum() != sum(sizes) - sum(map(len, own_heads)):
        raise Unproved
    return rests, rest_sizes


def _with_heads(parts: list[bytes], heads: _BySize[bytes]) -> bytes:
    """Each part comes with its size, so that a damaged one cannot swallow the next."""
    joined = parts * 2
    joined[::2], joined[1::2] = map(heads.__getitem__, map(len, parts)), parts
    return b"".join(joined)


def _key_of(entry: bytes) -> bytes:
    """With its tag and its size. That of a long key is cut, and so is no wanted one."""
    return entry[: entry[1] + 2] if len(entry) > 1 else b""


@cache
def _batch_class() -> Any:
    """A message that comes again is merged, so this one gathers the entries of all records."""
    return partial_class(
        Batch={1: ("last_example", "Example")},
        Example={1: ("last_features", "Features")},
        Features={1: ("entries", "bytes")},
    )
