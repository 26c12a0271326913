"""`google.protobuf.Any` in text and JSON. XLA's schema has one."""

import json

import pytest
from google.protobuf.duration_pb2 import Duration
from google.protobuf.source_context_pb2 import SourceContext

from support import python
from support.schema import UNKNOWN
from tfconfig_msgs import DecodeError, dumps, loads
from tfconfig_msgs.xla.pb.xla_data_pb2 import DeviceHandle
from tfconfig_msgs.xla.pb.xla_pb2 import CompilationEnvironmentsProto as Holder

URL = "type.googleapis.com/xla.DeviceHandle"
HANDLE_IS_7 = bytes([1 << 3, 7])


def holding(type_url, value):
    return Holder(environments=[{"type_url": type_url, "value": value}])


def packing(message):
    holder = Holder()
    holder.environments.add().Pack(message)
    return holder


def same(one, other):
    # In pure-Python protobuf 4.25, `==` raises on an Any of a type outside the process-wide pool.
    return one.SerializeToString() == other.SerializeToString()


def test_json_spells_it_out():
    document = {"environments": [{"@type": URL, "handle": "7"}]}
    assert json.loads(dumps(holding(URL, HANDLE_IS_7), "json")) == document
    assert same(loads(json.dumps(document), Holder), holding(URL, HANDLE_IS_7))


def test_text_spells_it_out():
    text = f"environments {{ [{URL}] {{ handle: 7 }} }}"
    assert dumps(holding(URL, HANDLE_IS_7), "text").split() == text.split()
    assert same(loads(text, Holder), holding(URL, HANDLE_IS_7))


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize(
    "holder",
    [
        Holder(environments=[{}]),
        packing(Duration(seconds=3)),
        packing(packing(DeviceHandle(handle=7))),
        packing(packing(DeviceHandle(handle=7)).environments[0]),
        holding("not a host */\n/xla.DeviceHandle", HANDLE_IS_7),
    ],
    ids=["empty", "process-wide pool", "nested", "any in any", "odd url"],
)
def test_round_trips(holder, format):
    assert same(loads(dumps(holder, format), Holder, format), holder)


def test_the_type_need_not_have_been_imported():
    source = f"""
from tfconfig_msgs import loads
from tfconfig_msgs.xla.pb.any_pb2 import Any
print(loads('{{"@type": "{URL}", "handle": 7}}', Any).value.hex())"""
    assert python(source).strip() == HANDLE_IS_7.hex()


def nested(depth):
    message = DeviceHandle(handle=7)
    for _ in range(depth):
        message = packing(message)
    return message


@pytest.mark.parametrize(
    "holder",
    [
        holding("type.googleapis.com/not.Known", HANDLE_IS_7),
        holding("", HANDLE_IS_7),
        holding(URL, HANDLE_IS_7[:1]),
        holding(URL, HANDLE_IS_7 + UNKNOWN),
        packing(holding(URL, HANDLE_IS_7[:1])),
        nested(500),
    ],
    ids=["unknown type", "no type", "cut short", "unknown field", "nested", "too deep"],
)
def test_what_cannot_be_spelt_out_stays_bytes_in_text_and_stops_json(holder):
    assert same(loads(dumps(holder, "text"), Holder), holder)
    with pytest.raises(ValueError, match=r"json cannot hold the Any .* use text or binary"):
        dumps(holder, "json")


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ({"handle": 7}, "names its type"),
        ({"@type": 7}, "names its type"),
        ([], "names its type"),
        ({"@type": "a/not.Known"}, "unknown type `a/not.Known`"),
        ({"@type": URL, "handel": 7}, "did you mean `handle`"),
        ({"@type": URL, "handle": True}, "handle does not take true"),
        ({"@type": "a/google.protobuf.Duration"}, "value"),
    ],
)
def test_bad_json_is_explained(value, problem):
    with pytest.raises(DecodeError, match=problem):
        loads(json.dumps({"environments": [value]}), Holder, "json")


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("not.Known", "not.Known not found"),
        (DeviceHandle.DESCRIPTOR.full_name, "did you mean `handle`"),
        (SourceContext.DESCRIPTOR.full_name, 'no field named "handel"'),
    ],
)
def test_bad_text_is_explained(name, problem):
    with pytest.raises(DecodeError, match=problem):
        loads(f"environments {{ [type.googleapis.com/{name}] {{ handel: 7 }} }}", Holder, "text")


@pytest.mark.parametrize("format", ["text", "json"])
def test_spelling_it_out_displaces_no_class(format):
    source = f"""
from tfconfig_msgs import dumps, loads
from tfconfig_msgs.xla.pb.xla_data_pb2 import LiteralProto, ShapeProto
from tfconfig_msgs.xla.pb.xla_pb2 import CompilationEnvironmentsProto as Holder
holder = Holder()
holder.environments.add().Pack(LiteralProto(shape={{"dimensions": [2]}}))
text = dumps(holder, {format!r})
loads(text, Holder)
print("dimensions" in text, type(LiteralProto().shape) is ShapeProto)"""
    assert python(source) == "True True\n"
