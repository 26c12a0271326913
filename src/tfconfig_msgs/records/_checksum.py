"""The checksum of TensorFlow's records: CRC-32C, which the standard library lacks.

A CRC is the remainder of a polynomial, whose coefficients are the data's bits. Here they are one
large integer, because a loop over the bytes would take longer than all else in reading a trace.
"""

from functools import cache

_DIVISOR = 0x1_1EDC6F41
_ONES = 0xFFFFFFFF
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))  # The low bit comes first.


def masked_crc(data: bytes) -> int:
    """Rotated and offset, as TensorFlow stores it."""
    polynomial = int.from_bytes(data.translate(_MIRRORED), "big") << 32 ^ _ONES << 8 * len(data)
    crc = int.from_bytes(_remainder(polynomial).to_bytes(4, "big").translate(_MIRRORED), "little")
    crc ^= _ONES
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & _ONES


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
