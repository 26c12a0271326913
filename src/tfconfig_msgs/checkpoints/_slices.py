"""Variables that are saved in slices: the key of each slice, and the whole that they make."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from tfconfig_msgs._io import DecodeError
from tfconfig_msgs.checkpoints._model import Shape, arrays

if TYPE_CHECKING:
    from numpy.typing import NDArray

Extents = tuple[tuple[int, int], ...]  # Each side's start and length. -1 is a whole side.


def extents_of(message: Any) -> Extents:
    return tuple(
        (one.start, one.length if one.HasField("length") else -1) for one in message.extent
    )


def slice_key(name: str, extents: Extents) -> bytes:
    """In LevelDB's ordered code, under which keys sort as their parts do."""
    escapes = {0: b"\x00\xff", 255: b"\xff\x00"}
    raw = name.encode(errors="surrogateescape")
    escaped = b"".join(escapes.get(byte) or bytes([byte]) for byte in raw)
    rank = bytes([1, len(extents) % 256]) if extents else b"\0"
    numbers = b"".join(_ordered(number) for extent in extents for number in extent)
    return b"\0" + escaped + b"\0\1" + rank + numbers


def slice_shape(extents: Extents, shape: Shape) -> Shape:
    return tuple(side.stop - side.start for side in _box(extents, shape))


def assembled(
    shape: Shape, slices: list[Extents], read: Callable[[Extents], "NDArray[Any]"]
) -> "NDArray[Any]":
    """The caller has checked the tiling, and each slice's size against its file."""
    first = read(slices[0])
    if len(slices) == 1:
        return first
    whole: NDArray[Any] = arrays()[0].empty(shape, first.dtype)
    whole[_box(slices[0], shape)] = first
    del first
    for extents in slices[1:]:
        whole[_box(extents, shape)] = read(extents)
    return whole


def _ordered(number: int) -> bytes:
    size = (number if number >= 0 else ~number).bit_length() // 7 + 1
    return (number % (1 << 8 * size) ^ ((1 << size) - 1) << 7 * size).to_bytes(size, "big")


def _box(extents: Extents, shape: Shape) -> tuple[slice, ...]:
    box = tuple(
        slice(start, side if length == -1 else start + length)
        for (start, length), side in zip(extents, shape, strict=False)
    )
    is_inside = all(
        0 <= one.start <= one.stop <= side for one, side in zip(box, shape, strict=False)
    )
    if len(extents) != len(shape) or not is_inside:
        raise DecodeError(f"a slice lies outside the shape {list(shape)}")
    return box


def require_tiling(shape: Shape, slices: list[Extents]) -> None:
    boxes = [_box(extents, shape) for extents in slices]
    covered = sum(math.prod(side.stop - side.start for side in box) for box in boxes)
    if not boxes or covered < math.prod(shape):
        raise DecodeError(
            f"its slices leave a hole: they have {covered:,} of {math.prod(shape):,} values"
        )
    # The edges of the slices cut the variable into cells, each of which one slice must cover.
    edges = [
        _ranks(edge for box in boxes for edge in (box[axis].start, box[axis].stop))
        for axis in range(len(shape))
    ]
    is_taken = arrays()[0].zeros([len(ranks) - 1 for ranks in edges], bool)
    for box in boxes:
        cells = tuple(slice(r[s.start], r[s.stop]) for r, s in zip(edges, box, strict=True))
        if is_taken[cells].any():
            raise DecodeError("its slices overlap")
        is_taken[cells] = True


def _ranks(values: Iterable[int]) -> dict[int, int]:
    return {value: rank for rank, value in enumerate(sorted(set(values)))}
