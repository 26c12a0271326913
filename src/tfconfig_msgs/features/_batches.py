"""Examples as batches of arrays."""

import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from tfconfig_msgs._runtime.foreign import require_type
from tfconfig_msgs._runtime.protocols import AnyExample
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import serialized
from tfconfig_msgs._support.extras import require
from tfconfig_msgs.features._spec import Dense, Ragged, Wanted
from tfconfig_msgs.features._survey import SERIALIZED, require_examples
from tfconfig_msgs.pb.example_pb2 import Example

# Bytes of a record for each wanted feature, above which the fast path's copies outweigh its gain.
_LARGE = 8192
_LARGEST_MERGED = 1 << 28
# A batch is read in pieces, whose copies stay in the processor's cache and are soon freed.
_PIECE, _PIECE_OF_A_FEATURE, _FEWEST = 1 << 19, 1 << 16, 7


@public("tfconfig_msgs.features")
def batches(
    examples: Iterable[bytes | AnyExample], spec: Mapping[str, Wanted], size: int
) -> Iterator[dict[str, Any]]:
    """Dicts of arrays, each of `size` rows but the last. A `Ragged` feature is a `RaggedArray`.

    `examples` are `Example`s or, far faster, serialized, as from `records.read(path, bytes)`. A
    wrong length or kind raises `DecodeError`. It needs the [data] extra.
    """
    require("data", "numpy")
    if operator.index(size) < 1:
        raise ValueError(f"a batch has one row or more, not {size}")
    for name, wanted in spec.items():
        if not isinstance(name, str) or not isinstance(wanted, Dense | Ragged):
            raise TypeError(f"a spec maps names to Dense or Ragged, not {name!r} to {wanted!r}")
    return _batches(iter(require_examples(examples)), dict(spec), size)


def _batches(
    examples: Iterator[Any], spec: dict[str, Wanted], size: int
) -> Iterator[dict[str, Any]]:
    from tfconfig_msgs.features._columns import finished, keep_heap_for
    from tfconfig_msgs.features._merged import MergedReader, Unproved
    from tfconfig_msgs.features._plain import plain_columns

    kinds = {name: wanted.kind for name, wanted in spec.items()}
    reader, first = MergedReader(kinds), 0
    while True:
        pieces, index, total = [], first, 0
        for payloads in _pieces(
            islice(examples, size), max(_PIECE, _PIECE_OF_A_FEATURE * len(spec))
        ):
            columns, own = None, sum(map(len, payloads))
            if own < min(_LARGE * len(spec) * len(payloads), _LARGEST_MERGED):
                with suppress(Unproved):
                    columns = reader.columns(payloads)
            pieces.append(plain_columns(payloads, kinds, index) if columns is None else columns)
            index, total = index + len(payloads), total + own
        if not pieces:
            return
        if not first:
            keep_heap_for(
                max(total, sum(one.values.nbytes for piece in pieces for one in piece.values()))
            )
        yield {
            name: finished(name, spec[name], [one.pop(name) for one in pieces], first)
            for name in spec
        }
        first = index


def _pieces(examples: Iterator[Any], budget: int) -> Iterator[list[bytes]]:
    """Serialized records, about so many bytes at a time."""
    for example in examples:
        first = _as_bytes(example)
        rest = islice(examples, max(budget // (len(first) + 1), _FEWEST))
        # A generator may fill one message again and again, so each is serialized as it comes.
        piece = [first, *(rest if first is example else map(_as_bytes, rest))]
        yield piece if set(map(type, piece)) == {bytes} else list(map(_as_bytes, piece))


def _as_bytes(example: object) -> bytes:
    if isinstance(example, SERIALIZED):
        return bytes(example)
    return serialized(require_type(example, Example))
