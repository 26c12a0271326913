"""A record is its length, that length's checksum, the data, and the data's checksum."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tfconfig_msgs._io import (
    CHUNK,
    TOO_LARGE,
    BadCompression,
    Contents,
    DecodeError,
    is_too_large,
    masked_crc,
)

_HEADER, _LENGTH, _CHECKSUM = struct.Struct("<QI"), struct.Struct("<Q"), struct.Struct("<I")
_BETWEEN = struct.Struct("<I12s")
HEADER_SIZE = _HEADER.size
OVERHEAD = _HEADER.size + _CHECKSUM.size
CUT = "is cut short: the file ends early"
_NO_RECORD_FILE = (
    "this is no TFRecord file, plain or compressed with gzip or zlib (SNAPPY and raw deflate are "
    "not read)"
)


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
            offset += sum(map(len, payloads)) + size * OVERHEAD


def framed(data: bytes) -> bytes:
    return b"".join((_header(len(data)), data, _CHECKSUM.pack(masked_crc(data))))


def frames(contents: Contents) -> Iterator[tuple[Batch, list[int]]]:
    """The whole records, with the checksums that they state. The caller verifies those."""
    index = offset = size = 0
    try:
        while True:
            # A chunk holds several records like the last one. A huge one is read by itself.
            if contents.may_read_ahead and size < 4 * CHUNK:
                data = contents.chunk(max(2 * CHUNK, 8 * (size + OVERHEAD) + HEADER_SIZE))
                payloads, checksums, used = _whole_records(data)
                contents.unread(data[used:])
                if payloads:
                    yield Batch(index, offset, payloads), checksums
                    index, offset = index + len(payloads), offset + used
            header = contents.read(HEADER_SIZE)
            if not header:
                return
            payload, checksum = _rest_of_record(contents, header, index, offset)
            yield Batch(index, offset, [payload]), [checksum]
            size = len(payload)
            index, offset = index + 1, offset + size + OVERHEAD
    except BadCompression as error:
        problem = CUT if error.is_cut else f"cannot be read: {error}"
        raise RecordError(index, offset, problem, error.is_cut) from None


def _rest_of_record(
    contents: Contents, header: bytes, index: int, offset: int
) -> tuple[bytes, int]:
    payload = checksum = b""
    if not is_cut_header(header):
        payload = contents.read(payload_size(header, index, offset))
        checksum = contents.read(_CHECKSUM.size)
    if len(checksum) < _CHECKSUM.size:
        contents.hand_back(len(header) + len(payload) + len(checksum))  # The file may yet grow.
        raise RecordError(index, offset, CUT, is_cut=True)
    return payload, int.from_bytes(checksum, "little")


def _whole_records(data: bytes) -> tuple[list[bytes], list[int], int]:
    """The payloads and checksums of the records that a header follows, and their bytes in all."""
    payloads, checksums = [], []
    position, size = 0, stated_size(data[:HEADER_SIZE])
    # One call gives a record's checksum and the next header, which the last record lacks.
    last, unpack = len(data) - OVERHEAD, _BETWEEN.unpack_from
    while size is not None and (end := position + HEADER_SIZE + size) <= last:
        payloads.append(data[end - size : end])
        checksum, header = unpack(data, end)
        checksums.append(checksum)
        position, size = end + 4, stated_size(header)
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


def payload_size(header: bytes, index: int, offset: int) -> int:
    """The size that a header states, or else the error for that record."""
    size = stated_size(header)
    if size is not None and not is_too_large(size):
        return size
    if size is not None:
        raise RecordError(index, offset, TOO_LARGE)
    if index:
        raise RecordError(index, offset, "is damaged: its length's checksum is wrong")
    # The upper half of a length is zero, which a flipped bit leaves nearly so.
    if len(header) == HEADER_SIZE and header[4:8].count(0) >= 3:
        raise RecordError(0, 0, f"is damaged, or {_NO_RECORD_FILE}")
    raise DecodeError(_NO_RECORD_FILE)


def is_cut_header(head: bytes) -> bool:
    if len(head) == HEADER_SIZE:
        return False
    size = int.from_bytes(head[:8], "little")
    return not is_too_large(size) and _header(size).startswith(head)
