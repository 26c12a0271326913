"""Examples as arrays. tests/peers/tensorflow has the same against `parse_example`."""

import pickle
import tracemalloc
from collections import deque
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import python
from support.examples import KINDS, as_lists, entry, odd_records, record
from tfconfig_msgs import DecodeError, features
from tfconfig_msgs._runtime.wire import varint
from tfconfig_msgs.features import Dense, Ragged, _batches, _plain, _varints
from tfconfig_msgs.features._internal import Survey
from tfconfig_msgs.features._merged import MergedReader, Unproved
from tfconfig_msgs.pb.example_pb2 import Example


def serialized(*rows):
    return [features.to_example(row).SerializeToString(deterministic=True) for row in rows]


@pytest.fixture(params=["fast", "plain", "in pieces"])
def one_batch(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(_batches, "_LARGE", 0)
    if request.param == "in pieces":
        for name in "_PIECE", "_PIECE_OF_A_FEATURE", "_FEWEST":
            monkeypatch.setattr(_batches, name, 0)

    def read(wanted, *values):
        rows = ({} if value == "absent" else {"a": value} for value in values)
        (batch,) = features.batches(serialized(*rows), {"a": wanted}, 99)
        found = batch["a"]
        assert all(
            part.flags.writeable for part in (found if isinstance(found, tuple) else [found])
        )
        return found

    return read


@pytest.mark.parametrize(
    ("wanted", "values", "expected"),
    [
        (Dense(int), [1, -2, 2**63 - 1], np.int64([1, -2, 2**63 - 1])),
        (Dense(float, (2, 2)), [[1.0, 2, 3, 4]], np.float32([[[1, 2], [3, 4]]])),
        (Dense(float, [40]), [[0.5] * 40] * 2, np.full((2, 40), 0.5, "f4")),
        (Dense(bytes), [b"a\0", b""], np.array([b"a\0", b""], object)),
        (Dense(bytes, (2,)), [[b"a", b"b"]], np.array([[b"a", b"b"]], object)),
        (Dense(int, (2,), 7), ["absent", [1, 2], None], np.int64([[7, 7], [1, 2], [7, 7]])),
        (Dense(float, (1, 2), np.array([[3, 4]])), ["absent"], np.float32([[[3, 4]]])),
        (Dense(bytes, (), "é"), [None, b"x"], np.array(["é".encode(), b"x"], object)),
        (Dense(bytes, (2,), b"\0"), ["absent"], np.array([[b"\0", b"\0"]], object)),
        (Dense(int, (), 0), ["absent"], np.int64([0])),
        (
            Ragged(int),
            [[1, 300], "absent", None, 3],
            (np.int64([1, 300, 3]), np.int64([0, 2, 2, 2, 3])),
        ),
        (Ragged(float), ["absent"], (np.float32([]), np.int64([0, 0]))),
        (Ragged(bytes), [[b"", b"b"], None], (np.array([b"", b"b"], object), np.int64([0, 2, 2]))),
    ],
    ids=lambda value: repr(value) if isinstance(value, Dense | Ragged) else "",
)
def test_values_and_defaults(one_batch, wanted, values, expected):
    assert as_lists(one_batch(wanted, *values)) == as_lists(expected)


@pytest.mark.parametrize(
    ("wanted", "wrong", "problem"),
    [
        (Dense(int), "absent", "is missing"),
        (Dense(int), None, "is missing"),
        (Dense(int, (), 0), [1, 2], r"has 2 values, but the shape \(\) takes 1"),
        (Dense(int, (), 0), 1.0, "has float_list, but the spec asks for int"),
        (Ragged(int), b"1", "has bytes_list"),
    ],
)
def test_a_wrong_record_is_named(one_batch, wanted, wrong, problem):
    with pytest.raises(DecodeError, match=f"^record 2: the feature `a` {problem}"):
        one_batch(wanted, 1, 1, wrong, 1)


@pytest.mark.parametrize("kind", [int, float, bytes])
def test_an_empty_list_is_present_and_has_its_kind(kind):
    data = [record(entry("a", kind, []))] * 2
    assert next(features.batches(data, {"a": Dense(kind, (0,))}, 2))["a"].shape == (2, 0)
    with pytest.raises(DecodeError, match="has 0 values"):
        next(features.batches(data, {"a": Dense(kind, (), kind(1))}, 2))
    with pytest.raises(DecodeError, match="but the spec asks for"):
        next(features.batches(data, {"a": Ragged(int if kind is float else float)}, 2))


def test_sizes_and_indexes_go_on_across_batches():
    data, spec = serialized(*({"a": n} for n in range(5))), {"a": Dense(int)}
    assert [batch["a"].tolist() for batch in features.batches(data, spec, 2)] == [
        [0, 1],
        [2, 3],
        [4],
    ]
    assert list(features.batches([], spec, 2)) == []
    assert list(features.batches(data, {}, 4)) == [{}, {}]
    for wrong, problem in (
        (b"", ": the feature"),
        (b"\n\x05", " does not parse"),
        (serialized({"a": 0.5})[0], ": the feature"),
    ):
        with pytest.raises(DecodeError, match=f"record 5{problem}"):
            list(features.batches([*data, wrong], spec, 2))
    with pytest.raises(DecodeError, match="record 4: the feature"):
        list(features.batches([*data[:4], b""], spec, 3))


def test_examples_in_any_form():
    def reusing():
        example = Example()
        for number in range(3):
            example.features.feature["a"].int64_list.value[:] = [number]
            yield example

    first, second, third = serialized({"a": 0}, {"a": 1}, {"a": 2})
    for examples in reusing(), [first, Example.FromString(second), memoryview(third)]:
        assert next(features.batches(examples, {"a": Dense(int)}, 3))["a"].tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("call", "error", "problem"),
    [
        (lambda: Dense(str), TypeError, "int, float or bytes"),
        (lambda: Ragged(np.float32), TypeError, "int, float or bytes"),
        (lambda: Dense(int, (-1,)), ValueError, "use Ragged"),
        (lambda: Dense(int, (), 0.5), TypeError, "not of the kind int"),
        (lambda: Dense(bytes, (), 0), TypeError, "not of the kind bytes"),
        (lambda: Dense(int, (3,), [1, 2]), ValueError, "2 values does not fit"),
        (lambda: features.batches([], {"a": int}, 1), TypeError, "Dense or Ragged"),
        (lambda: features.batches([], {}, 0), ValueError, "one row or more"),
        (lambda: features.batches("data.tfrecord", {}, 1), TypeError, "records.read"),
        (
            lambda: next(features.batches([{"a": 1}], {}, 1)),
            TypeError,
            "expected Example, got dict",
        ),
    ],
)
def test_wrong_use(call, error, problem):
    with pytest.raises(error, match=problem):
        call()


