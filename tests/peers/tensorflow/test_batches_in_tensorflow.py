"""Both paths of `features.batches` against `tf.io.parse_example`."""

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from support.examples import KINDS, as_lists, entry, odd_records, record
from tfconfig_msgs import DecodeError, features
from tfconfig_msgs.features import Dense, Ragged, _batches
from tfconfig_msgs.pb.example_pb2 import Example

DTYPES = {int: tf.int64, float: tf.float32, bytes: tf.string}
DEFAULTS = {int: 7, float: 0.5, bytes: b"none"}
NAMES = "i", "f", "b"


def theirs(payloads, name, wanted):
    if isinstance(wanted, Dense):
        default = (
            None
            if wanted.default is None
            else tf.fill(wanted.shape, tf.constant(wanted.default, DTYPES[wanted.kind]))
        )
        feature = tf.io.FixedLenFeature(wanted.shape, DTYPES[wanted.kind], default)
    else:
        feature = tf.io.RaggedFeature(DTYPES[wanted.kind], row_splits_dtype=tf.int64)
    try:
        found = tf.io.parse_example(payloads, {name: feature})[name]
    except tf.errors.InvalidArgumentError:
        return "refused"
    return as_lists(
        found.numpy()
        if isinstance(wanted, Dense)
        else (found.values.numpy(), found.row_splits.numpy())
    )


def ours(payloads, name, wanted):
    """What both paths give."""
    found = []
    for largest in _batches._LARGE, 0:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(_batches, "_LARGE", largest)
            try:
                found.append(as_lists(next(features.batches(payloads, {name: wanted}, 99))[name]))
            except DecodeError:
                found.append("refused")
    assert found[0] == found[1]
    return found[0]


def specs(kind):
    return [
        Ragged(kind),
        *(
            Dense(kind, shape, default)
            for shape in ((), (2,), (1, 3))
            for default in (None, DEFAULTS[kind])
        ),
    ]


@pytest.mark.parametrize("kind", DTYPES)
@pytest.mark.parametrize("asked", DTYPES)
def test_missing_empty_and_odd_features(kind, asked):
    rows = [
        b"",
        *(
            record(entry("a", kind, values))
            for values in (None, [], *([DEFAULTS[kind] * 2] * n for n in (1, 2, 3)))
        ),
    ]
    for row in rows:
        for wanted in specs(asked):
            assert ours([row, row], "a", wanted) == theirs([row, row], "a", wanted), (row, wanted)


@settings(max_examples=300)
@given(
    odd_records(NAMES, ("unpacked", "twice", "split")), st.sampled_from(NAMES), st.integers(0, 6)
)
def test_random_records(payloads, name, number):
    for wanted in Ragged(KINDS[name]), specs(KINDS[name])[number]:
        assert ours(payloads, name, wanted) == theirs(payloads, name, wanted)


@settings(max_examples=100)
@given(
    odd_records(NAMES, ("in parts", "two kinds", "value first", "long size")),
    st.sampled_from(NAMES),
)
def test_for_unusual_encodings_protobufs_reading_counts(payloads, name):
    usual = [Example.FromString(one).SerializeToString() for one in payloads]
    assert ours(payloads, name, Ragged(KINDS[name])) == theirs(usual, name, Ragged(KINDS[name]))
