"""One feature of a batch's records, and the arrays that a spec makes of it."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfconfig_msgs._io import DecodeError
from tfconfig_msgs._support.wording import counted, quoted
from tfconfig_msgs.features._spec import Dense, Kind, RaggedArray, Wanted, default_values

DTYPES: dict[Kind, Any] = {int: np.int64, float: np.float32, bytes: object}
MISSING = -1  # The length of a feature that a record lacks, or that has no kind.


class Column(NamedTuple):
    """All values, in a flat and writable array, and how many each record has."""

    values: NDArray[Any]
    lengths: NDArray[np.int64]


def finished(
    name: str, wanted: Wanted, pieces: list[Column], first: int
) -> NDArray[Any] | RaggedArray:
    """`first` is the index of the batch's first record."""
    values, lengths = map(np.concatenate, zip(*pieces, strict=True)) if pieces[1:] else pieces[0]
    pieces.clear()
    if not isinstance(wanted, Dense):
        splits = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(np.maximum(lengths, 0), out=splits[1:])
        return RaggedArray(values, splits)
    size = math.prod(wanted.shape)
    is_whole = lengths == size
    if not is_whole.all():
        is_right = is_whole if wanted.default is None else is_whole | (lengths == MISSING)
        if not is_right.all():
            row = int(is_right.argmin())
            raise feature_error(name, first + row, _problem(int(lengths[row]), wanted))
        rows = np.empty((len(lengths), size), values.dtype)
        rows[~is_whole] = np.array(default_values(wanted), values.dtype)
        rows[is_whole] = values.reshape(int(is_whole.sum()), size)
        values = rows
    return values.reshape(len(lengths), *wanted.shape)


def keep_heap_for(size: int) -> None:
    """Has glibc keep a batch's memory for the next batch, in place of faulting it in again.

    It keeps twice the size of the largest block that a program has freed, up to 32 MiB.
    """
    np.empty(min(max(3 * size // 2, 1 << 21), 31 << 20), np.uint8)


def feature_error(name: str, index: int, problem: str) -> DecodeError:
    return DecodeError(f"record {index}: the feature {quoted(name)} {problem}")


def _problem(length: int, dense: Dense) -> str:
    if length == MISSING:
        return "is missing; give it a default, or read it as Ragged"
    size = math.prod(dense.shape)
    return f"has {counted(length, 'value')}, but the shape {dense.shape} takes {size:,}"