def test_a_spec_is_a_value():
    spec = {"a": Dense(float, [2], np.zeros(2)), "b": Ragged(bytes), "c": Dense(int)}
    assert pickle.loads(pickle.dumps(spec)) == spec == eval(repr(spec))
    assert (
        repr(spec)
        == "{'a': Dense(float, (2,), default=[0.0, 0.0]), 'b': Ragged(bytes), 'c': Dense(int)}"
    )


def test_infer_spec():
    rows = [
        {
            "one": 1,
            "two": [1.0, 2],
            "more": [b"a", b"b"],
            "less": 1,
            "some": 1,
            "no kind": None,
            "never": None,
            "empty": np.zeros(0),
        },
        {
            "one": 2,
            "two": [3.0, 4],
            "more": b"c",
            "less": [1, 2],
            "no kind": 1,
            "empty": np.zeros(0),
        },
    ]
    spec = features.infer_spec(map(features.to_example, rows))
    assert spec == features.infer_spec(serialized(*rows)) == {
        "empty": Dense(float, (0,)), "less": Ragged(int), "more": Ragged(bytes), "no kind": Ragged(int), "one": Dense(int), "some": Ragged(int), "two": Dense(float, (2,)),
    }  # fmt: skip
    assert list(next(features.batches(serialized(*rows), spec, 2))) == sorted(spec)
    with pytest.raises(DecodeError, match="`a` is of int in record 1, but of float in record 3"):
        features.infer_spec(serialized({}, {"a": 1}, {"a": 1}, {"a": 1.0}))


def test_only_batches_needs_numpy():
    source = """
import sys
sys.modules["numpy"] = None
from tfconfig_msgs import features
print(features.infer_spec([features.to_example({"a": 1})]), features.Dense(int, (2,), 0))
try: features.batches([], {}, 1)
except ModuleNotFoundError as error: print("[data]" in str(error))"""
    assert python(source) == "{'a': Dense(int)} Dense(int, (2,), default=0)\nTrue\n"


def fast_equals_plain(payloads, kinds=KINDS):
    """Gives whether the fast path took the records."""
    try:
        fast = MergedReader(kinds).columns(payloads)
    except Unproved:
        return False
    plain = _plain.plain_columns(payloads, kinds, 0)
    assert {k: as_lists(one) for k, one in fast.items()} == {
        k: as_lists(one) for k, one in plain.items()
    }
    return True


@settings(max_examples=400)
@given(odd_records())
def test_the_fast_path_equals_the_plain_one(payloads):
    fast_equals_plain(payloads)


@settings(max_examples=100)
@given(odd_records(("i", "f", "b", ""), ("split",)))
def test_the_fast_path_takes_all_usual_records(payloads):
    assert fast_equals_plain(payloads)


