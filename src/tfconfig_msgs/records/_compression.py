"""Finds a record file's compression, and undoes it as a stream.

`gzip` reads no zlib, and neither module gives all that came before damage.
"""

import io
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any

from tfconfig_msgs.records._framing import HEADER_SIZE, stated_size

WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}
_CHUNK = 1 << 16


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """Reading it raises EOFError for a compressed stream that is cut, and zlib.error for damage."""
    return io.BufferedReader(_Reader(_contents(stream)), _CHUNK)


def _contents(stream: IO[bytes]) -> Iterator[bytes]:
    # `read1` gives what a pipe has, without waiting for a whole chunk.
    read = getattr(stream, "read1", stream.read)
    head = b""
    while len(head) < HEADER_SIZE and (more := read(HEADER_SIZE - len(head))):
        head += more
    chunks = chain([head], iter(lambda: read(_CHUNK), b""))
    # The checksum comes first, as a plain file's first length can look like either of the others.
    if stated_size(head) is not None or len(head) < 2:
        yield from chunks
    elif head.startswith(b"\x1f\x8b"):
        yield from _inflated(chunks, "gzip")
    elif head[0] & 0x8F == 8 and int.from_bytes(head[:2], "big") % 31 == 0:
        # Two bytes prove little: a message or some text can start so too.
        start = head + read(_CHUNK)
        chunks = chain([start], iter(lambda: read(_CHUNK), b""))
        yield from _inflated(chunks, "zlib") if _is_zlib_of_records(start) else chunks
    else:
        yield from chunks


def _is_zlib_of_records(start: bytes) -> bool:
    """Also of a stream that ends, or is cut, before its first header."""
    try:
        header = zlib.decompressobj().decompress(start, HEADER_SIZE)
    except zlib.error:
        return False
    # Of the windows that zlib allows, writers use the largest, whose byte is 0x78.
    return stated_size(header) is not None or start[0] == 0x78


def _inflated(chunks: Iterator[bytes], compression: str) -> Iterator[bytes]:
    """Joined streams read as one."""
    inflater = zlib.decompressobj(WINDOW_BITS[compression])
    for data in chunks:
        is_full = False
        while data or is_full:
            if inflater.eof:
                inflater = zlib.decompressobj(WINDOW_BITS[compression])
            before = inflater.copy()
            try:
                output = inflater.decompress(data, 16 * _CHUNK)
            except zlib.error:
                yield from _up_to_the_damage(before, data)
                raise
            yield output
            is_full = len(output) == 16 * _CHUNK and not inflater.eof
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if not inflater.eof:
        raise EOFError


def _up_to_the_damage(inflater: Any, data: bytes) -> Iterator[bytes]:
    with suppress(zlib.error):
        for position in range(len(data)):
            yield inflater.decompress(data[position : position + 1])


class _Reader(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
