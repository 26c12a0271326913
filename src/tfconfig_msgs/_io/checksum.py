"""The checksum of records and checkpoints: CRC-32C, rotated and offset as TensorFlow stores it."""

from collections.abc import Iterable
from functools import cache
from typing import Any

_OFFSET = 0xA282EAD8


def masked_crc(data: bytes) -> int:
    return _masked(_library().value(data))


def masked_crcs(payloads: Iterable[bytes]) -> list[int]:
    """`masked_crc` of each, without the cost of its calls."""
    crcs = map(_library().value, payloads)
    return [((crc >> 15 | crc << 17) + _OFFSET) & 0xFFFFFFFF for crc in crcs]


def masked_crc_of_parts(parts: Iterable[Any]) -> int:
    """Each part is bytes, or a flat array of them."""
    crc, extend = 0, _library().extend
    for part in parts:
        crc = extend(crc, part)
    return _masked(crc)


def starts_as_records(head: bytes) -> bool:
    """True if the bytes start with a length and that length's checksum, as a record does."""
    # The upper half of a length is zero, so most other files need no checksum.
    is_possible = len(head) >= 12 and not any(head[4:8])
    return is_possible and masked_crc(head[:8]) == int.from_bytes(head[8:12], "little")


def _masked(crc: int) -> int:
    return ((crc >> 15 | crc << 17) + _OFFSET) & 0xFFFFFFFF


@cache
def _library() -> Any:
    import google_crc32c  # Late: where it has no wheel, importing it gives a warning.

    return google_crc32c
