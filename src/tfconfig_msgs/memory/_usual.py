"""The fast path: a pattern for each type of record, exactly as TensorFlow prints them.

They take only what `text_format` reads the same way: numbers in range and without a leading zero,
strings of plain ASCII, fields in order.
"""

import re
from collections.abc import Callable

from tfconfig_msgs.memory._lines import LABEL


def _field(name: str, value: str = "([1-9][0-9]{0,17})") -> str:
    # An empty alternative is much faster than `?` on a group.
    return f"(?:{name}: {value} |)"


def _string(name: str) -> str:
    return _field(name, r'"([ !#-\[\]-~]{0,20000})"')


_OPEN = r"\{ (?:goo\.gle/[a-z]{1,20} {1,20}|)"
# tf.function's ids have up to 19 digits. The few that come close to 2**63 take the slow path.
_STEP = _field("step_id", "(-?(?:[1-9][0-9]{0,17}|[1-8][0-9]{18}|9[01][0-9]{17}))")
_KERNEL, _ALLOCATOR, _ID = (
    _string("kernel_name"),
    _string("allocator_name"),
    _field("allocation_id"),
)
_TENSOR = (
    rf"tensor \{{ {_field('dtype', '(DT_[A-Z0-9_]{1,40})')}"
    r"shape \{ ((?:dim \{ (?:size: [1-9][0-9]{0,17} |)\} ){0,32})\} "
    rf"allocation_description \{{ {_field('requested_bytes')}{_field('allocated_bytes')}"
    rf"{_ALLOCATOR}{_ID}{_field('has_single_reference', '(t)rue')}{_field('ptr')}\}} \}} "
)
_OPERATION = _string("operation")
_BODIES = {
    "TensorDeallocation": _ID + _ALLOCATOR,
    "TensorAllocation": _STEP + _KERNEL + _TENSOR,
    "TensorOutput": _STEP + _KERNEL + _field("index", "([1-9][0-9]{0,8})") + _TENSOR,
    "RawAllocation": _STEP + _OPERATION + _field("num_bytes") + _field("ptr") + _ID + _ALLOCATOR,
    "RawDeallocation": _STEP + _OPERATION + _ID + _ALLOCATOR + _field("deferred", "(t)rue"),
    "Step": _STEP + _string("handle"),
}
_CLOSE = r"\}(?: timestamp [0-9]+|)\r?\Z"
_Matcher = Callable[[bytes, int], re.Match[bytes] | None]

# Finds the first label of a line. Its group is the key of the pattern for what follows.
find_label = re.compile(LABEL + rb"(?: MemoryLog(\w{4,18}) |)").search
PATTERNS: dict[bytes, _Matcher] = {
    name.encode(): re.compile((_OPEN + body + _CLOSE).encode()).match
    for name, body in _BODIES.items()
}
