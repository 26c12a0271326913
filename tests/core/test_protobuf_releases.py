"""What some protobuf release or backend gets wrong. The `runtimes` task runs these on each."""

import ast
import re
import warnings

import pytest
from google.protobuf.descriptor_pb2 import UninterpretedOption
from google.protobuf.message import DecodeError as ProtobufDecodeError
from google.protobuf.message import EncodeError

from support import ROOT, python
from support.schema import MESSAGE_CLASSES, UNKNOWN, has_presence
from support.wire import delimited, nested_maps
from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    RewriterConfig,
    dumps,
    loads,
    pb,
    show,
)
from tfconfig_msgs._runtime import versions
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue, NameAttrList

THREADS = bytes([2 << 3, 3])  # intra_op_parallelism_threads: 3
GROUP = bytes([0xFB, 0x7F, 1 << 3, 1, 0xFC, 0x7F])  # Field 2047 is a group that holds 1: 1.
ZERO_TAG, END_GROUP_TAG = b"\0", bytes([1 << 3 | 4])


@pytest.mark.parametrize("action", ["always", "ignore", "error"])
@pytest.mark.parametrize("rest", [b"", THREADS], ids=["last", "inside"])
@pytest.mark.parametrize("stray", [ZERO_TAG, END_GROUP_TAG], ids=["zero", "end of group"])
def test_a_stray_tag_does_not_end_a_message(stray, rest, action):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter(action)
        with pytest.raises(DecodeError, match="not a ConfigProto"):
            loads(THREADS + stray + rest, ConfigProto, "binary")
    assert not warned


def test_the_same_bytes_are_fine_where_they_belong():
    data = bytes([2 << 3]) + END_GROUP_TAG + delimited(4, ZERO_TAG) + GROUP
    config = versions.parsed(ConfigProto, data)
    assert (config.intra_op_parallelism_threads, config.device_filters) == (12, ["\0"])
    assert config.SerializeToString() == data


def test_parsing_leaves_the_warning_filters_of_other_threads_alone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(warnings, "catch_warnings")
        patch.delattr(warnings, "simplefilter")
        with pytest.raises(ProtobufDecodeError):
            versions.parsed(ConfigProto, THREADS + ZERO_TAG)


@pytest.mark.parametrize(
    ("data", "shown"), [(b"\x08\x01", "99 { 1: 1 }"), (b"\x08\x01\0", r'99: "\010\001\000"')]
)
def test_show_takes_unknown_bytes_for_a_message_only_if_all_of_them_parse(data, shown):
    assert show(ConfigProto.FromString(delimited(99, data))) == f"{{{shown}}}"


def test_unknown_groups_in_a_map_can_be_read():
    entries = [delimited(2, delimited(1, key) + delimited(2, GROUP)) for key in (b"a", b"b")]
    shown = show(NameAttrList.FromString(b"".join(entries)))
    assert shown.count("2047: start_group 1: 1 2047: end_group") == 2


def test_an_unknown_field_in_a_map_is_reported():
    loads(nested_maps(2), AttrValue)  # A FormatWarning would be an error.
    path = 'func.attr["k"].func.attr["k"].<unknown field 4095>'
    with pytest.warns(FormatWarning, match=re.escape(path)):
        loads(nested_maps(2, UNKNOWN), AttrValue)


def test_maps_count_towards_the_limit_on_depth():
    # Each is three levels: the function, its map's entry, and the value.
    assert show(loads(nested_maps(33), AttrValue, "binary")).count("func") == 33
    with pytest.raises(DecodeError, match="more than 100 deep"):
        loads(nested_maps(34), AttrValue, "binary")


def test_deep_input_does_not_overflow_the_stack():
    source = """
import sys
from tfconfig_msgs import DecodeError, loads
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
sys.setrecursionlimit(10**6)
for data in bytes.fromhex(sys.stdin.read()), b"\\x7b" * 10**5 + b"\\x01":
    try: loads(data, AttrValue, "binary")
    except DecodeError as error: print("more than 100 deep" in str(error))"""
    assert python(source, input=nested_maps(10_000).hex()) == "True\nTrue\n"


def test_nested_maps_are_not_exponential():
    # At twice the time for each map, 30 of them take more than a day.
    pytest.importorskip("resource")
    source = """
import resource, sys, warnings
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from tfconfig_msgs import *
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
one, two, unknown = map(bytes.fromhex, sys.argv[1:])
message = loads(one, AttrValue)
for format in "binary", "text", "json", "hex", "base64", "c":
    print(dumps(loads(dumps(message, format), AttrValue), "binary") == one)
print([(change.old, change.new) for change in diff(message, loads(two, AttrValue))] == [(1, 2)])
print(len(diff(AttrValue(), message)) == len(diff(message, AttrValue())) == 1)
print(dumps(from_tensorflow(message, AttrValue), "binary") == one)
with warnings.catch_warnings(record=True) as warned:
    print(dumps(loads(unknown, AttrValue), "binary") == unknown and len(warned) == 1)
try: loads(one + bytes(4), AttrValue)
except DecodeError as error: print("zero padding" in str(error))
config = ConfigProto()
config.graph_options.rewrite_options.custom_optimizers.add().parameter_map["p"].CopyFrom(message)
print(not any(finding.rule == "unknown-field" for finding in check(config)))"""
    innermost = bytes([3 << 3, 1]), bytes([3 << 3, 2]), UNKNOWN
    assert python(source, *(nested_maps(30, data).hex() for data in innermost)) == "True\n" * 12


def test_maps_are_written_in_the_order_of_their_keys():
    def entry(key, value):
        return delimited(2, delimited(1, key) + delimited(2, value))

    a, b = entry(b"a", b""), entry(b"b", nested_maps(1, UNKNOWN))
    function = NameAttrList.FromString(GROUP + b + delimited(1, b"f") + a)
    written = dumps(function, "binary")
    # upb has sorted them either way.
    assert written in [delimited(1, b"f") + entries + GROUP for entries in (a + b, b + a)]
    assert written == function.SerializeToString(deterministic=True)


def test_a_missing_required_field_is_not_written():
    assert dumps(UninterpretedOption.NamePart(name_part="", is_extension=True), "hex") == "0a001001"
    with pytest.raises(EncodeError):
        dumps(UninterpretedOption.NamePart(name_part=""), "hex")


def test_presence_is_what_has_field_takes():
    fields = [field for cls in MESSAGE_CLASSES for field in cls.DESCRIPTOR.fields]
    assert list(map(versions.has_presence, fields)) == list(map(has_presence, fields))


def test_enums_can_be_named_in_annotations():
    assert RewriterConfig.Toggle.ValueType is pb.types_pb2.DataType.ValueType is int


def test_protobuf_itself_is_left_as_it_is():
    source = """
from google.protobuf import descriptor_pb2, message_factory
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
def state(): return [dict(vars(owner)) for owner in (EnumTypeWrapper, message_factory)]
before = state()
import tfconfig_msgs.tpu, tfconfig_msgs.checks
from tfconfig_msgs._runtime.versions import class_of
File = descriptor_pb2.FileDescriptorProto
print(state() == before, class_of(File.DESCRIPTOR) is File, type(File().options) is descriptor_pb2.FileOptions)"""
    assert python(source) == "True True True\n"


def test_only_one_module_calls_what_differs():
    differing = {
        "FromString",
        "ParseFromString",
        "has_presence",
        "is_repeated",
        "UnknownFields",
        "DiscardUnknownFields",
    }
    users = {
        path.name
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in differing
    }
    assert users == {"versions.py"}
