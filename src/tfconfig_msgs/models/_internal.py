"""What the command needs of this package, and users are not promised."""

from tfconfig_msgs.models._difference import difference_of, entries_of, type_of
from tfconfig_msgs.models._graph import item_size
from tfconfig_msgs.models._model import (
    Model,
    ModelMessage,
    meta_graphs,
    model_file,
    model_of,
    open_model,
)
from tfconfig_msgs.models._summary import ONLY_FOR_THE_LOADER, summary_of

__all__ = [
    "ONLY_FOR_THE_LOADER",
    "Model",
    "ModelMessage",
    "difference_of",
    "entries_of",
    "item_size",
    "meta_graphs",
    "model_file",
    "model_of",
    "open_model",
    "summary_of",
    "type_of",
]
