"""No value of a dict or of JSON is wrapped, cut or read leniently. The rules are ProtoJSON's."""

import json
import math
import re
from decimal import Decimal
from fractions import Fraction
from http import HTTPStatus

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, struct_pb2, text_format, wrappers_pb2
from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

from support import python
from tfconfig_msgs import ConfigProto, DecodeError, RunOptions, dumps, from_dict, loads, to_dict
from tfconfig_msgs._runtime.versions import class_of
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.xla.pb.any_pb2 import Any
from tfconfig_msgs.xla.pb.xla_data_pb2 import DeviceHandle


def in_dict(name, value):
    if name == "trace_level":
        return from_dict({name: value}, RunOptions).trace_level
    return getattr(from_dict({name: [value]}, TensorProto), name)[0]


def in_json(name, text):
    if name == "trace_level":
        return loads(f'{{"{name}": {text}}}', RunOptions, "json").trace_level
    return getattr(loads(f'{{"{name}": [{text}]}}', TensorProto, "json"), name)[0]


def refused(name, reason):
    return pytest.raises(DecodeError, match=f"^{name}.*{reason}")


@pytest.mark.parametrize(
    ("name", "number", "expected"),
    [
        ("int_val", "1e2", 100),
        ("int_val", "100e-2", 1),
        ("int_val", "-2147483648.0", -(2**31)),
        ("int_val", "-0", 0),
        ("uint32_val", "4294967295", 2**32 - 1),
        ("int64_val", "9007199254740993.0", 2**53 + 1),
        ("int64_val", "9.223372036854775807e18", 2**63 - 1),
        ("uint64_val", "1.8446744073709551615e19", 2**64 - 1),
        ("trace_level", "3", RunOptions.FULL_TRACE),
        ("trace_level", "-1", -1),
        ("trace_level", "2147483647", 2**31 - 1),
        ("float_val", "3.4028235e38", (2 - 2.0**-23) * 2.0**127),
        ("double_val", "1e308", 1e308),
        ("double_val", "-0", -0.0),
    ],
)
def test_a_number_is_read_exactly_bare_or_in_quotes(name, number, expected):
    found = in_json(name, number), in_json(name, f'"{number}"'), in_dict(name, number)
    assert list(map(repr, found)) == [repr(expected)] * 3


@pytest.mark.parametrize(
    ("name", "number", "reason"),
    [
        ("int_val", "2147483648", "out of range"),
        ("int_val", "1.0000000000000000001", "no whole number"),
        ("int_val", "1e-999999999", "no whole number"),
        ("uint32_val", "-1", "out of range"),
        ("int64_val", "-9223372036854775809", "out of range"),
        ("int64_val", "9007199254740992.5", "no whole number"),
        ("int64_val", "1e999999999", "out of range"),
        pytest.param("int64_val", "1" * 5000, "out of range", id="5000 digits"),
        ("uint64_val", "18446744073709551616", "out of range"),
        ("trace_level", str(2**32 + 3), "has no value"),
        ("trace_level", str(2**31), "has no value"),
        ("trace_level", "2.5", "has no value"),
        ("float_val", "3.4028236e38", "too large"),
        ("float_val", str(10**39), "too large"),
        ("double_val", "1e999", "too large"),
        ("double_val", "-1e999", "too large"),
    ],
)
def test_a_number_that_does_not_fit_is_refused_bare_or_in_quotes(name, number, reason):
    for text in number, f'"{number}"':
        with refused(name, reason):
            in_json(name, text)
    with refused(name, reason):
        in_dict(name, number)


@pytest.mark.parametrize("word", ["NaN", "Infinity", "-Infinity"])
def test_json_needs_quotes_around_what_is_not_finite(word):
    assert repr(in_json("float_val", f'"{word}"')) == repr(float(word))
    with refused("float_val", "in quotes"):
        in_json("float_val", word)


