"""A checkpoint as users see it."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfconfig_msgs._io import PathLike
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.wording import counted
from tfconfig_msgs.checkpoints._bundle import Bundle
from tfconfig_msgs.checkpoints._locating import files_of
from tfconfig_msgs.checkpoints._model import Entry, Store, about
from tfconfig_msgs.checkpoints._one_file import OneFile
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.pb.trackable_object_graph_pb2 import TrackableObjectGraph
from tfconfig_msgs.pb.types_pb2 import DT_RESOURCE, DT_STRING, DT_VARIANT

if TYPE_CHECKING:
    from numpy.typing import NDArray

OBJECT_GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"


@public("tfconfig_msgs.checkpoints")
class Checkpoint(Mapping[str, "NDArray[Any]"]):
    """The variables by key. Each is read and verified when it is asked for, into a new array.

    The keys are those of `tf.train.list_variables`, without the object graph and variants.
    """

    def __init__(self, files: list[str]) -> None:
        self._files = [str(Path(file).absolute()) for file in files]
        prefix = self._files[0].removesuffix(".index")
        self._store: Store = OneFile(self._files) if prefix == self._files[0] else Bundle(prefix)
        self._keys = dict.fromkeys(
            key
            for key, (dtype, _) in sorted(self._store.types.items())
            if key != OBJECT_GRAPH and dtype not in (DT_VARIANT, DT_RESOURCE)
        )

    @cached_property
    def entries(self) -> dict[str, Entry]:
        """Every key, with the object graph and variants. No weights are read for this."""
        names = self._names()
        types = sorted(self._store.types.items())
        return {key: Entry(dtype, shape, names.get(key) or key) for key, (dtype, shape) in types}

    def __getitem__(self, key: str) -> "NDArray[Any]":
        if key in self._keys:
            return self._store.array(key)
        for known, entry in self.entries.items() if isinstance(key, str) else ():
            if entry.name == key != known:
                raise KeyError(key, f"that is the name of the key {known!r}")
        raise KeyError(key)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def __eq__(self, other: object) -> bool:
        """Of the same files. `models.diff` compares the values."""
        return isinstance(other, Checkpoint) and self._files == other._files

    def __reduce__(self) -> tuple[object, ...]:
        return Checkpoint, (self._files,)

    def __repr__(self) -> str:
        return f"<Checkpoint {self._store.path!r} with {counted(len(self), 'variable')}>"

    def _names(self) -> dict[str, str]:
        if self._store.types.get(OBJECT_GRAPH) != (DT_STRING, ()):
            return {}
        (data,) = self._store.strings(OBJECT_GRAPH)
        with about(self._store.path, OBJECT_GRAPH):
            nodes = parse_binary(data, TrackableObjectGraph).nodes
        attributes = (one for node in nodes for one in node.attributes)
        return {one.checkpoint_key: one.full_name for one in attributes if one.full_name}


def open_checkpoint(path: PathLike, notes: list[str]) -> Checkpoint:
    return Checkpoint(files_of(path, notes))


def require_files(checkpoint: Checkpoint) -> None:
    checkpoint._store.require_files()


def checksum_of(checkpoint: Checkpoint, key: str) -> object:
    return checkpoint._store.checksum(key)
