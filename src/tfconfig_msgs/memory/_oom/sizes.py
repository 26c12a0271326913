"""The sizes in an out-of-memory text, of which many are rounded."""

from typing import NamedTuple

from tfconfig_msgs._support.units import byte_size

# `4096`, `512B`, `3.5KiB` or `1.00GiB`.
SIZE = r"[0-9]{1,19}(?:\.[0-9]{1,2} ?[KMGTPE]iB|B\b|(?![0-9]|\.[0-9]))"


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
        """None where the rounding hides the answer."""
        if self.low > other.high:
            return True
        return False if self.high <= other.low else None

    def __str__(self) -> str:
        return byte_size(max(self.value, 0))


def exact(size: int) -> Size:
    return Size(size, size, size)


def parse_size(text: str) -> Size:
    if not text.endswith("iB"):
        return exact(int(text.removesuffix("B")))
    unit = 1024 << 10 * "KMGTPE".index(text[-3])
    value = round(float(text[:-3]) * unit)
    # KiB have one decimal. Larger units have two, and lose the lower units before rounding.
    error = int(unit * (0.05 if unit == 1024 else 0.006)) + 1
    return Size(value, value - error, value + error)
