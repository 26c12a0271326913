"""LevelDB's sorted table, in which both formats of checkpoints keep their keys."""

from bisect import bisect_left
from collections.abc import Iterator

from google.protobuf.message import DecodeError as ProtobufError

from tfconfig_msgs._io import DecodeError, Ranges, masked_crc_of_parts
from tfconfig_msgs._runtime.wire import read_varint
from tfconfig_msgs._support.extras import require

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER, _TRAILER = 48, 5
_PLAIN, _SNAPPY = b"\0", b"\1"
# Neither snappy nor the keys' shared starts can save more in a table that a writer made.
_MOST_GROWTH = 64
_Handle = tuple[int, int]  # A block's offset and size.


def is_table(path: str) -> bool:
    with Ranges(path) as file:
        return _has_footer(file)


class Table:
    """Errors do not name the file."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._last_keys: list[bytes] = []  # No key of a block comes after its one here.
        self._handles: list[_Handle] = []
        self._cached: tuple[int, dict[bytes, bytes]] = -1, {}
        with Ranges(path) as file:
            if not _has_footer(file):
                raise DecodeError("this is no checkpoint's table, or its end is cut off or damaged")
            meta, index = _handles_in(file.read(file.size - _FOOTER, _FOOTER - len(_MAGIC)), 2)
            _block(file, meta)  # It is empty, but has a checksum too.
            end = 0
            for key, value in _block(file, index):
                (handle,) = _handles_in(value, 1)
                if handle[0] < end:
                    raise DecodeError("the table is damaged: its blocks overlap")
                end = sum(handle)
                self._last_keys.append(key)
                self._handles.append(handle)

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        with Ranges(self._path) as file:
            for handle in self._handles:
                yield from _block(file, handle)

    def get(self, key: bytes) -> bytes | None:
        number = bisect_left(self._last_keys, key)
        if number == len(self._handles):
            return None
        cached_number, values = self._cached
        if cached_number != number:
            with Ranges(self._path) as file:
                values = dict(_block(file, self._handles[number]))
            if self._handles[number][1] < 1 << 20:  # Small values come many to a block.
                self._cached = number, values
        return values.get(key)


def _has_footer(file: Ranges) -> bool:
    return file.size >= _FOOTER and file.read(file.size - len(_MAGIC), len(_MAGIC)) == _MAGIC


def _handles_in(data: bytes, count: int) -> list[_Handle]:
    handles, position = [], 0
    try:
        for _ in range(count):
            offset, position = read_varint(data, position)
            size, position = read_varint(data, position)
            handles.append((offset, size))
    except ProtobufError:
        position = 0
    if not position or any(data[position:]):
        raise DecodeError("the table is damaged: it misstates the place of a block")
    return handles


def _block(file: Ranges, handle: _Handle) -> list[tuple[bytes, bytes]]:
    offset, size = handle
    if offset + size + _TRAILER > file.size:
        raise DecodeError("the table is damaged: a block lies past its end")
    data, trailer = file.read(offset, size), file.read(offset + size, _TRAILER)
    compression, checksum = trailer[:1], int.from_bytes(trailer[1:], "little")
    if masked_crc_of_parts([data, compression]) != checksum:
        raise DecodeError(f"the block at byte {offset} is damaged: its checksum is wrong")
    if compression not in (_PLAIN, _SNAPPY):
        raise DecodeError(f"the block at byte {offset} has a compression that is not known")
    try:
        return _entries(data if compression == _PLAIN else _unsnapped(data))
    except ProtobufError:
        raise DecodeError(f"the block at byte {offset} is malformed") from None


def _unsnapped(data: bytes) -> bytes:
    require("data", "cramjam")
    import cramjam

    try:
        if read_varint(data, 0)[0] <= _MOST_GROWTH * len(data):
            return bytes(cramjam.snappy.decompress_raw(data))
    except cramjam.DecompressionError:
        pass
    raise ProtobufError


def _entries(block: bytes) -> list[tuple[bytes, bytes]]:
    """Each key starts as the one before it. The offsets at the block's end serve only seeking."""
    end = len(block) - 4 * (1 + int.from_bytes(block[-4:], "little"))
    entries, key, position, room = [], b"", 0, _MOST_GROWTH * len(block)
    while position < end:
        shared, position = read_varint(block, position)
        further, position = read_varint(block, position)
        size, position = read_varint(block, position)
        room -= shared
        if shared > len(key) or room < 0:
            raise ProtobufError
        start = position + further
        key, position = key[:shared] + block[position:start], start + size
        entries.append((key, block[start:position]))
    if position != end:
        raise ProtobufError
    return entries
