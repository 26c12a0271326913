"""Where the time of steps went: totals, the critical path, comparisons, and traces."""

from collections.abc import Iterable
from itertools import chain
from os import PathLike

from tfconfig_msgs._io import File, expanded, warn_caller, writing
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.steps._account import Account
from tfconfig_msgs.steps._critical_path import caveats, critical_links
from tfconfig_msgs.steps._gate.comparison import Change, Comparison, compare_steps
from tfconfig_msgs.steps._grouping import Grouping
from tfconfig_msgs.steps._input.loading import AnyStep, load_steps, models_of
from tfconfig_msgs.steps._origins import each_once, note_common_files
from tfconfig_msgs.steps._output.trace import write_steps
from tfconfig_msgs.steps._step import Event, Step, event_of
from tfconfig_msgs.steps._step import _restore_step as _restore_step  # Pickles name it here.
from tfconfig_msgs.steps._summary import OpTime, Summary, summarize_steps

__all__ = [
    "Account",
    "Change",
    "Comparison",
    "Event",
    "OpTime",
    "Step",
    "Summary",
    "compare",
    "critical_path",
    "load",
    "summarize",
    "write_trace",
]


def load(*paths: File) -> list[Step]:
    """The steps of profiles, event files, Timeline files, saved messages, and folders of them.

    A path can be a pattern or an open file, and `-` is standard input. Bad input raises
    `DecodeError`. A `FormatWarning` tells of suspect input, and of what else a folder holds.
    """
    notes: list[str] = []
    files = [expanded([path]) if isinstance(path, str | PathLike) else [path] for path in paths]
    steps = load_steps(chain.from_iterable(files), None, notes)
    warn_caller(notes)
    return steps


def summarize(*stats: AnyStep, by: Grouping = "op", depth: int = 1) -> Summary:
    """The totals of steps: each a `Step`, a `StepStats` or a `RunMetadata`, which is not changed.

    A row adds up an op, a node, a scope to that `depth`, or a Keras layer with its gradients.
    Raises ValueError if there are no entries at all.
    """
    return summarize_steps(models_of(stats), by, depth)


def critical_path(step: AnyStep) -> list[Event]:
    """The events that decided the step's end, in order. The gaps between them are waits.

    A profile has no critical path. A `FormatWarning` says so, and tells of loops and GPUs on one.
    """
    (model,) = models_of([step])
    links = critical_links(model)
    warn_caller(caveats(model, links))
    return [event_of(model, link.track, link.event) for link in links]


def compare(
    before: Iterable[AnyStep], after: Iterable[AnyStep], *, by: Grouping = "op", depth: int = 1
) -> Comparison:
    """Whether the steps of `after` are slower than those of `before`, and in which rows.

    A file counts once on a side. A `FormatWarning` tells of a repeated file, or one on both sides.
    """
    for run in before, after:
        if isinstance(run, str) or not isinstance(run, Iterable):
            raise TypeError(
                f"expected a list of steps, as `load` gives, not a {type(run).__name__}"
            )
    notes: list[str] = []
    old, new = each_once(before, notes), each_once(after, notes)
    note_common_files(old, new, notes)
    comparison = compare_steps(models_of(old), models_of(new), by, depth)
    warn_caller(notes)
    return comparison


def write_trace(path: File, *stats: AnyStep) -> None:
    """Writes the steps as a Chrome trace file. `.gz` is gzipped.

    Raises ValueError if there are no entries at all. Suspect times give a `FormatWarning`.
    """
    steps = models_of(stats)
    with writing(path) as stream:
        warn_caller(write_steps(stream, steps, ignore_progress))
