"""As much of a model as can be shown, where its weights are damaged or need an extra."""

from dataclasses import dataclass, field
from pathlib import Path

from tfconfig_msgs._io import STANDARD, DecodeError
from tfconfig_msgs.checkpoints._internal import NoCheckpoint, open_checkpoint, require_files
from tfconfig_msgs.models import Summary
from tfconfig_msgs.models._internal import Model, ModelMessage, model_of, summary_of
from tfconfig_msgs.pb.checkpoint_state_pb2 import CheckpointState


@dataclass
class Overview:
    """`error` is to be raised once the summary is shown."""

    summary: Summary | None = None
    notes: list[str] = field(default_factory=list)
    error: Exception | None = None


def overview(file: str, message: ModelMessage | CheckpointState | None) -> Overview:
    """`message` is what the file holds, or None for a checkpoint's prefix or file."""
    found = Overview()
    path = Path(file) if file != STANDARD and Path(file).is_file() else None
    try:
        if message is None:
            model = Model(None, open_checkpoint(file, found.notes))
        elif path is None and isinstance(message, CheckpointState):
            return found
        else:
            model = model_of(message, path, found.notes)
        found.summary = summary_of(model)
        if model.checkpoint is not None:
            require_files(model.checkpoint)
    except NoCheckpoint as error:
        found.notes.append(f"{error.filename}: {error.strerror}")
    except ModuleNotFoundError as error:
        if message is None:
            raise
        found.notes.append(f"the variables are left out, as {error}")
    except (DecodeError, OSError) as error:
        found.error = error
    if found.summary is None and isinstance(message, ModelMessage):
        found.summary = summary_of(Model(message))
    return found
