"""The sizes in an out-of-memory text, of which many are rounded."""

from typing import NamedTuple

from tfconfig_msgs._support.units import byte_size

# `512B`, `3.5KiB`, `1.00GiB`, or a TPU's `15.75G`. TensorFlow 2.12 follows the locale's comma.
WITH_UNIT = r"[0-9]{1,19}(?:[.,][0-9]{1,2}\s?[KMGTPE](?:iB|\b)|B\b)"
# Nothing shows where a plain number ends, so it must not end the text or go on in the next line.
COUNT = (
    r"[0-9]{1,19}(?![0-9]|[-.,:/][0-9]|[.,]?\s*\Z"
    r"|[.,]?\n[0-9.,]{1,22}(?:[\s)]|\Z|[KMGTPE]?i?B))"
)
SIZE = f"(?:{WITH_UNIT}|{COUNT})"


class Size(NamedTuple):
    """Bytes as printed, and the least and the most that they can stand for."""

    value: int
    low: int
    high: int

    @property
    def is_exact(self) -> bool:
        return self.low == self.high

    def allows(self, other: "Size") -> bool:
        return self.low <= other.high and other.low <= self.high

    def minus(self, other: "Size") -> "Size":
        return Size(self.value - other.value, self.low - other.high, self.high - other.low)

    def exceeds(self, other: "Size") -> bool | None:
        """Whether this size is the larger, or None where the rounding hides the answer."""
        if self.low > other.high:
            return True
        return False if self.high <= other.low else None

    def __str__(self) -> str:
        return byte_size(max(self.value, 0))


def exact(size: int) -> Size:
    return Size(size, size, size)


def parse_size(text: str) -> Size:
    number = text.removesuffix("B").removesuffix("i")
    if number.isdigit():
        return exact(int(number))
    unit = 1024 << 10 * "KMGTPE".index(number[-1])
    whole, decimals = number[:-1].rstrip().replace(",", ".").split(".")
    value = round(float(f"{whole}.{decimals}") * unit)
    # KiB have one decimal. Larger units have two, and lose the lower units before rounding.
    error = int(unit * (0.05 if unit == 1024 or len(decimals) == 1 else 0.006)) + 1
    return Size(value, value - error, value + error)


def is_same_request(size: Size, other: Size) -> bool:
    return aligned(size.low) <= aligned(other.high) and aligned(other.low) <= aligned(size.high)


def aligned(size: int) -> int:
    """The size rounded up to a multiple of 256, as BFC rounds each request."""
    return size + -size % 256
