"""Where the time of traced steps went, as totals or as a trace for Perfetto."""

import warnings

from tfconfig_msgs._support.files import PathLike, writing
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec import FormatWarning
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._loading import AnyStep, load_steps, models_of
from tfconfig_msgs.steps._step import Event, Step
from tfconfig_msgs.steps._step import _restore_step as _restore_step  # Pickles name it here.
from tfconfig_msgs.steps._summary import OpTime, Summary, summarize_steps
from tfconfig_msgs.steps._trace import write_steps

__all__ = ["Event", "OpTime", "Step", "Summary", "load", "summarize", "write_trace"]


def load(*paths: PathLike) -> list[Step]:
    """The steps of profiles, event files, Timeline files, saved messages, and folders of them.

    `-` is standard input. Bad input raises `DecodeError`. A `FormatWarning` tells of suspect
    input, and of what a folder holds beside the steps that were read.
    """
    notes: list[str] = []
    steps = load_steps(paths, None, notes)
    _warn(notes)
    return steps


def summarize(*stats: AnyStep, by: Grouping = "op", depth: int = 1) -> Summary:
    """The totals of steps: each a `Step`, a `StepStats` or a `RunMetadata`, which is not changed.

    A row adds up an op, a node, or a scope to that `depth`. Raises ValueError if there are no
    entries at all.
    """
    return summarize_steps(models_of(stats), by, depth)


def write_trace(path: PathLike, *stats: AnyStep) -> None:
    """Writes the steps as a Chrome trace file. `.gz` is gzipped.

    Raises ValueError if there are no entries at all. Suspect times give a `FormatWarning`.
    """
    steps = models_of(stats)
    with writing(path) as stream:
        _warn(write_steps(stream, steps, ignore_progress))


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, FormatWarning, stacklevel=3)
