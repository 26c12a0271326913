"""Opens a file of whatever type, and shows it briefly. `tfmsgs inspect` prints the result."""

from tfconfig_msgs._inspection.contents import (
    RecordFile,
    contents_of,
    what_it_is,
)
from tfconfig_msgs._inspection.selection import Part, raw, select
from tfconfig_msgs._inspection.signatures import signature_lines
from tfconfig_msgs._inspection.view import lines_of

__all__ = [
    "Part",
    "RecordFile",
    "contents_of",
    "lines_of",
    "raw",
    "select",
    "signature_lines",
    "what_it_is",
]
