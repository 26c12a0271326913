"""What the first bytes of a file say about its kind."""

import struct
import zlib

import pytest

from tfconfig_msgs._io import masked_crc, starts_as_records
from tfconfig_msgs._io.compression import compression_by_mark


def header(size):
    length = struct.pack("<Q", size)
    return length + struct.pack("<I", masked_crc(length))


@pytest.mark.parametrize("size", [0, 255, 2**16, 2**24, 2**31 - 1])
def test_a_first_record_of_any_size(size):
    assert starts_as_records(header(size))
    assert not starts_as_records(header(size)[:11])
    assert not any(starts_as_records(header(size)[:8] + bytes([byte] * 4)) for byte in (0, 255))
    assert not any(starts_as_records(header(size + 2**bits)) for bits in (32, 56))


def test_a_zlib_header_is_what_zlib_accepts():
    def is_accepted(start):
        try:
            return zlib.decompressobj().decompress(start) == b""
        except zlib.error:
            return False

    starts = [number.to_bytes(2, "big") for number in range(2**16)]
    marked = {start for start in starts if compression_by_mark(start + bytes(10)) == "zlib"}
    assert marked == set(filter(is_accepted, starts))
