import struct

import ml_dtypes
import numpy as np
import pytest
from google.protobuf import text_format
from google.protobuf.internal import api_implementation
from hypothesis import given, settings
from hypothesis import strategies as st

from tfconfig_msgs import xla
from tfconfig_msgs.xla.pb.xla_data_pb2 import LiteralProto, PrimitiveType

DTYPES = {
    "PRED": bool, "S8": "i1", "S16": "i2", "S32": "i4", "S64": "i8", "U8": "u1", "U16": "u2", "U32": "u4", "U64": "u8",
    "F16": "f2", "F32": "f4", "F64": "f8", "C64": "c8", "C128": "c16",
    "BF16": ml_dtypes.bfloat16, "F8E5M2": ml_dtypes.float8_e5m2, "F8E4M3FN": ml_dtypes.float8_e4m3fn,
}  # fmt: skip


def literal(text):
    return text_format.Parse(text, LiteralProto())


def test_every_numeric_type_is_covered():
    assert set(PrimitiveType.keys()) - set(DTYPES) == {
        "PRIMITIVE_TYPE_INVALID",
        "TUPLE",
        "OPAQUE_TYPE",
        "TOKEN",
    }


@pytest.mark.parametrize("name", DTYPES)
@settings(max_examples=25)
@given(data=st.data(), shape=st.lists(st.integers(0, 3), max_size=4))
def test_any_bits_come_back(name, data, shape):
    dtype = np.dtype(DTYPES[name])
    size = int(np.prod(shape)) * dtype.itemsize
    bits = np.frombuffer(data.draw(st.binary(min_size=size, max_size=size)), np.uint8)
    array = (bits & 1 if name == "PRED" else bits).view(dtype).reshape(shape).T
    if api_implementation.Type() == "python" and dtype.kind in "fc":
        array = np.nan_to_num(array)  # Its floats pass through Python's, which keep no NaN payload.
    sent = LiteralProto.FromString(xla.to_literal(array).SerializeToString())
    back = xla.from_literal(sent)
    assert PrimitiveType.Name(sent.shape.element_type) == name
    assert (back.dtype, back.shape, back.tobytes()) == (dtype, array.shape, array.tobytes())
    assert back.flags.writeable


def test_the_fields_hold_what_xla_expects():
    matrix = xla.to_literal(np.asfortranarray([[1, 2, 3], [4, 5, 6]], dtype=">f4"))
    assert (matrix.f32s, matrix.shape.dimensions, matrix.shape.layout.minor_to_major) == (
        [1, 2, 3, 4, 5, 6],
        [2, 3],
        [1, 0],
    )
    assert xla.to_literal(1 + 2j).c128s == [1, 2]
    assert xla.to_literal(np.int16([-2, 3])).s16s == struct.pack("<2h", -2, 3)
    assert xla.to_literal(ml_dtypes.bfloat16(1)).bf16s == struct.pack("<f", 1)[2:]
    assert xla.to_literal(np.uint64(2**64 - 1)).u64s == [2**64 - 1]
    assert xla.to_literal(np.float32(0)).shape.HasField("layout")


def test_any_layout():
    # Dimension 1 varies fastest, then 2, then 0.
    text = f"shape {{ element_type: S32 dimensions: [2, 3, 4] layout {{ minor_to_major: [1, 2, 0] }} }} s32s: {list(range(24))}"
    assert xla.from_literal(literal(text)).tolist() == [
        [[j + 3 * k + 12 * i for k in range(4)] for j in range(3)] for i in range(2)
    ]


def test_nested_tuples():
    one, (empty, (flag,)) = xla.from_literal(xla.to_literal((np.int8([1]), ((), (True,)))))
    assert (one.tolist(), one.dtype, empty, flag.item()) == ([1], np.int8, (), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "primitive_type_invalid is no element type"),
        (
            "shape { element_type: F32 dimensions: 3 } f32s: 1",
            r"f32\[3\] needs 3 numbers, but has 1",
        ),
        ("shape { element_type: C64 } c64s: 1", "needs 2 numbers"),
        ('shape { element_type: F16 } f16s: "a"', "needs 2 bytes"),
        ("shape { element_type: F32 } f32s: 1 f64s: 1", "has data in f64s"),
        ("shape { element_type: F32 dimensions: [-1, -1] } f32s: 1", "negative"),
        ("shape { element_type: F32 dimensions: [99999999999, 99999999999] }", "but has 0"),
        (
            "shape { element_type: F32 dimensions: [1, 1] layout { minor_to_major: [0, 0] } } f32s: 1",
            "each dimension once",
        ),
        ("shape { element_type: F32 dimensions: 1 is_dynamic_dimension: true } f32s: 1", "dynamic"),
        (f"shape {{ element_type: F32 dimensions: {[1] * 33} }} f32s: 1", "limit"),
        ("shape { element_type: TUPLE tuple_shapes { element_type: F32 } }", "needs 1 elements"),
        (
            "shape { element_type: TUPLE tuple_shapes { element_type: F32 } } tuple_literals { shape { element_type: S32 } s32s: 1 }",
            r"is s32\[\], where f32\[\]",
        ),
    ],
)
def test_data_that_does_not_fit(text, message):
    with pytest.raises(ValueError, match=message):
        xla.from_literal(literal(text))


def test_what_has_no_literal():
    with pytest.raises(TypeError, match="no element type"):
        xla.to_literal(np.array(["text"]))
    deep = ()
    for _ in range(5000):
        deep = (deep,)
    with pytest.raises(ValueError, match="limit"):
        xla.to_literal(deep)
    with pytest.raises(ValueError, match="2 GiB"):
        xla.to_literal(np.broadcast_to(np.float32(0), [2**30]))


def test_a_masked_array_is_refused():
    assert list(xla.to_literal(np.ma.array([1, 2], np.int32, mask=[0, 0])).s32s) == [1, 2]
    with pytest.raises(ValueError, match="no mask"):
        xla.to_literal(np.ma.array([1, 2], np.int32, mask=[0, 1]))
