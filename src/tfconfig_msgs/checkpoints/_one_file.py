"""The format before TensorFlow 0.12: one table with the values, or one for each shard."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfconfig_msgs._io import DecodeError, naming
from tfconfig_msgs.checkpoints._model import Shape, about, arrays, shape_of, shaped
from tfconfig_msgs.checkpoints._slices import (
    Extents,
    assembled,
    extents_of,
    require_tiling,
    slice_key,
    slice_shape,
)
from tfconfig_msgs.checkpoints._table import Table
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.pb.saved_tensor_slice_pb2 import SavedTensorSlices
from tfconfig_msgs.pb.types_pb2 import DataType

if TYPE_CHECKING:
    from numpy.typing import NDArray


class OneFile:
    def __init__(self, paths: list[str]) -> None:
        self.path = paths[0]
        self.types: dict[str, tuple[DataType.ValueType, Shape]] = {}
        self._slices: dict[str, dict[Extents, str]] = {}  # By key, with the file of each.
        self._tables: dict[str, Table] = {}
        for path in paths:
            with naming(path):
                self._add(path)

    def array(self, key: str) -> "NDArray[Any]":
        shape, slices = self.types[key][1], list(self._slices[key])
        with about(self.path, key):
            # A value takes a byte at least, of which snappy keeps a twentieth or more.
            if math.prod(shape) > 32 * sum(Path(path).stat().st_size for path in self._tables):
                raise DecodeError(f"the file is too small for the shape {list(shape)}")
            require_tiling(shape, slices)
        return assembled(shape, slices, lambda extents: self._read(key, extents))

    def strings(self, key: str) -> list[bytes]:
        return list(self.array(key).flat)

    def checksum(self, key: str) -> object:
        return None  # This format cannot hold a variant.

    def require_files(self) -> None:
        """Opening has read the end of each."""

    def _add(self, path: str) -> None:
        table = self._tables[path] = Table(path)
        saved = parse_binary(table.get(b"") or b"", SavedTensorSlices)
        if not saved.HasField("meta"):
            raise DecodeError("this table lists no variables; a checkpoint's index ends in .index")
        for tensor in saved.meta.tensor:
            described = tensor.type, shape_of(tensor.shape)
            if self.types.setdefault(tensor.name, described) != described:
                raise DecodeError(f"its shards disagree on the type or shape of `{tensor.name}`")
            slices = self._slices.setdefault(tensor.name, {})
            slices.update(dict.fromkeys(map(extents_of, tensor.slice), path))

    def _read(self, key: str, extents: Extents) -> "NDArray[Any]":
        (dtype, shape), path, tensors = self.types[key], self._slices[key][extents], arrays()[1]
        with about(path, key):
            data = self._tables[path].get(slice_key(key, extents))
            if data is None:
                raise DecodeError("one of its slices is missing")
            tensor = parse_binary(data, SavedTensorSlices).data.data
            flat = tensors.typed_values(tensor, tensors.element_of(dtype))
            return shaped(flat, slice_shape(extents, shape))
