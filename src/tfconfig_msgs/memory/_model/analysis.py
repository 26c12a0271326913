"""What a reader gives: the results, and what it takes to draw them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tfconfig_msgs.memory._model.curve import Curve, draw
from tfconfig_msgs.memory._model.events import Event
from tfconfig_msgs.memory._oom.failures import Failure
from tfconfig_msgs.memory._results import Profile


@dataclass(frozen=True)
class Timeline:
    """The events of one process, which can be gone through again. Allocators are by name."""

    batches: Callable[[], Iterable[list[Event]]]
    numbers: dict[str, int]
    peaks: dict[str, int]  # The position of each allocator's peak.
    call_starts: list[tuple[int, int]]  # A position, and the call's number.
    end: int


@dataclass(frozen=True)
class Analysis:
    """`emptiness` says why there are no allocations at all, and what to switch on."""

    profile: Profile
    timelines: list[Timeline]
    emptiness: str | None = None
    failures: list[Failure] = field(default_factory=list)
    is_capture: bool = False  # In a profiler's capture, positions are times and calls are steps.

    def curves(self, kernels: dict[str, list[str]]) -> dict[str, Curve]:
        """For each of these allocators, its live bytes split by the given kernels."""
        curves: dict[str, Curve] = {}
        for timeline in self.timelines:
            names = kernels.keys() & timeline.numbers.keys()
            curves |= {name: Curve(kernels[name], timeline.end) for name in names}
            if by_number := {timeline.numbers[name]: curves[name] for name in names}:
                draw(timeline.batches(), by_number, timeline.end)
        return curves
