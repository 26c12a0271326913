import math
from collections import deque
from fractions import Fraction
from types import MappingProxyType

import ml_dtypes
import numpy as np
import pytest

from support.messages import MESSAGES, TRUTH, with_bytes
from tfconfig_msgs import records
from tfconfig_msgs.features import (
    from_example,
    from_sequence_example,
    to_example,
    to_sequence_example,
)
from tfconfig_msgs.pb.example_pb2 import Example, SequenceExample

FLOAT32_MAX = (2 - 2**-23) * 2**127


def test_it_reads_what_tensorflow_reads():
    found = list(map(from_example, records.read(MESSAGES / "awkward.tfrecord", Example)))
    assert found == with_bytes(TRUTH["records"]["awkward.tfrecord"]["all"])
    assert {type(values) for one in found for values in one.values()} == {list, type(None)}
    sequences = records.read(MESSAGES / "sequences.tfrecord", SequenceExample)
    expected = with_bytes(TRUTH["records"]["sequences.tfrecord"]["all"])
    assert list(map(from_sequence_example, sequences)) == [
        (one["context"], one["feature_lists"]) for one in expected
    ]


def test_it_writes_what_tensorflow_wrote():
    theirs = next(records.read(MESSAGES / "examples.tfrecord", Example))
    assert to_example(with_bytes(TRUTH["records"]["examples.tfrecord"]["first"])) == theirs
    truth = with_bytes(TRUTH["records"]["sequences.tfrecord"]["all"][0])
    lists = truth["feature_lists"] | {"tokens": [np.arange(size) for size in range(3)]}
    theirs = next(records.read(MESSAGES / "sequences.tfrecord", SequenceExample))
    assert to_sequence_example(truth["context"], lists) == theirs


@pytest.mark.parametrize(
    ("given", "kind", "values"),
    [
        (1, "int64_list", [1]),
        (True, "int64_list", [1]),
        (range(2), "int64_list", [0, 1]),
        ((np.int8(1), np.True_, -(2**63)), "int64_list", [1, 1, -(2**63)]),
        (np.array([[1, 2], [3, 4]]).T, "int64_list", [1, 3, 2, 4]),
        (np.array([2**63 - 1], np.uint64), "int64_list", [2**63 - 1]),
        (np.zeros(0, bool), "int64_list", []),
        ([1, 0.5], "float_list", [1, 0.5]),
        ([-math.inf, 3e38 // 2**104 * 2**104], "float_list", [-math.inf, 3e38 // 2**104 * 2**104]),
        (np.float32(0.5), "float_list", [0.5]),
        ([np.float64(0.5), np.float16(2), True], "float_list", [0.5, 2, 1]),
        (deque([1, 2]), "int64_list", [1, 2]),
        ([FLOAT32_MAX, -FLOAT32_MAX], "float_list", [FLOAT32_MAX, -FLOAT32_MAX]),
        ([3.4028235e38], "float_list", [FLOAT32_MAX]),
        (np.zeros(0, ml_dtypes.int4), "int64_list", []),
        (np.ones(1, ml_dtypes.bfloat16), "float_list", [1]),
        (np.zeros((0, 3)), "float_list", []),
        (b"ab", "bytes_list", [b"ab"]),
        ("", "bytes_list", [b""]),
        (bytearray(b"ab"), "bytes_list", [b"ab"]),
        (np.bytes_(b"a\0"), "bytes_list", [b"a\0"]),
        (["é", memoryview(b"b")], "bytes_list", ["é".encode(), b"b"]),
        (np.array(["a", "b"]), "bytes_list", [b"a", b"b"]),
        (np.array([], object), "bytes_list", []),
        (None, None, None),
        ([], None, None),
    ],
)
def test_kinds(given, kind, values):
    example = Example.FromString(to_example({"k": given}).SerializeToString())
    assert example.features.feature["k"].WhichOneof("kind") == kind
    assert from_example(example) == {"k": values}


@pytest.mark.parametrize(
    ("given", "error"),
    [
        (2**63, ValueError),
        (np.array([2**63], np.uint64), ValueError),
        (1e39, ValueError),
        (3.4028236e38, ValueError),
        ([Fraction(1, 2)], TypeError),
        ([0.5, b"a", 1], TypeError),
        ([math.nan, math.inf, -1e39], ValueError),
        ([0.5, 10**400], ValueError),
        ("\ud800", ValueError),
        ([1, "a"], TypeError),
        ([[1], [2]], TypeError),
        ([np.zeros(2)], TypeError),
        ([1, None], TypeError),
        ({1}, TypeError),
        ({"a": 1}, TypeError),
        (1j, TypeError),
        (np.zeros(0, complex), TypeError),
        ([np.datetime64(1, "ns")], TypeError),
        (np.ma.array([1], mask=[True]), TypeError),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_an_error_names_the_key(given, error):
    with pytest.raises(error, match=r"^feature 'k': "):
        to_example({"fine": 1, "k": given})
    with pytest.raises(error, match=r"^feature list 'k': step 1: "):
        to_sequence_example({}, {"k": [None, given]})


def test_other_mistakes():
    with pytest.raises(TypeError, match="it mixes strings and numbers"):
        to_example({"k": [1, b"a"]})
    with pytest.raises(TypeError, match="feature 1: a name is a str"):
        to_example({1: 1})
    with pytest.raises(TypeError, match="expected a dict of features, got list"):
        to_example([])
    with pytest.raises(TypeError, match="expected Example, got SequenceExample"):
        from_example(SequenceExample())
    with pytest.raises(TypeError, match="'k': its steps mix float_list and int64_list"):
        to_sequence_example({}, {"k": [[1], [], [1.0]]})
    with pytest.raises(TypeError, match="'k': expected a list with a value for each step, got str"):
        to_sequence_example({}, {"k": "abc"})


def test_a_masked_value_is_refused_in_any_form():
    masked = np.ma.array([1, 2], mask=[0, 1])
    for given in masked, list(masked), masked[1], [masked[1]]:
        with pytest.raises(TypeError, match="feature 'k'"):
            to_example({"k": given})
    whole = np.ma.array([1, 2], mask=[0, 0])
    assert from_example(to_example({"k": list(whole)})) == {"k": [1, 2]}


def test_any_mapping_and_any_text_as_a_name():
    assert from_example(to_example(MappingProxyType({"é": 1}))) == {"é": [1]}
    with pytest.raises(ValueError, match="surrogates not allowed"):
        to_example({"\ud800": 1})


@pytest.mark.parametrize("steps", [1, b"ab", {"a": 1}, {1}, frozenset([1]), None], ids=repr)
def test_steps_are_a_list(steps):
    with pytest.raises(TypeError, match="expected a list with a value for each step"):
        to_sequence_example({}, {"k": steps})
    assert from_sequence_example(to_sequence_example({}, {"k": iter([1])}))[1] == {"k": [[1]]}
