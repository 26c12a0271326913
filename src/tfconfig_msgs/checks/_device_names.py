"""Reads device filters and `visible_device_list` as TensorFlow does."""

import re
from typing import NamedTuple

_NAME = r"[A-Za-z][A-Za-z0-9_]*"
_PART = re.compile(
    rf"job:(?:{_NAME}|\*)"
    rf"|(?:replica|task|(?P<legacy>cpu|CPU|gpu|GPU)):(?P<number>[0-9]+|\*)"
    rf"|device:(?P<type>{_NAME}|\*)(?::(?P<id>[0-9]+|\*))?"
)
_LOCAL_NAME = re.compile(rf"(?P<type>{_NAME}):(?P<id>[0-9]+)")
_VISIBLE = re.compile(r"(?:(?P<type>[^:]*):)?\s*(?P<id>[+-]?[0-9]{1,30})\s*", re.ASCII)


class VisibleDevice(NamedTuple):
    type: str
    id: int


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


def visible_device(entry: str) -> VisibleDevice | None:
    """One comma-separated entry, `1` or `TYPE:1`, or None if it is neither."""
    match = _VISIBLE.fullmatch(entry)
    if match is None or not -(2**31) <= int(match["id"]) < 2**31:
        return None
    return VisibleDevice("GPU" if match["type"] is None else match["type"], int(match["id"]))


def _fits_uint64(number: str) -> bool:
    digits = number.strip("*").lstrip("0")
    return len(digits) <= 20 and int(digits or 0) < 2**64
