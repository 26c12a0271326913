"""`Example`s to and from dicts of lists, and as batches of arrays."""

from tfconfig_msgs.features._batches import batches
from tfconfig_msgs.features._dicts import (
    from_example,
    from_sequence_example,
    to_example,
    to_sequence_example,
)
from tfconfig_msgs.features._spec import Dense, Ragged, RaggedArray
from tfconfig_msgs.features._survey import infer_spec

__all__ = [
    "Dense",
    "Ragged",
    "RaggedArray",
    "batches",
    "from_example",
    "from_sequence_example",
    "infer_spec",
    "to_example",
    "to_sequence_example",
]
