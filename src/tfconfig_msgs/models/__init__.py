"""What a SavedModel, a graph or a checkpoint holds, and what changed between two."""

from tfconfig_msgs._io import warn_caller
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.models._difference import Difference, difference_of
from tfconfig_msgs.models._model import AnyModel, open_model
from tfconfig_msgs.models._summary import Summary, summary_of

__all__ = ["Difference", "Summary", "diff", "summarize"]


def summarize(model: AnyModel) -> Summary:
    """The signatures, ops and variables of a model's folder or file, a checkpoint, or a message.

    It reads no weights. A `FormatWarning` tells of a moved folder, and of a version passed over.
    """
    notes: list[str] = []
    summary = summary_of(open_model(model, notes))
    warn_caller(notes)
    return summary


def diff(old: AnyModel, new: AnyModel) -> Difference:
    """What changed between two models or checkpoints. It holds one pair of variables at a time."""
    notes: list[str] = []
    difference = difference_of(open_model(old, notes), open_model(new, notes), ignore_progress)
    warn_caller(notes)
    return difference
