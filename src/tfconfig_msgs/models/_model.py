"""A model as its message and its checkpoint, from whatever names it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import Message

from tfconfig_msgs._io import DecodeError, File, is_folder, label, local, naming, opened
from tfconfig_msgs._runtime.foreign import adopted
from tfconfig_msgs._runtime.protocols import AnyGraphDef, AnyMetaGraphDef, AnySavedModel
from tfconfig_msgs._support.wording import with_article
from tfconfig_msgs.checkpoints import Checkpoint
from tfconfig_msgs.checkpoints._internal import (
    NoCheckpoint,
    file_in,
    names_checkpoint,
    open_checkpoint,
)
from tfconfig_msgs.codec._internal import read_as
from tfconfig_msgs.models._graph import VARIABLES
from tfconfig_msgs.pb.checkpoint_state_pb2 import CheckpointState
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.meta_graph_pb2 import MetaGraphDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel

AnyModel = File | AnySavedModel | AnyMetaGraphDef | AnyGraphDef
ModelMessage = SavedModel | MetaGraphDef | GraphDef


@dataclass(frozen=True)
class Model:
    """A bare checkpoint has no message, and a message that was no file has no path."""

    message: ModelMessage | None
    checkpoint: Checkpoint | None = None
    path: Path | None = None


def open_model(model: AnyModel, notes: list[str]) -> Model:
    if isinstance(model, Message):
        return Model(adopted(model, SavedModel, MetaGraphDef, GraphDef))
    file: File = model  # type: ignore[assignment]
    if isinstance(file, str | os.PathLike):
        file = model_file(local(file), notes)
        if names_checkpoint(file):
            return Model(None, open_checkpoint(file, notes))
    with naming(label(file)), opened(file) as contents:
        found = read_as(contents.message_bytes(), Path(contents.name).name, None)
        path = Path(contents.name) if contents.status else None
        if not isinstance(found.message, ModelMessage) and not (
            path and isinstance(found.message, CheckpointState)
        ):
            raise DecodeError(f"this is {with_article(type(found.message).__name__)}, no model")
    notes += [f"{contents.name}: {note}" for note in found.notes]
    return model_of(found.message, path, notes)


def model_file(path: str, notes: list[str]) -> str:
    """The file that stands for a folder. A prefix wins over a folder of the same name."""
    is_searched = is_folder(path) and not names_checkpoint(path)
    return str(file_in(Path(path), notes)) if is_searched else path


def model_of(message: ModelMessage | CheckpointState, path: Path | None, notes: list[str]) -> Model:
    """`path` is the message's file. A CheckpointState has one, and needs its checkpoint."""
    if isinstance(message, CheckpointState):
        return Model(None, open_checkpoint(path or "", notes))
    if path is not None:
        with suppress(NoCheckpoint):
            return Model(message, _beside(message, path, notes), path)
    return Model(message, None, path)


def meta_graphs(message: ModelMessage | None) -> list[MetaGraphDef]:
    """The one for serving comes first. A bare graph has none."""
    if isinstance(message, SavedModel):
        return sorted(
            message.meta_graphs,
            key=lambda meta: ("serve" not in meta.meta_info_def.tags, len(meta.meta_info_def.tags)),
        )
    return [message] if isinstance(message, MetaGraphDef) else []


def _beside(message: ModelMessage, path: Path, notes: list[str]) -> Checkpoint | None:
    if isinstance(message, SavedModel):
        return open_checkpoint(path.with_name("saved_model.pb"), notes)
    if path.suffix == ".meta":
        return open_checkpoint(path, notes)
    # A frozen graph often lies beside the checkpoint that it was made from, but has no variables.
    graph = message.graph_def if isinstance(message, MetaGraphDef) else message
    state = path.with_name("checkpoint")
    has_variables = any(node.op in VARIABLES for node in graph.node)
    return open_checkpoint(state, notes) if has_variables and state.is_file() else None
