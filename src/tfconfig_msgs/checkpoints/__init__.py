"""The variables of a checkpoint or a SavedModel, by name. Their values need the [data] extra."""

import warnings

from tfconfig_msgs._io import FormatWarning, PathLike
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
    for note in notes:
        warnings.warn(note, FormatWarning, stacklevel=2)
    return checkpoint
