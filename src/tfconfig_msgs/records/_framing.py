"""A record is its length, that length's checksum, the data, and the data's checksum."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

from tfconfig_msgs._support.files import DAMAGED_GZIP
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.records._checksum import masked_crc

_HEADER, _LENGTH, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<Q"), struct.Struct("<I")
HEADER_SIZE = _HEADER.size
_OVERHEAD = _HEADER.size + _CHECKSUM.size
MAX_RECORD = 512 << 20
TOO_LARGE = f"is larger than {MAX_RECORD >> 20} MiB, which is the limit"
NO_RECORD_FILE = "this is no TFRecord file"


class RecordError(DecodeError):
    """Reading cannot go on. `offset` counts bytes after decompression."""

    def __init__(self, index: int, offset: int, problem: str, is_cut: bool = False) -> None:
        super().__init__(f"record {index}, at byte {offset}, {problem}")
        self.offset, self.is_cut = offset, is_cut


def framed(data: bytes) -> bytes:
    return b"".join((_header(len(data)), data, _CHECKSUM.pack(masked_crc(data))))


def frames(stream: IO[bytes], head: bytes = b"") -> Iterator[tuple[int, bytes, int]]:
    """The offset, the data and the stated checksum of each whole record.

    `head` is the first header, if it has been read. The caller verifies the data.
    """
    index = offset = 0
    read, unpack = stream.read, _CHECKSUM.unpack
    try:
        head = head or read(HEADER_SIZE)
        while head:
            size = stated_size(head)
            if size is None:
                raise _bad_header(head, index, offset)
            if size > MAX_RECORD:
                raise RecordError(index, offset, TOO_LARGE)
            data, tail = read(size), read(4)
            if len(tail) < 4:
                raise EOFError
            yield offset, data, unpack(tail)[0]
            index += 1
            offset += size + _OVERHEAD
            head = read(HEADER_SIZE)
    except EOFError:
        raise RecordError(index, offset, "is cut short: the file ends early", True) from None
    except DAMAGED_GZIP as error:
        problem = f"cannot be read: the compressed data is damaged ({error})"
        raise RecordError(index, offset, problem) from None


@lru_cache(maxsize=4096)  # Records come by the million, in far fewer sizes.
def stated_size(header: bytes) -> int | None:
    """None unless these are the bytes of one header, with the right checksum."""
    if len(header) != HEADER_SIZE:
        return None
    size, checksum = _HEADER.unpack(header)
    return int(size) if masked_crc(header[:8]) == checksum else None


@lru_cache(maxsize=4096)
def _header(size: int) -> bytes:
    return _HEADER.pack(size, masked_crc(_LENGTH.pack(size)))


def _bad_header(head: bytes, index: int, offset: int) -> Exception:
    if len(head) < HEADER_SIZE:
        size = int.from_bytes(head[:8], "little")
        if size <= MAX_RECORD and _header(size).startswith(head):
            return EOFError()
    # The upper half of a length is zero, which a flipped bit leaves nearly so.
    elif not index and head[4:8].count(0) >= 3:
        return RecordError(0, 0, f"is damaged, or {NO_RECORD_FILE}: its length's checksum is wrong")
    if not index:
        return DecodeError(NO_RECORD_FILE)
    return RecordError(index, offset, "is damaged: its length's checksum is wrong")
