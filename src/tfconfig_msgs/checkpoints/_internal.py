"""What `models` and the command need of this package, and users are not promised."""

from tfconfig_msgs.checkpoints._checkpoint import (
    OBJECT_GRAPH,
    checksum_of,
    open_checkpoint,
    require_files,
)
from tfconfig_msgs.checkpoints._locating import (
    SAVED_MODELS,
    NoCheckpoint,
    file_in,
    is_state,
    names_checkpoint,
)

__all__ = [
    "OBJECT_GRAPH",
    "SAVED_MODELS",
    "NoCheckpoint",
    "checksum_of",
    "file_in",
    "is_state",
    "names_checkpoint",
    "open_checkpoint",
    "require_files",
]
