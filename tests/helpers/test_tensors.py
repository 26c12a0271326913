import base64
import json

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from support.messages import MESSAGES, TRUTH, with_bytes
from tfconfig_msgs import DecodeError, RunOptions, load
from tfconfig_msgs.pb import types_pb2 as types
from tfconfig_msgs.pb.serving_predict_pb2 import PredictResponse
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.tensors import from_numpy, to_numpy

CASES = json.loads((MESSAGES / "tensors.json").read_text())
GOOD = [case for case in CASES if not case.get("error") and not case.get("lossy")]


def tensor_of(case):
    return TensorProto.FromString(base64.b64decode(case["proto"]))


def tensor(dtype, *shape, **fields):
    return TensorProto(dtype=dtype, tensor_shape={"dim": [{"size": n} for n in shape]}, **fields)


@pytest.mark.parametrize("case", GOOD, ids=lambda case: case["name"])
def test_it_reads_what_tensorflows_cpp_reads(case):
    array = to_numpy(tensor_of(case))
    assert (array.dtype.name, list(array.shape)) == (case["dtype"], case["shape"])
    assert array.flags.writeable
    for one in array, to_numpy(from_numpy(array)):
        found = one.ravel().tolist() if case["dtype"] == "object" else one.tobytes()
        assert (found, one.dtype, one.shape) == (
            with_bytes(case["values"]),
            array.dtype,
            array.shape,
        )


@pytest.mark.parametrize("case", [c for c in CASES if c not in GOOD], ids=lambda case: case["name"])
def test_the_bad_and_the_lossy_are_refused(case):
    with pytest.raises(DecodeError):
        to_numpy(tensor_of(case))


@pytest.mark.parametrize("case", [c for c in GOOD if c["name"].startswith("DT_") and "content" in c["name"]], ids=lambda case: case["name"])  # fmt: skip
def test_it_writes_what_tensorflow_writes(case):
    theirs = tensor_of(case)
    if "Q" not in case["name"] and "STRING" not in case["name"]:
        assert from_numpy(to_numpy(theirs)) == theirs
    assert from_numpy(to_numpy(theirs)).tensor_shape == theirs.tensor_shape


@pytest.mark.parametrize("name", ["predict-response.pb", "predict-response-content.pb"])
def test_both_of_servings_replies(name):
    outputs = load(MESSAGES / name, PredictResponse).outputs
    found = {key: to_numpy(value).tolist() for key, value in outputs.items()}
    assert found == with_bytes(TRUTH["files"][name]["outputs"])


@pytest.mark.parametrize(
    ("dtype", "field", "least", "most"),
    [
        (types.DT_INT8, "int_val", -128, 255),
        (types.DT_UINT16, "int_val", -(2**15), 2**16 - 1),
        (types.DT_INT4, "int_val", -8, 15),
        (types.DT_HALF, "half_val", -(2**15), 2**16 - 1),
    ],
)
def test_a_number_is_its_bits_or_is_refused(dtype, field, least, most):
    assert to_numpy(tensor(dtype, 2, **{field: [least, most]})).size == 2
    for wrong in least - 1, most + 1:
        with pytest.raises(DecodeError, match=f"{field} has {wrong}"):
            to_numpy(tensor(dtype, 2, **{field: [0, wrong]}))


def test_the_limits():
    filled = tensor(types.DT_DOUBLE, 5, 2, double_val=[1])
    assert to_numpy(filled, max_bytes=80).sum() == 10
    with pytest.raises(DecodeError, match="takes 80 bytes; max_bytes is 79"):
        to_numpy(filled, max_bytes=79)
    for shape in [2**28 + 1], [1] * 65, [0, 2**62, 2**62], [2**62] * 60:
        with pytest.raises(DecodeError):
            to_numpy(tensor(types.DT_STRING, *shape))
    with pytest.raises(ValueError, match="under 2 GiB"):
        from_numpy(np.broadcast_to(np.uint8(0), 2**31))


@pytest.mark.parametrize(
    ("dtype", "field", "numpy_type"),
    [
        (types.DT_INT32, "int_val", "i4"),
        (types.DT_INT64, "int64_val", "i8"),
        (types.DT_UINT64, "uint64_val", "u8"),
        (types.DT_BOOL, "bool_val", "?"),
        (types.DT_FLOAT, "float_val", "<f4"),
    ],
)
def test_long_typed_fields(dtype, field, numpy_type):
    powers = [sign * 2**bit + step for bit in range(63) for sign in (1, -1) for step in (0, -1)]
    expected = np.array(powers).astype(numpy_type)
    message = tensor(dtype, expected.size, **{field: expected.tolist()})
    assert to_numpy(message).tolist() == expected.tolist()


NUMBERS = arrays.integer_dtypes() | arrays.unsigned_integer_dtypes() | arrays.boolean_dtypes()
NUMBERS |= arrays.floating_dtypes() | arrays.complex_number_dtypes()


@settings(max_examples=60)
@given(arrays.arrays(NUMBERS, arrays.array_shapes(min_dims=0, min_side=0, max_side=3)))
def test_any_byte_order_and_layout_comes_back(array):
    for one in array, array.T:
        back = to_numpy(from_numpy(one))
        assert (back.dtype.name, back.shape) == (one.dtype.name, one.shape)
        np.testing.assert_array_equal(back, one)


@pytest.mark.parametrize(
    ("array", "dtype", "expected"),
    [
        (np.float32(1.5), types.DT_FLOAT, 1.5),
        (ml_dtypes.bfloat16(2), types.DT_BFLOAT16, 2),
        (np.bytes_(b"a\0"), types.DT_STRING, b"a\0"),
        (np.array([["é"], ["b"]]), types.DT_STRING, [["é".encode()], [b"b"]]),
        (np.array([b"a\0", "b"], object), types.DT_STRING, [b"a\0", b"b"]),
    ],
)
def test_scalars_and_strings(array, dtype, expected):
    made = from_numpy(array)
    assert (made.dtype, to_numpy(made).tolist()) == (dtype, expected)


@pytest.mark.parametrize(
    "wrong", [[1.0], 1, b"a", np.array([1], object), np.array(["2020"], "M8[Y]"), np.zeros(1, "i4,i4")], ids=repr
)  # fmt: skip
def test_nothing_is_guessed(wrong):
    with pytest.raises(TypeError):
        from_numpy(wrong)


def test_other_mistakes():
    with pytest.raises(ValueError, match="no mask"):
        from_numpy(np.ma.array([1, 2], mask=[False, True]))
    with pytest.raises(TypeError, match="expected TensorProto, got RunOptions"):
        to_numpy(RunOptions())


def test_one_byte_is_not_any_bool():
    with pytest.raises(DecodeError, match="neither 0 nor 1"):
        to_numpy(TensorProto(dtype="DT_BOOL", tensor_content=b"\x02"))
