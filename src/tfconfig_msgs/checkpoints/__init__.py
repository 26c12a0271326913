"""The variables of a checkpoint or a SavedModel, by name. Their values need the [data] extra."""

from tfconfig_msgs._io import PathLike, warn_caller
from tfconfig_msgs.checkpoints._checkpoint import Checkpoint, open_checkpoint
from tfconfig_msgs.checkpoints._model import Entry

__all__ = ["Checkpoint", "Entry", "load"]


def load(path: PathLike) -> Checkpoint:
    """Opens a prefix or a file of a checkpoint, a `checkpoint` file, or a model's folder.

    Damage raises `DecodeError`. A `FormatWarning` tells of a folder that has moved, and of a newer
    version that holds no model.
    """
    notes: list[str] = []
    checkpoint = open_checkpoint(path, notes)
    warn_caller(notes)
    return checkpoint
