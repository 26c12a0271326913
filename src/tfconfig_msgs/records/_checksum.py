"""The checksum of TensorFlow's records: CRC-32C, which the standard library lacks.

google-crc32c computes it where that is installed. Otherwise short data goes through a table. For
long data a loop over the bytes is too slow: a CRC is the remainder of a polynomial whose
coefficients are the data's bits, and here they are one large integer.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module

_DIVISOR = 0x1_1EDC6F41
_ONES = 0xFFFFFFFF
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # The low bit comes first.
_SHORT = 300  # Bytes, up to which the table is faster.


def masked_crc(data: bytes) -> int:
    return masked_crcs([data])[0]


def masked_crcs(payloads: list[bytes]) -> list[int]:
    """Rotated and offset, as TensorFlow stores them."""
    return [((crc >> 15 | crc << 17) + 0xA282EAD8) & _ONES for crc in map(_crc, payloads)]


def crc_in_python(data: bytes) -> int:
    if len(data) > _SHORT:
        return _divided(data, _ONES) ^ _ONES
    crc, table = _ONES, _table()
    for byte in data:
        crc = table[crc & 0xFF ^ byte] ^ crc >> 8
    return crc ^ _ONES


def _fastest() -> Callable[[bytes], int]:
    try:
        # Not the package's own `value`: without its C part, that is slower than this module.
        value: Callable[[bytes], int] = import_module("google_crc32c.cext").value
    except ImportError:
        return crc_in_python
    return value


_crc = _fastest()


@cache
def _table() -> list[int]:
    return [_divided(bytes([byte]), 0) for byte in range(256)]


def _divided(data: bytes, start: int) -> int:
    polynomial = int.from_bytes(data.translate(_MIRRORED), "big") << 32 ^ start << 8 * len(data)
    return int.from_bytes(_remainder(polynomial).to_bytes(4, "big").translate(_MIRRORED), "little")


def _remainder(polynomial: int) -> int:
    while (size := polynomial.bit_length()) > 128:
        # The upper part is a multiple of x**split, which leaves the same remainder as a short one.
        split = 1 << (size - 1).bit_length() - 1
        upper = polynomial >> split
        polynomial ^= upper << split ^ _product(upper, _power_of_x(split))
    while (size := polynomial.bit_length()) > 32:
        polynomial ^= _DIVISOR << size - 33
    return polynomial


@cache
def _power_of_x(exponent: int) -> int:
    """Its remainder, for an exponent that is a power of two."""
    if exponent == 1:
        return 0b10
    root = _power_of_x(exponent // 2)
    return _remainder(_product(root, root))


def _product(long: int, short: int) -> int:
    """Without carries."""
    product = 0
    for bit in range(short.bit_length()):
        if short >> bit & 1:
            product ^= long << bit
    return product
