"""The checksum of records and checkpoints: CRC-32C, rotated and offset as TensorFlow stores it."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

_OFFSET = 0xA282EAD8


def masked_crc(data: Any) -> int:
    """`data` is bytes, or a contiguous array of them."""
    crc = _crc()(data)
    return ((crc >> 15 | crc << 17) + _OFFSET) & 0xFFFFFFFF


def masked_crcs(payloads: Iterable[bytes]) -> list[int]:
    """`masked_crc` of each, without the cost of its calls."""
    return [((crc >> 15 | crc << 17) + _OFFSET) & 0xFFFFFFFF for crc in map(_crc(), payloads)]


def starts_as_records(head: bytes) -> bool:
    """True if the bytes start with a length and that length's checksum, as a record does."""
    # The upper half of a length is zero, so most other files need no checksum.
    is_possible = len(head) >= 12 and not any(head[4:8])
    return is_possible and masked_crc(head[:8]) == int.from_bytes(head[8:12], "little")


@cache
def _crc() -> Callable[[bytes], int]:
    import google_crc32c  # Late: where it has no wheel, importing it gives a warning.

    value: Callable[[bytes], int] = google_crc32c.value
    return value
