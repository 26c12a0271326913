"""What changed between two models or checkpoints."""

import filecmp
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from tfconfig_msgs._io import files_below
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import serialized
from tfconfig_msgs._support.extras import require
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.checkpoints import Checkpoint, Entry
from tfconfig_msgs.checkpoints._internal import OBJECT_GRAPH, checksum_of
from tfconfig_msgs.compare import Change
from tfconfig_msgs.models._model import Model
from tfconfig_msgs.models._summary import summary_of
from tfconfig_msgs.pb.meta_graph_pb2 import SignatureDef, TensorInfo
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel

_V = TypeVar("_V")


@public("tfconfig_msgs.models")
@dataclass(frozen=True)
class Difference:
    """What changed. It is false only where nothing differs.

    A change's `path` is the signature's name, the op or the variable's key, and its `old` and `new`
    are the `SignatureDef`, the count or the `Entry`. `values` has the largest absolute difference
    by key, for variables that kept their dtype and shape. That is NaN for strings and variants, and
    where only one side has a NaN. `same_graph` is None unless both sides have a graph. `assets`
    names the files of a SavedModel, such as vocabularies, that differ.
    """

    signatures: list[Change]
    ops: list[Change]
    variables: list[Change]
    values: dict[str, float]
    same_graph: bool | None
    assets: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        parts = self.signatures, self.ops, self.variables, self.values, self.assets
        return any(parts) or self.same_graph is False


def difference_of(old: Model, new: Model, advance: Advance) -> Difference:
    """Progress is in variables."""
    before, after = entries_of(old), entries_of(new)
    variables = _changes(before, after, lambda entry: (entry.dtype, entry.shape))
    values = {}
    if old.checkpoint is not None and new.checkpoint is not None:
        for key in sorted((before.keys() & after.keys()) - {one.path for one in variables}):
            if (largest := _value_change(old.checkpoint, new.checkpoint, key)) is not None:
                values[key] = largest
            advance(1)
    if old.message is None or new.message is None:
        return Difference([], [], variables, values, None)
    first, second = summary_of(old), summary_of(new)
    return Difference(
        _changes(first.signatures, second.signatures, _interface),
        _changes(first.ops, second.ops, int),
        variables,
        values,
        serialized(old.message, deterministic=True) == serialized(new.message, deterministic=True),
        _changed_assets(old, new),
    )


def entries_of(model: Model) -> dict[str, Entry]:
    entries = {} if model.checkpoint is None else model.checkpoint.entries
    return {key: entry for key, entry in entries.items() if key != OBJECT_GRAPH}


def _changes(
    old: Mapping[str, _V], new: Mapping[str, _V], essence: Callable[[_V], object]
) -> list[Change]:
    return [
        Change(key, old.get(key), new.get(key))
        for key in sorted({*old, *new})
        if key not in old or key not in new or essence(old[key]) != essence(new[key])
    ]


def _interface(signature: SignatureDef) -> object:
    """What a caller sees. The tensors' own names change with each export."""
    sides = signature.inputs, signature.outputs
    return [{key: type_of(info) for key, info in side.items()} for side in sides]


def type_of(info: TensorInfo) -> object:
    parts = list(map(type_of, info.composite_tensor.components))
    shape = info.tensor_shape.unknown_rank, [side.size for side in info.tensor_shape.dim]
    return info.WhichOneof("encoding"), info.dtype, shape, parts


def _value_change(old: Checkpoint, new: Checkpoint, key: str) -> float | None:
    if key not in old:  # A variant, such as an iterator's state.
        return None if checksum_of(old, key) == checksum_of(new, key) else math.nan
    require("data", "numpy")
    from tfconfig_msgs.models._distance import largest_difference

    return largest_difference(old[key], new[key])


def _changed_assets(old: Model, new: Model) -> list[str]:
    are_saved_models = all(isinstance(model.message, SavedModel) for model in (old, new))
    if not (old.path and new.path and are_saved_models):
        return []
    before, after = _assets(old.path.parent), _assets(new.path.parent)
    return [
        name
        for name in sorted({*before, *after})
        if name not in before
        or name not in after
        or not filecmp.cmp(before[name], after[name], shallow=False)
    ]


def _assets(folder: Path) -> dict[str, Path]:
    folders = filter(Path.is_dir, [folder / "assets", folder / "assets.extra"])
    files = (file for one in folders for file in files_below(one))
    return {file.relative_to(folder).as_posix(): file for file in files}