def test_no_damage_gets_past_the_fast_path():
    rows = [{"i": [n, 300], "f": [0.5] * n, "b": b"xy", "other": [1, 2**40]} for n in (1, 2, 1)]
    first, middle, last = serialized(*rows)
    damaged = [middle[:size] for size in range(len(middle))]
    damaged += [
        middle[:at] + bytes([byte]) + middle[at + 1 :]
        for at in range(len(middle))
        for byte in (0, 1, 10, 18, 0x80, middle[at] + 1 & 255)
    ]
    taken = [fast_equals_plain([first, one, last]) for one in damaged]
    assert 20 < sum(taken) < len(taken) / 2


@pytest.mark.parametrize("kind", [int, float, bytes])
def test_the_fast_path_at_each_size_where_a_length_grows(kind):
    counts = [*range(20, 140), *range(4085, 4100), *range(16370, 16390)]
    rows = [{"a": b"x" * n if kind is bytes else [kind(1)] * n} for n in counts]
    assert fast_equals_plain(serialized(*rows), {"a": kind})


@settings(max_examples=60)
@given(
    st.lists(
        st.lists(
            st.integers(0, 64).flatmap(
                lambda bits: st.integers(0, 2 ** min(bits, 28 + bits % 2 * 36) - 1)
            ),
            max_size=9,
        ),
        min_size=1,
        max_size=9,
    ),
    st.sampled_from([11, 30, 999]),
)
def test_packed_integers(rows, piece):
    data = [b"".join(map(varint, row)) for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_varints, "_FEW", 0)
        patch.setattr(_varints, "_PIECE", piece)
        values, lengths = _varints.decoded(
            np.frombuffer(b"".join(data), np.uint8), np.int64(list(map(len, data)))
        )
    assert values.view(np.uint64).tolist() == [number for row in rows for number in row]
    assert lengths.tolist() == list(map(len, rows))


def test_a_number_that_is_cut_does_not_run_into_the_next_row():
    assert _varints.decoded(np.uint8([0x81, 0x01]), np.int64([1, 1])) is None
    assert _varints.decoded(np.uint8([0x81] * 70_000 + [1]), np.int64([70_001])) is None


def test_memory_is_that_of_a_few_batches():
    (payload,) = serialized({"a": np.zeros(1000)})
    examples = (bytes(bytearray(payload)) for _ in range(10_000))
    tracemalloc.start()
    try:
        deque(features.batches(examples, {"a": Dense(float, (1000,))}, 1000), maxlen=0)
        assert tracemalloc.get_traced_memory()[1] < 3.5 * 1000 * len(payload)
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("count", [1, 1000])
@pytest.mark.parametrize(
    "number", [2**bits + less for bits in (7, 14, 21, 28, 56) for less in (-1, 0)]
)
def test_the_edges_of_a_varints_length(one_batch, number, count):
    assert one_batch(Ragged(int), [number] * count, [1]).values.tolist() == [number] * count + [1]


@pytest.mark.parametrize("names", list(product(["", "i", "f", "if", "fi"], repeat=3)), ids=str)
def test_records_with_differing_keys_keep_their_rows(names):
    rows = [{name: KINDS[name](n) for name in keys} for n, keys in enumerate(names)]
    assert fast_equals_plain(
        [record(*(entry(k, KINDS[k], [v]) for k, v in row.items())) for row in rows]
    )


def test_the_survey_has_each_kind_of_each_name():
    survey = Survey()
    for row in {"f10": [1, 2]}, {"f10": None, "f9": b""}, {"f10": [1, 2, 3]}, {"f10": 1}:
        survey.add(features.to_example(row))
    assert survey.records == 4
    assert [tuple(row.values()) for row in survey.rows()] == [
        ("f9", "bytes", 1, 1, 1, 1), ("f10", "int", 0, 1, 3, 3), ("f10", None, 1, 0, 0, 1),
    ]  # fmt: skip


@pytest.mark.parametrize("wanted", [Dense(int), Ragged(int)], ids=repr)
def test_a_spec_is_frozen(wanted):
    assert wanted in {wanted}
    with pytest.raises(AttributeError):
        wanted.kind = float


def test_the_forms_of_a_default():
    assert Dense(int, (0,), []).default == []
    assert Dense(float, (2, 2), [range(2), (2, 3.5)]).shape == (2, 2)
    for wrong in [], [1, 2, 3]:
        with pytest.raises(ValueError, match=f"a default of {len(wrong)} values"):
            Dense(int, (2,), wrong)
    with pytest.raises(TypeError, match="not of the kind float"):
        Dense(float, (), b"")
    with pytest.raises(TypeError, match="a spec maps names"):
        features.batches([], {1: Dense(int)}, 1)
    for examples in b"record", 7:
        with pytest.raises(TypeError, match=f"got {type(examples).__name__}"):
            features.infer_spec(examples)
