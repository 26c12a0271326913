"""TensorFlow's checkpoints with its readings, and a writer of tables for those that it never makes."""

import hashlib
import json
import struct
from pathlib import Path

from support import DATA, ROOT
from support.profiles import masked_crc
from tfconfig_msgs._runtime.wire import varint
from tfconfig_msgs.pb.tensor_bundle_pb2 import BundleEntryProto, BundleHeaderProto

CHECKPOINTS = DATA / "checkpoints"
TRUTH = json.loads((CHECKPOINTS / "truth.json").read_text(encoding="utf-8"))
# Other people's checkpoints, which are not ours to ship.
PUBLIC = ROOT.parent / "shared/data/checkpoints/public"


def digest(array):
    """As in truth.json."""
    if array.dtype.hasobject:
        data = b"".join(len(one).to_bytes(8, "little") + one for one in array.flat)
    else:
        data = array.tobytes()
    return hashlib.sha256(data).hexdigest()[:16]


def block(items):
    entries = (varint(0) + varint(len(k)) + varint(len(v)) + k + v for k, v in items)
    return b"".join(entries) + struct.pack("<II", 0, 1)


def table(*blocks, pack=lambda data: data + b"\0"):
    """Each block is its last key and its contents. `pack` adds the byte of its compression."""
    data = b""

    def add(contents):
        nonlocal data
        handle = varint(len(data)) + varint(len(contents) - 1)
        data += contents + struct.pack("<I", masked_crc(contents))
        return handle

    index = [(key, add(pack(contents))) for key, contents in blocks]
    handles = add(block([]) + b"\0") + add(block(index) + b"\0")
    return data + handles.ljust(40, b"\0") + bytes.fromhex("57fb808b247547db")


def entry(dtype, shape, data=b"", **fields):
    fields = {"size": len(data), "crc32c": masked_crc(data)} | fields
    return BundleEntryProto(dtype=dtype, shape={"dim": [{"size": n} for n in shape]}, **fields)


def write_bundle(prefix, entries, data=b"", header=None, **options):
    header = BundleHeaderProto(num_shards=1, **header or {})
    items = [
        (key, message.SerializeToString()) for key, message in {b"": header, **entries}.items()
    ]
    blocks = [(key, block([(key, value)])) for key, value in sorted(items)]
    Path(f"{prefix}.index").write_bytes(table(*blocks, **options))
    Path(f"{prefix}.data-00000-of-00001").write_bytes(data)


def write_arrays(prefix, **arrays):
    """Arrays of numbers."""
    from tfconfig_msgs import tensors

    entries, data = {}, b""
    for key, array in arrays.items():
        tensor = tensors.from_numpy(array)
        entries[key.encode()] = entry(
            tensor.dtype, array.shape, tensor.tensor_content, offset=len(data)
        )
        data += tensor.tensor_content
    write_bundle(prefix, entries, data)
    return prefix