@pytest.mark.parametrize("name", ["int_val", "double_val"])
@pytest.mark.parametrize("text", ["", "0x10", "1 2", "nan"])
def test_other_text_is_no_number(name, text):
    with refused(name, "does not take"):
        in_dict(name, text)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("string_val", bytearray(b"ab"), b"ab"),
        ("string_val", memoryview(b"a-b")[::2], b"ab"),
        ("int_val", HTTPStatus.OK, 200),
        ("int_val", Fraction(4, 2), 2),
        ("int_val", "+007", 7),
        ("int64_val", Decimal(2**53 + 1), 2**53 + 1),
        ("int64_val", 2.0**60, 2**60),
        ("float_val", Decimal("-Infinity"), -math.inf),
        ("double_val", "inf", math.inf),
    ],
)
def test_pythons_other_types_give_their_values(name, value, expected):
    assert in_dict(name, value) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("trace_level", 2**32 + 3),
        ("int_val", Decimal("2.7")),
        ("int_val", Fraction(5, 2)),
        ("int_val", math.nan),
        pytest.param("int_val", 10**5000, id="5000 digits"),
        ("float_val", 10**39),
        pytest.param("double_val", 10**309, id="309 digits"),
        ("double_val", Decimal("1e999")),
        ("string_val", 2),
    ],
)
def test_pythons_other_types_are_not_made_to_fit(name, value):
    with refused(name, "(does not take|has no value)"):
        in_dict(name, value)


def test_numpys_scalars_give_their_values():
    np = pytest.importorskip("numpy")
    assert in_dict("int_val", np.float32(2)) == 2
    assert in_dict("uint64_val", np.uint64(2**64 - 1)) == 2**64 - 1
    assert in_dict("trace_level", np.int8(3)) == RunOptions.FULL_TRACE
    assert in_dict("float_val", np.float16(0.5)) == 0.5
    assert in_dict("float_val", np.float32("inf")) == math.inf
    assert in_dict("bool_val", np.True_) is True
    assert in_dict("string_val", np.bytes_(b"ab")) == b"ab"


def test_numpys_scalars_are_not_made_to_fit():
    np = pytest.importorskip("numpy")
    for name, value in [
        ("int_val", np.float32(2.7)),
        ("int_val", np.array(2.7)),
        ("int_val", np.True_),
        ("int64_val", np.timedelta64(5, "ns")),
        ("trace_level", np.int64(2**32 + 3)),
        ("float_val", np.float64(1e39)),
        ("float_val", np.complex64(1 + 1j)),
        ("bool_val", np.int8(1)),
        ("bool_val", np.array([True, False])),
        ("string_val", np.float32(2.7)),
    ]:
        with refused(name, "(does not take|has no value)"):
            in_dict(name, value)


def test_numpy_is_not_imported():
    source = """
import sys
from tfconfig_msgs import ConfigProto, from_dict
from_dict({"placement_period": 2.0}, ConfigProto)
print("numpy" in sys.modules)"""
    assert python(source) == "False\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", b""),
        ("YQ==", b"a"),
        ("YQ", b"a"),
        ("+/8=", b"\xfb\xff"),
        ("-_", b"\xfb"),  # As protobuf's conformance tests have it.
        ("YWJj\r\nZA==\n", b"abcd"),
        ("YWJj ZA==", b"abcd"),
    ],
)
def test_base64_has_either_alphabet_and_may_lack_padding_or_be_wrapped(text, expected):
    assert in_json("string_val", json.dumps(text)) == in_dict("string_val", text) == expected


@pytest.mark.parametrize("text", ["YW!!Jj", "YQ==YQ==", "=YQ", "YWJjZ", "YWJjé", "hello world"])
def test_bad_base64_is_refused(text):
    with refused("string_val", "not base64"):
        in_json("string_val", json.dumps(text))


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ([1, "1"], "tasks[1]: it is given twice"),
        (["1", "01"], "tasks[1]: it is given twice"),
        ([str(2**32 + 1)], "out of range"),
        ([Fraction(3, 2)], "no whole number"),
    ],
)
def test_a_key_of_a_map_is_a_value_too(keys, problem):
    with pytest.raises(DecodeError, match=re.escape(problem)):
        from_dict({"cluster_def": {"job": [{"tasks": dict.fromkeys(keys, "a")}]}}, ConfigProto)


