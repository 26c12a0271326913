"""Each type of record as TensorFlow prints it: its fields, their order and their patterns.

    MemoryLogTensorDeallocation { allocation_id: 7 allocator_name: "cpu" }

A pattern captures each value in a group, and other modules go by the order of those groups.
A pattern takes only what `text_format` reads alike: numbers in range and without a leading zero,
strings of plain ASCII, fields in order.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tfconfig_msgs.pb import log_memory_pb2 as log
from tfconfig_msgs.pb.types_pb2 import DataType

LogMessage = (
    log.MemoryLogStep
    | log.MemoryLogTensorAllocation
    | log.MemoryLogTensorDeallocation
    | log.MemoryLogTensorOutput
    | log.MemoryLogRawAllocation
    | log.MemoryLogRawDeallocation
)
DTYPES = {name.encode(): number for name, number in DataType.items()}


@dataclass(slots=True)
class Field:
    """A scalar field. `convert` makes its value from the captured text."""

    name: str
    value_pattern: str
    convert: Callable[[bytes], object]


@dataclass(slots=True)
class Layout:
    """A type of record: its scalar fields in order, and whether `tensor { ... }` follows them."""

    message_type: type[LogMessage]
    fields: list[Field]
    has_tensor: bool = False

    def pattern(self) -> str:
        """Matches from the record's opening brace to the end of the line."""
        body = _fields_pattern(self.fields)
        if self.has_tensor:
            body += _TENSOR
        return _OPEN + body + _CLOSE


def _number(name: str, digits: str = "[1-9][0-9]{0,17}") -> Field:
    return Field(name, f"(?P<{name}>{digits})", int)


def _string(name: str) -> Field:
    # Printable ASCII, except the quote and the backslash.
    return Field(name, rf'"(?P<{name}>[ !#-\[\]-~]{{0,20000}})"', bytes.decode)


def _flag(name: str) -> Field:
    # Only `t` is captured, because Python does not allocate a string of one byte.
    return Field(name, f"(?P<{name}>t)rue", bool)


def _fields_pattern(fields: Iterable[Field]) -> str:
    # Each field is optional. An empty alternative is much faster than `?` on a group.
    return "".join(f"(?:{field.name}: {field.value_pattern} |)" for field in fields)


# tf.function's ids have up to 19 digits. The few that come close to 2**63 go to the slow parser.
_STEP_ID = _number(
    "step_id",
    "-?(?:[1-8][0-9]{0,18}|9[0-9]{0,17}|9[01][0-9]{17}|92[01][0-9]{16}|922[0-2][0-9]{15})",
)
_KERNEL_NAME = _string("kernel_name")
_OPERATION = _string("operation")
_ALLOCATION_ID = _number("allocation_id")
_ALLOCATOR_NAME = _string("allocator_name")
_PTR = _number("ptr")

# Each record's layout, by the name of its type without `MemoryLog`.
LAYOUTS = {
    b"Step": Layout(log.MemoryLogStep, [_STEP_ID, _string("handle")]),
    b"TensorAllocation": Layout(
        log.MemoryLogTensorAllocation, [_STEP_ID, _KERNEL_NAME], has_tensor=True
    ),
    b"TensorDeallocation": Layout(
        log.MemoryLogTensorDeallocation, [_ALLOCATION_ID, _ALLOCATOR_NAME]
    ),
    b"TensorOutput": Layout(
        log.MemoryLogTensorOutput,
        [_STEP_ID, _KERNEL_NAME, _number("index", "[1-9][0-9]{0,8}")],
        has_tensor=True,
    ),
    b"RawAllocation": Layout(
        log.MemoryLogRawAllocation,
        [_STEP_ID, _OPERATION, _number("num_bytes"), _PTR, _ALLOCATION_ID, _ALLOCATOR_NAME],
    ),
    b"RawDeallocation": Layout(
        log.MemoryLogRawDeallocation,
        [_STEP_ID, _OPERATION, _ALLOCATION_ID, _ALLOCATOR_NAME, _flag("deferred")],
    ),
}

ALLOCATION_DESCRIPTION = [
    _number("requested_bytes"),
    _number("allocated_bytes"),
    _ALLOCATOR_NAME,
    _ALLOCATION_ID,
    _flag("has_single_reference"),
    _PTR,
]
# tensor { dtype: DT_FLOAT shape { dim { size: 2 } } allocation_description { ptr: 64 } }
_TENSOR = (
    r"tensor \{ (?:dtype: (?P<dtype>DT_[A-Z0-9_]{1,40}) |)"
    r"shape \{ (?P<shape>(?:dim \{ (?:size: [1-9][0-9]{0,17} |)\} ){0,32})\} "
    # An empty tensor has no allocation. Any other has a size, which tells the two apart.
    r"(?:allocation_description \{ (?=requested)"
    + _fields_pattern(ALLOCATION_DESCRIPTION)
    + r"\} |)\} "
)
# Newer protobufs begin their debug text with a marker such as `goo.gle/debugproto`.
_OPEN = r"\{ (?:goo\.gle/[a-z]{1,20} {1,20}|)"
_CLOSE = r"\}(?: timestamp [0-9]+|)\r?\Z"
