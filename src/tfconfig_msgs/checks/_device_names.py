"""Reads device filters and `visible_device_list` as TensorFlow does."""

import re

_NAME = r"[A-Za-z][A-Za-z0-9_]*"
_PART = re.compile(
    rf"job:(?:{_NAME}|\*)"
    rf"|(?:replica|task|(?P<legacy>cpu|CPU|gpu|GPU)):(?P<number>[0-9]+|\*)"
    rf"|device:(?P<type>{_NAME}|\*)(?::(?P<id>[0-9]+|\*))?"
)
_LOCAL_NAME = re.compile(rf"(?P<type>{_NAME}):(?P<id>[0-9]+)")
_VISIBLE = re.compile(r"(?:[^:]*:)?\s*(?P<id>[+-]?[0-9]{1,30})\s*", re.ASCII)


def filtered_type(name: str) -> str | None:
    """The device type that a filter names, "" if it names none, or None if it is no device name."""
    if local := _LOCAL_NAME.fullmatch(name):
        return local["type"] if _fits_uint64(local["id"]) else None
    if name == "/":
        return ""
    before, *parts = name.split("/")
    if before:
        return None
    device_type = ""
    for text in parts:
        part = _PART.fullmatch(text)
        if part is None or not _fits_uint64(part["number"] or part["id"] or ""):
            return None
        device_type = (part["legacy"] or "").upper() or part["type"] or device_type
    return device_type.strip("*")


def visible_id(entry: str) -> int | None:
    """The number of one comma-separated entry, `1` or `TYPE:1`. TensorFlow ignores the type."""
    match = _VISIBLE.fullmatch(entry)
    return int(match["id"]) if match and -(2**31) <= int(match["id"]) < 2**31 else None


def _fits_uint64(number: str) -> bool:
    digits = number.strip("*").lstrip("0")
    return len(digits) <= 20 and int(digits or 0) < 2**64