SCHEMA = """
name: "sample.proto" syntax: "proto3"
dependency: ["google/protobuf/wrappers.proto", "google/protobuf/struct.proto"]
message_type {
  name: "Sample"
  field { name: "version" number: 1 type_name: ".google.protobuf.Int64Value" }
  field { name: "share" number: 2 type_name: ".google.protobuf.FloatValue" }
  field { name: "data" number: 3 type_name: ".google.protobuf.BytesValue" }
  field { name: "free" number: 4 type_name: ".google.protobuf.Value" }
  field { name: "size" number: 5 type: TYPE_INT32 json_name: "SIZE" }
  field { name: "names" number: 6 label: LABEL_REPEATED type_name: ".Sample.NamesEntry" }
  nested_type {
    name: "NamesEntry" options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_BOOL }
    field { name: "value" number: 2 type: TYPE_STRING }
  }
}"""


@pytest.fixture(scope="module")
def sample():
    pool = descriptor_pool.DescriptorPool()
    for module in wrappers_pb2, struct_pb2:
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    file = text_format.Parse(SCHEMA, descriptor_pb2.FileDescriptorProto())
    for field in file.message_type[0].field:
        if field.type_name:
            field.type = field.TYPE_MESSAGE
    pool.AddSerializedFile(file.SerializeToString())
    return class_of(pool.FindMessageTypeByName("Sample"))


@pytest.mark.parametrize(("text", "number"), [("0", 0), ('"9007199254740993.0"', 2**53 + 1)])
def test_a_wrapper_is_its_scalar(sample, text, number):
    message = loads(f'{{"version": {text}}}', sample, "json")
    assert (message.HasField("version"), message.version.value) == (True, number)
    assert from_dict({"version": number}, sample) == message == from_dict(to_dict(message), sample)
    assert not loads('{"version": null}', sample, "json", onto=message).HasField("version")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("version", "true"),
        ("version", "9007199254740992.5"),
        ("version", '{"value": 1}'),
        ("share", '"1e39"'),
        ("data", '"YW!!Jj"'),
        ("free", '{"a": [1e999]}'),
    ],
)
def test_a_well_known_type_is_as_strict_as_its_scalars(sample, name, text):
    with refused(name, "does not take"):
        loads(f'{{"{name}": {text}}}', sample, "json")


@pytest.mark.parametrize(
    "document",
    [
        {"free": None},
        {"free": {"a": [None, 1.5, "x", True, {}, []], "b": None}},
        {"names": {"true": "a", "false": "b"}},
    ],
)
def test_a_value_and_bools_as_keys_come_back(sample, document):
    assert json.loads(dumps(loads(json.dumps(document), sample, "json"), "json")) == document


def test_a_field_is_found_by_its_json_name(sample):
    assert loads('{"SIZE": 3}', sample, "json").size == 3


def test_a_closed_enum_takes_only_its_own_numbers():
    assert from_dict({"label": 3}, descriptor_pb2.FieldDescriptorProto).label == 3
    with refused("label", "has no value `4`"):
        from_dict({"label": 4}, descriptor_pb2.FieldDescriptorProto)


def packed(cls, members):
    return loads(f'{{"@type": "a/{cls.DESCRIPTOR.full_name}", {members}}}', Any, "json").value


def test_an_any_loses_no_digit_and_no_key():
    handle = DeviceHandle.FromString(packed(DeviceHandle, '"handle": 9007199254740993.0'))
    assert handle.handle == 2**53 + 1
    with pytest.raises(DecodeError, match="`@type` and `value` alone"):
        packed(Duration, '"value": "1s", "nanos": 5')


@pytest.mark.parametrize(
    ("cls", "good", "expected", "bad"),
    [
        (Duration, "-1.000000001s", (-1, -1), "1.0000000001s"),
        (Duration, "1.5000000000s", (1, 500_000_000), "1.5e-3s"),
        (Duration, "315576000000s", (315_576_000_000, 0), "315576000001s"),
        (Timestamp, "1970-01-01T00:00:00-01:30", (5400, 0), "1970-01-01T00:00:00-99:99"),
        (Timestamp, "1970-01-01T00:00:00.5Z", (0, 500_000_000), "1970-01-01T00:00:00.5e-1Z"),
    ],
)
def test_times_are_read_exactly_or_refused(cls, good, expected, bad):
    time = cls.FromString(packed(cls, f'"value": "{good}"'))
    assert (time.seconds, time.nanos) == expected
    with pytest.raises(DecodeError, match=r"is written like|range"):
        packed(cls, f'"value": "{bad}"')
