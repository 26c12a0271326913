"""Where a step's time went, as totals or as a trace for Perfetto."""

import warnings

from tfconfig_msgs._support.files import PathLike, writing
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec import FormatWarning
from tfconfig_msgs.steps._events import Stats, checked_steps, read_steps
from tfconfig_msgs.steps._summary import OpTime, Summary, summarize_steps
from tfconfig_msgs.steps._trace import write_steps

__all__ = ["OpTime", "Summary", "summarize", "write_trace"]


def summarize(*stats: Stats) -> Summary:
    """The totals of one or several `StepStats` or `RunMetadata`, which are not changed.

    Raises ValueError if there are no entries at all.
    """
    return summarize_steps(read_steps(checked_steps(stats), ignore_progress))


def write_trace(path: PathLike, *stats: Stats) -> None:
    """Writes the steps, end to end, as a Chrome trace file. `.gz` is gzipped.

    Raises ValueError if there are no entries at all. Suspect times give a `FormatWarning`.
    """
    steps = read_steps(checked_steps(stats), ignore_progress)
    with writing(path) as stream:
        for note in write_steps(stream, steps, ignore_progress):
            warnings.warn(note, FormatWarning, stacklevel=2)
