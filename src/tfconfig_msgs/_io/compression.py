"""Finds gzip and zlib by the content, and undoes them as a stream.

The `gzip` module reads no zlib, and drops the last piece before damage.
"""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from tfconfig_msgs._io.checksum import starts_as_records
from tfconfig_msgs._io.errors import BadCompression

WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "zlib": zlib.MAX_WBITS}
ZLIB_PROOF = 4096  # Other data does not inflate for so many bytes.
_PIECE = 1 << 18


def compression_by_mark(head: bytes) -> str | None:
    """The first length of a plain record file can look like either mark, so that comes first."""
    if len(head) < 2 or starts_as_records(head):
        return None
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    return "zlib" if head[0] & 0x8F == 8 and int.from_bytes(head[:2], "big") % 31 == 0 else None


def is_zlib(start: bytes, of_records: bool) -> bool:
    """zlib's mark proves little: it is also a config that only sets `isolate_session_state`."""
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        if starts_as_records(zlib.decompressobj().decompress(start, 12)):
            return True
        inflater.decompress(start[:ZLIB_PROOF])
        # Records can be cut before their first header. Writers use the largest window, 0x78.
        return inflater.eof or len(start) >= ZLIB_PROOF or (of_records and start[0] == 0x78)
    return False


def inflated(chunks: Iterable[bytes], compression: str) -> Iterator[bytes]:
    """Joined streams read as one, and zeros may pad a gzip file, as for `gzip` itself."""
    inflater = zlib.decompressobj(WINDOW_BITS[compression])
    for data in chunks:
        is_full = False
        while data or is_full:
            if inflater.eof:
                if compression == "gzip" and not (data := data.lstrip(b"\0")):
                    break
                inflater = zlib.decompressobj(WINDOW_BITS[compression])
            before = inflater.copy()
            try:
                output = inflater.decompress(data, _PIECE)
            except zlib.error as error:
                yield from _up_to_the_damage(before, data)
                raise BadCompression(f"the {compression} data is damaged: {error}") from None
            yield output
            is_full = len(output) == _PIECE and not inflater.eof
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if not inflater.eof:
        raise BadCompression(f"the {compression} data is cut short", is_cut=True)


def _up_to_the_damage(inflater: Any, data: bytes) -> Iterator[bytes]:
    with suppress(zlib.error):
        for position in range(len(data)):
            yield inflater.decompress(data[position : position + 1])
