"""Quantities as people read them."""

_SIZE_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


def time_unit(microseconds: float) -> tuple[str, float]:
    """The unit that suits a time, and its length in microseconds."""
    size = abs(microseconds)
    if size >= 999_500:
        return "s", 1e6
    return ("ms", 1e3) if size >= 999.5 else ("us", 1)


def duration(microseconds: float, sign: str = "") -> str:
    """To three digits, such as `135 ms`. `sign` is that of a format, such as `+`."""
    unit, length = time_unit(microseconds)
    return f"{_three_digits(microseconds / length, sign)} {unit}"


def _three_digits(number: float, sign: str = "") -> str:
    size = abs(number)
    decimals = (
        0 if size >= 99.95 or not size else 1 if size >= 9.995 else 2 if size >= 0.9995 else 3
    )
    return f"{number:{sign},.{decimals}f}"


def size_unit(size: float) -> tuple[str, int]:
    """The unit that suits a number of bytes, and its size."""
    power = 0
    while power < len(_SIZE_UNITS) - 1 and abs(size) >= 1023.5 * 1024**power:
        power += 1
    return _SIZE_UNITS[power], 1024**power


def byte_size(size: float) -> str:
    """To three digits and without trailing zeros, such as `1 MiB` or `12.4 GiB`."""
    unit, length = size_unit(size)
    if round(size) == 1:
        return "1 byte"
    digits = _three_digits(size / length if length > 1 else round(size))
    return f"{digits.rstrip('0').rstrip('.') if '.' in digits else digits} {unit}"
