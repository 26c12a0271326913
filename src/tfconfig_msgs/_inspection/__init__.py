"""Opens a file of whatever type, and shows it briefly. `inspect` and `diff` print the result."""

from tfconfig_msgs._inspection.change_view import (
    change_as_json,
    difference_as_json,
    difference_lines,
    sides_of,
)
from tfconfig_msgs._inspection.contents import contents_of, located, type_to_compare, what_it_is
from tfconfig_msgs._inspection.model_view import model_lines, summary_as_json
from tfconfig_msgs._inspection.partial_models import overview
from tfconfig_msgs._inspection.record_files import RecordFile, batches_of
from tfconfig_msgs._inspection.selection import Part, raw, select
from tfconfig_msgs._inspection.signatures import signature_lines
from tfconfig_msgs._inspection.view import lines_of

__all__ = [
    "Part",
    "RecordFile",
    "batches_of",
    "change_as_json",
    "contents_of",
    "difference_as_json",
    "difference_lines",
    "lines_of",
    "located",
    "model_lines",
    "overview",
    "raw",
    "select",
    "sides_of",
    "signature_lines",
    "summary_as_json",
    "type_to_compare",
    "what_it_is",
]
