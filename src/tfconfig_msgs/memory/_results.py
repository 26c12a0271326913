"""What a profile holds. Fields that 0.1.0 lacked have defaults, so that its pickles open."""

from dataclasses import dataclass, field
from typing import Literal

from tfconfig_msgs._runtime.public import opens_old_pickles, public

Role = Literal["main", "tf.data", "other"]


@public("tfconfig_msgs.memory")
@dataclass(frozen=True, slots=True)
class Buffer:
    """One allocation. A raw allocation has its operation as `kernel`, and no `dtype` or `shape`.

    An eager op's buffer has the `kernel` and the `line` of the first output that shows it.
    """

    bytes: int
    kernel: str
    dtype: str | None
    shape: tuple[int, ...] | None
    line: int


@public("tfconfig_msgs.memory")
@dataclass(frozen=True)
class Growth:
    """What one kernel holds more of with each call. A dimension that varies is None.

    Of buffers that no function reads, the log shows only the number: `buffers_per_call`.
    """

    kernel: str | None
    shape: tuple[int | None, ...] | None
    bytes_per_call: int | None
    buffers_per_call: float | None = None


@public("tfconfig_msgs.memory")
@opens_old_pickles
@dataclass(frozen=True)
class Allocator:
    """One allocator's figures. Buffers, kernels and growth come largest first.

    `peak_step` is the id of the step that was running at the peak, or None before the first.
    `peak_function` says whose step that was, and `peak_call` which call of the main function had
    last begun. `after_step` has the live bytes by step id, and `after_call` by the number of the
    call, each for at most 1,000 evenly spaced ones and the last. `unfreed_bytes` are those of
    buffers that show only as outputs and are never freed, so count only until their last output.
    `rises` has the bytes that kernels gained too unevenly for `growth`, from 1 MiB in all.

    From a profile, a call is a step, a kernel is an op, and lines are 0. Only a profile gives the
    capacity, what was in use when the capture began, the peak of the whole process, and the part
    of the peak that is older than the capture, which `peak_by_kernel` leaves out.
    """

    peak_bytes: int
    peak_line: int
    peak_step: int | None
    at_peak: list[Buffer]
    peak_by_kernel: dict[str, int]
    live_bytes: int
    at_end: list[Buffer]
    after_step: dict[int, int]
    peak_call: int | None = None
    peak_function: Role | None = None
    after_call: dict[int, int] = field(default_factory=dict)
    growth: list[Growth] = field(default_factory=list)
    unfreed_bytes: int = 0
    limit_bytes: int | None = None
    start_bytes: int | None = None
    lifetime_peak_bytes: int | None = None
    older_at_peak_bytes: int | None = None
    rises: dict[str, int] = field(default_factory=dict)


@public("tfconfig_msgs.memory")
@opens_old_pickles
@dataclass(frozen=True)
class Profile:
    """The live bytes of a log or a profile, and what could not be counted among them.

    Allocations without an id cannot be paired with their frees, and `unmatched_frees` have no
    size. `warnings` names the first bad lines. `caveats` are the likely reasons for a true peak
    well above the log's. `calls` counts the main function's calls, and `steps` all steps.
    `blind_spots` are the reasons why memory could grow unseen.
    """

    allocators: dict[str, Allocator]
    untracked_allocations: int
    untracked_bytes: int
    unmatched_frees: int
    bad_lines: int
    warnings: list[str]
    caveats: list[str] = field(default_factory=list)
    calls: int = 0
    steps: int = 0
    blind_spots: list[str] = field(default_factory=list)

    @property
    def is_lower_bound(self) -> bool:
        """True if the log shows memory that the peaks leave out."""
        return bool(
            self.untracked_allocations
            or self.unmatched_frees
            or self.bad_lines
            or any(allocator.unfreed_bytes for allocator in self.allocators.values())
        )


def allocator_label(name: str) -> str:
    """An allocator's name for display. A TPU's allocators have only a number."""
    return f"device {name}" if name.isdigit() else name
