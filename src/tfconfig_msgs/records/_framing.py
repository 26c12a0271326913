"""A record is its length, that length's checksum, the data, and the data's checksum."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from tfconfig_msgs._support.files import DAMAGED_GZIP
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.records._checksum import masked_crc

_HEADER, _LENGTH, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<Q"), struct.Struct("<I")
HEADER_SIZE = _HEADER.size
_OVERHEAD = _HEADER.size + _CHECKSUM.size
_CHUNK = 1 << 15
MAX_RECORD = 512 << 20
TOO_LARGE = f"is larger than {MAX_RECORD >> 20} MiB, which is the limit"
NO_RECORD_FILE = "this is no TFRecord file"


class RecordError(DecodeError):
    """Reading cannot go on. `offset` counts bytes after decompression."""

    def __init__(self, index: int, offset: int, problem: str, is_cut: bool = False) -> None:
        super().__init__(f"record {index}, at byte {offset}, {problem}")
        self.offset, self.is_cut = offset, is_cut


class Batch(NamedTuple):
    """Records in a row, and the place of the first. Small ones cost far less together."""

    first: int
    offset: int
    payloads: list[bytes]

    def parts(self, size: int) -> Iterator["Batch"]:
        offset = self.offset
        for start in range(0, len(self.payloads), size):
            payloads = self.payloads[start : start + size]
            yield Batch(self.first + start, offset, payloads)
            offset += sum(map(len, payloads)) + size * _OVERHEAD


def framed(data: bytes) -> bytes:
    return b"".join((_header(len(data)), data, _CHECKSUM.pack(masked_crc(data))))


def frames(stream: Any, head: bytes = b"") -> Iterator[tuple[Batch, list[int]]]:
    """The whole records, with the checksums that they state. The caller verifies those.

    `stream` is buffered, and `head` is what has been read of it.
    """
    index = offset = 0
    try:
        data = head or stream.read1(_CHUNK)
        while data:
            payloads, checksums, used = _whole_records(data)
            if payloads:
                yield Batch(index, offset, payloads), checksums
                index, offset = index + len(payloads), offset + used
            data = data[used:] or stream.read1(_CHUNK)
            if len(data) < HEADER_SIZE:
                data += stream.read(HEADER_SIZE - len(data))
            if not data:
                return
            size = stated_size(data[:HEADER_SIZE])
            if size is None:
                raise _bad_header(data[:HEADER_SIZE], index, offset)
            if size > MAX_RECORD:
                raise RecordError(index, offset, TOO_LARGE)
            if len(data) < size + _OVERHEAD:
                data += stream.read(size + _OVERHEAD - len(data))
                if len(data) < size + _OVERHEAD:
                    raise EOFError
    except EOFError:
        raise RecordError(index, offset, "is cut short: the file ends early", True) from None
    except DAMAGED_GZIP as error:
        problem = f"cannot be read: the compressed data is damaged ({error})"
        raise RecordError(index, offset, problem) from None


def _whole_records(data: bytes) -> tuple[list[bytes], list[int], int]:
    """The payloads and the checksums with which `data` starts, and how many bytes those take."""
    payloads, position = [], 0
    checksums: list[int] = []
    last, unpack = len(data) - _CHECKSUM.size, _CHECKSUM.unpack_from
    while (size := stated_size(data[position : (start := position + HEADER_SIZE)])) is not None:
        if (end := start + size) > last:
            break
        payloads.append(data[start:end])
        checksums += unpack(data, end)
        position = end + 4
    return payloads, checksums, position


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
