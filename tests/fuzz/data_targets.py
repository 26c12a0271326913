"""The readers of weights, batches and scalars, as `targets` has the other parsers."""

import io
import struct
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

from support.checkpoints import block, entry, table
from support.examples import KINDS, as_lists, record
from support.examples import entry as feature
from tfconfig_msgs import DecodeError, FormatWarning, checkpoints, events, records
from tfconfig_msgs._runtime.wire import varint
from tfconfig_msgs.checkpoints._table import Table
from tfconfig_msgs.features._merged import MergedReader, Unproved
from tfconfig_msgs.features._plain import plain_columns
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.tensor_bundle_pb2 import BundleHeaderProto
from tfconfig_msgs.pb.types_pb2 import DT_FLOAT, DT_HALF, DT_STRING

_CHECKPOINTS = Path(__file__).parents[1] / "data/checkpoints"
_FLOATS = struct.pack("<2f", 1, 2)


def checkpoint_tables(data):
    """As a whole index, and as blocks, which get here the checksums that no fuzzer would find."""
    blocks = [(b"\xff" * (n + 1), one) for n, one in enumerate(data.split(b"|||")[:9])]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.data-00000-of-00001").write_bytes(_FLOATS)
        for index in data, table(*blocks), table(*blocks, pack=lambda packed: packed + b"\1"):
            for name in "a.index", "one-file":
                Path(folder, name).write_bytes(index)
                with suppress(DecodeError, FileNotFoundError):
                    _read_all(checkpoints.load(Path(folder, name)))


def _read_all(checkpoint):
    for key, stated in checkpoint.entries.items():
        with suppress(DecodeError):
            assert checkpoint[key].shape == stated.shape


def batch_paths(data):
    """What the fast path accepts, the plain one reads alike."""
    payloads = data.split(b"|||")[:50]
    with suppress(Unproved):
        fast = MergedReader(KINDS).columns(payloads)
        for name, column in plain_columns(payloads, KINDS, 0).items():
            assert as_lists(fast[name]) == as_lists(column)


def scalar_events(data):
    """The columns have one length, and each tag's shown steps rise."""
    file = io.BytesIO()
    records.write(file, data.split(b"|||")[:50])
    with suppress(DecodeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", FormatWarning)
        sizes = events.sizes(io.BytesIO(file.getvalue()))
        found = events.scalars(io.BytesIO(file.getvalue()))
        assert sum(size.count for size in sizes) >= len(found["tag"])
        last = {}
        for _, tag, step, _, value, is_superseded in zip(*found.values(), strict=True):
            assert isinstance(value, float)
            if not is_superseded:
                assert step > last.get(tag, -(2**64))
                last[tag] = step


def _blocks_of(path):
    return block(Table(str(path)).items())


def _scalar(step, **value):
    metadata = {"plugin_data": {"plugin_name": "scalars"}}
    summary = {"value": [{"tag": "loss", "metadata": metadata, **value}]}
    return Event(step=step, wall_time=1.5, summary=summary).SerializeToString()


_SMALL = block(
    (key, message.SerializeToString())
    for key, message in [
        (b"", BundleHeaderProto(num_shards=1)),
        (b"a", entry(DT_FLOAT, [2], _FLOATS)),
        (b"b", entry(DT_STRING, [1], _FLOATS)),
    ]
)
SEEDS = {
    checkpoint_tables: [
        *(_blocks_of(path) for path in sorted(_CHECKPOINTS.glob("[os]*/*")) if path.suffix in (".index", ".ckpt-1001")),
        varint(len(_SMALL)) + bytes([60 << 2, len(_SMALL) - 1]) + _SMALL,  # One literal of snappy.
        table((b"b", _SMALL)),
        _SMALL,
    ],
    batch_paths: [
        b"|||".join(record(feature("i", int, [n, 300, -1], oddity), feature("f", float, [0.5] * n), feature("b", bytes, [b"xy"]), feature("other", int, [7])) for n in (1, 2, 1))
        for oddity in ("unpacked", "twice", "value first", None)
    ],
    scalar_events: [
        b"|||".join([Event(file_version="brain.Event:2").SerializeToString(), _scalar(2, simple_value=1), _scalar(1, tensor={"dtype": DT_FLOAT, "float_val": [2]}), _scalar(3, tensor={"dtype": DT_HALF, "half_val": [15360]})]),
    ],
}  # fmt: skip
