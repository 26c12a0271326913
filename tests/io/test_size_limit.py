"""One limit holds for every message, read or written."""

import gzip
import io
import random
import tracemalloc
from pathlib import Path

import pytest

from support import DATA
from tfconfig_msgs import DecodeError, dump, dumps, load, memory, steps
from tfconfig_msgs._io import limits, reading
from tfconfig_msgs._runtime import unknown
from tfconfig_msgs._runtime.paths import unknown_fields_in
from tfconfig_msgs._runtime.wire import delimited, varint
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.tensor_pb2 import TensorProto


def test_the_limit_is_protobufs_own():
    assert (limits.is_too_large(2**31 - 1), limits.is_too_large(2**31)) == (False, True)


@pytest.mark.parametrize("name", ["a.pb", "a.pb.gz", "a.pbtxt", "a.hex"])
def test_what_can_be_written_can_be_read(name, monkeypatch):
    message = TensorProto(tensor_content=bytes(1000))
    dump(message, name)
    data = Path(name).read_bytes()
    size = len(gzip.decompress(data) if name.endswith(".gz") else data)
    monkeypatch.setattr(limits, "MAX_MESSAGE", size)
    dump(message, name)
    assert load(name, TensorProto) == message
    monkeypatch.setattr(limits, "MAX_MESSAGE", size - 1)
    with pytest.raises(DecodeError, match="2 GiB or more"):
        load(name, TensorProto)
    with pytest.raises(ValueError, match="2 GiB or more"):
        dump(message, name)
    assert Path(name).read_bytes() == data


def test_dumps_keeps_to_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MESSAGE", 100)
    with pytest.raises(ValueError, match="2 GiB or more"):
        dumps(TensorProto(tensor_content=bytes(99)), "binary")


@pytest.mark.parametrize("read", [steps.load, memory.profile])
def test_a_profile_has_the_same_limit(read, monkeypatch):
    data = gzip.decompress((DATA / "memory/profiles/tf2.12-leak-bfc.xplane.pb.gz").read_bytes())
    monkeypatch.setattr(limits, "MAX_MESSAGE", len(data))
    assert read(io.BytesIO(data))
    monkeypatch.setattr(limits, "MAX_MESSAGE", len(data) - 1)
    with pytest.raises(DecodeError, match="2 GiB or more"):
        read(io.BytesIO(data))


def test_a_bomb_is_refused_before_it_is_held(monkeypatch):
    monkeypatch.setattr(reading, "_KEPT_UNMEASURED", 1 << 20)
    monkeypatch.setattr(limits, "MAX_MESSAGE", 40 << 20)
    Path("bomb.pb.gz").write_bytes(gzip.compress(bytes(1 << 20)) * 1000)
    tracemalloc.start()
    try:
        with pytest.raises(DecodeError, match="2 GiB or more"):
            load("bomb.pb.gz", TensorProto)
        assert tracemalloc.get_traced_memory()[1] < 5 << 20
    finally:
        tracemalloc.stop()


def test_a_file_that_only_starts_like_a_bomb_is_read(monkeypatch):
    monkeypatch.setattr(reading, "_KEPT_UNMEASURED", 1 << 20)
    monkeypatch.setattr(limits, "MAX_MESSAGE", 5 << 20)
    message = TensorProto(tensor_content=bytes(2 << 20) + random.Random(0).randbytes(2 << 20))
    dump(message, "a.pb.gz")
    assert load("a.pb.gz", TensorProto) == message


def test_a_message_above_the_former_limit_is_read():
    size = 520 << 20
    with Path("large.pb").open("wb") as stream:
        stream.write(b"\x22" + varint(size))
        stream.truncate(stream.tell() + size)
    assert load("large.pb", TensorProto).ListFields()[0][0].name == "tensor_content"


NEW = b"\xf8\x07\x05"
LONG = b"x" * 500


def graph(in_tensor=b"", in_node=b"", in_graph=b""):
    tensor = delimited(4, LONG) + delimited(5, bytes(400)) + in_tensor
    attr = delimited(1, b"value") + delimited(2, delimited(8, tensor))
    small = delimited(1, delimited(1, b"small"))
    return small * 20 + delimited(1, delimited(5, attr) + in_node) + in_graph + small * 20


@pytest.mark.parametrize(
    ("data", "path"),
    [
        (graph(in_tensor=NEW), 'node[20].attr["value"].tensor.<unknown field 127>'),
        (graph(in_tensor=delimited(1, LONG)), 'node[20].attr["value"].tensor.<unknown field 1>'),
        (graph(in_node=delimited(99, LONG)), "node[20].<unknown field 99>"),
        (graph(in_graph=delimited(1, NEW)), "node[21].<unknown field 127>"),
        (graph(in_graph=b"\x7b\x08\x01\x7c"), "<unknown field 15>"),
        (NEW + graph(), "<unknown field 127>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_large_message_is_searched_for_unknown_fields_in_parts(data, path, monkeypatch):
    monkeypatch.setattr(unknown, "_PART", 100)
    monkeypatch.delattr(unknown, "copy_of")
    assert not unknown.may_have_unknown_fields(GraphDef.FromString(graph()), graph())
    assert next(unknown_fields_in(GraphDef.FromString(data), data)) == path
