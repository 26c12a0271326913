"""What a profile holds."""

from dataclasses import dataclass, field

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.memory._curve import Point


@public("tfconfig_msgs.memory")
@dataclass(frozen=True, slots=True)
class Buffer:
    """One allocation. A raw one has its operation as `kernel`, and neither `dtype` nor `shape`."""

    bytes: int
    kernel: str
    dtype: str | None
    shape: tuple[int, ...] | None
    line: int


@public("tfconfig_msgs.memory")
@dataclass(frozen=True)
class Allocator:
    """One allocator's figures. Buffers and kernels come largest first.

    `peak_step` is the step that was running at the peak, or None before the first. `after_step`
    has the live bytes by step id, for at most 1,000 evenly spaced steps and the last.
    """

    peak_bytes: int
    peak_line: int
    peak_step: int | None
    at_peak: list[Buffer]
    peak_by_kernel: dict[str, int]
    live_bytes: int
    at_end: list[Buffer]
    after_step: dict[int, int]
    _curve: list[Point] = field(repr=False, compare=False)  # For the plot.


@public("tfconfig_msgs.memory")
@dataclass(frozen=True)
class Profile:
    """The live bytes of a log, and what could not be counted among them.

    Allocations without an id cannot be paired with their frees, and a free of an allocation that
    was never logged has no size. `warnings` names the first bad lines.
    """

    allocators: dict[str, Allocator]
    untracked_allocations: int
    untracked_bytes: int
    unmatched_frees: int
    bad_lines: int
    warnings: list[str]
    _step_starts: list[tuple[int, int]] = field(repr=False, compare=False)  # Line, and step id.

    @property
    def is_lower_bound(self) -> bool:
        """True if the log shows memory that the peaks leave out."""
        return bool(self.untracked_allocations or self.unmatched_frees or self.bad_lines)
