"""A step as users see it."""

from dataclasses import dataclass, field

from tfconfig_msgs._runtime.public import public
from tfconfig_msgs.steps._model import Kind, RawEvent, StepModel, Track
from tfconfig_msgs.steps._stored import State, restored, stored


@public("tfconfig_msgs.steps")
@dataclass(frozen=True, slots=True)
class Event:
    """One run of a node, a kernel, a copy or a stage of the input pipeline.

    `start_us` counts from the step's start. `self_us` is the duration less that of nested work.
    `thread` is the thread or the stream, and empty where the trace does not say.
    """

    node: str
    op: str
    kind: Kind
    device: str
    thread: str
    start_us: float
    duration_us: float
    self_us: float


@public("tfconfig_msgs.steps")
@dataclass(frozen=True)
class Step:
    """One traced run, or one step of a profile, as `load` gives it.

    `gap_us` runs from this step's end to the next's start: 0 for the last step, and in a `Session`.
    """

    name: str
    span_us: float
    input_wait_us: float
    _model: StepModel = field(repr=False, hash=False)
    gap_us: float = 0.0

    def events(self) -> list[Event]:
        """The step's work, in order of its start."""
        model = self._model
        events = [event_of(model, track, raw) for track in model.tracks for raw in track.events]
        return sorted(events, key=lambda event: event.start_us)

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_step, (stored(self._model),)


def step_of(model: StepModel) -> Step:
    gap = (model.timing.gap or 0) if model.timing else 0
    return Step(model.name, model.span / 1000, model.input_wait / 1000, model, gap / 1000)


def event_of(model: StepModel, track: Track, raw: RawEvent) -> Event:
    start, duration, self_time, node, op, _, thread, _ = raw
    times = (start - model.origin) / 1000, duration / 1000, self_time / 1000
    return Event(node, op, track.kind, track.device, thread, *times)


@public("tfconfig_msgs.steps")
def _restore_step(state: State) -> Step:
    """Stored pickles call this by its name."""
    return step_of(restored(state))
