"""The format since TensorFlow 0.12: `PREFIX.index`, and `PREFIX.data-00000-of-0000N`."""

import math
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from google.protobuf.message import DecodeError as ProtobufError

from tfconfig_msgs._io import DecodeError, Ranges, masked_crc_of_parts, naming
from tfconfig_msgs._runtime.wire import read_varint
from tfconfig_msgs.checkpoints._model import Shape, about, arrays, shape_of, shaped, text_of
from tfconfig_msgs.checkpoints._slices import (
    assembled,
    extents_of,
    require_tiling,
    slice_key,
    slice_shape,
)
from tfconfig_msgs.checkpoints._table import Table
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.pb.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto
from tfconfig_msgs.pb.types_pb2 import DT_STRING

if TYPE_CHECKING:
    from numpy.typing import NDArray

_WRONG_CHECKSUM = "the value is damaged: its checksum is wrong"


class Bundle:
    def __init__(self, prefix: str) -> None:
        self.path, self._index = prefix, f"{prefix}.index"
        with naming(self._index):
            values = dict(Table(self._index).items())
            if b"" not in values:
                raise DecodeError("this table has no header, so is no checkpoint's index")
            header = parse_binary(values.pop(b""), BundleHeaderProto)
            if header.endianness != header.LITTLE:
                raise DecodeError("a big-endian machine wrote this checkpoint, which is not read")
            self._shards = header.num_shards
            self._stored = {key: parse_binary(one, BundleEntryProto) for key, one in values.items()}
            # A key that starts with a zero is that of a slice.
            self._variables = {text_of(k): one for k, one in self._stored.items() if k[0] != 0}
            self.types = {k: (one.dtype, shape_of(one.shape)) for k, one in self._variables.items()}

    def array(self, key: str) -> "NDArray[Any]":
        entry, shape = self._variables[key], self.types[key][1]
        if not entry.slices:
            return self._read(key, entry, shape)
        parts = {}
        with about(self._index, key):
            for extents in map(extents_of, entry.slices):
                part = self._stored.get(slice_key(key, extents))
                if part is None or part.dtype != entry.dtype:
                    raise DecodeError("one of its slices is missing")
                parts[extents] = part, slice_shape(extents, shape)
        for part, own_shape in parts.values():
            with about(self._file(part), key), Ranges(self._file(part)) as file:
                _require_size(file, part, own_shape)
        with about(self._index, key):
            require_tiling(shape, list(parts))
        return assembled(shape, list(parts), lambda extents: self._read(key, *parts[extents]))

    def strings(self, key: str) -> list[bytes]:
        entry = self._variables[key]
        with about(self._file(entry), key), Ranges(self._file(entry)) as file:
            return _strings(file, entry, math.prod(self.types[key][1]))

    def checksum(self, key: str) -> object:
        return self._variables[key].size, self._variables[key].crc32c

    def require_files(self) -> None:
        ends: dict[str, int] = {}
        for entry in self._stored.values():
            if not entry.slices:
                path = self._file(entry)
                ends[path] = max(ends.get(path, 0), entry.offset + entry.size)
        for path, end in ends.items():
            with naming(path), Ranges(path) as file:
                file.require(0, end)

    def _file(self, entry: BundleEntryProto) -> str:
        return f"{self.path}.data-{entry.shard_id:05}-of-{self._shards:05}"

    def _read(self, key: str, entry: BundleEntryProto, shape: Shape) -> "NDArray[Any]":
        np, tensors = arrays()
        path = self._file(entry)
        with about(path, key), Ranges(path) as file:
            if entry.dtype == DT_STRING:
                return shaped(np.array(_strings(file, entry, math.prod(shape)), object), shape)
            _require_size(file, entry, shape)
            data = np.empty(entry.size, np.uint8)
            if masked_crc_of_parts(file.fill(entry.offset, data)) != entry.crc32c:
                raise DecodeError(_WRONG_CHECKSUM)
            return shaped(tensors.viewed_as(data, tensors.element_of(entry.dtype)), shape)


def _require_size(file: Ranges, entry: BundleEntryProto, shape: Shape) -> None:
    file.require(entry.offset, entry.size)
    count = math.prod(shape)
    if entry.dtype == DT_STRING:
        fits = count < entry.size  # Each length takes a byte at least.
    else:
        fits = count * arrays()[1].element_of(entry.dtype).dtype.itemsize == entry.size
    if not fits:
        raise DecodeError(f"its {entry.size:,} bytes do not fit the shape {list(shape)}")


def _strings(file: Ranges, entry: BundleEntryProto, count: int) -> list[bytes]:
    """All the lengths as varints, four bytes that check the lengths, and then all the bytes."""
    data, sizes, position = file.read(entry.offset, entry.size), [], 0
    try:
        for _ in range(count):
            size, position = read_varint(data, position)
            sizes.append(size)
    except ProtobufError:
        position = len(data)
    if position + 4 + sum(sizes) != len(data):
        raise DecodeError("the value is damaged: the lengths of its strings are wrong")
    lengths = b"".join([size.to_bytes(4 if size < 2**32 else 8, "little") for size in sizes])
    if masked_crc_of_parts([lengths, data[position:]]) != entry.crc32c:
        raise DecodeError(_WRONG_CHECKSUM)
    return [data[start:end] for start, end in pairwise(accumulate(sizes, initial=position + 4))]
