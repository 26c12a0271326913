"""Examples in every valid encoding, built from the wire format and not by protobuf."""

import struct

import numpy as np
from hypothesis import strategies as st

from tfconfig_msgs._runtime.wire import delimited, varint

KINDS = {"i": int, "f": float, "b": bytes, "": int, "é" * 70: float}
_NUMBERS = {bytes: 1, float: 2, int: 3}
_UNKNOWN = b"\x48\x01"
VALUES = {
    int: st.integers(0, 200) | st.integers(0, 2**29) | st.integers(-(2**63), 2**63 - 1),
    float: st.floats(width=32),
    bytes: st.binary(max_size=3) | st.just(bytes(130)),
}
ODDITIES = (
    "unpacked",
    "in parts",
    "two kinds",
    "twice",
    "value first",
    "unknown",
    "no value",
    "long size",
    "split",
)


def packed(kind, values):
    if kind is bytes:
        return b"".join(delimited(1, value) for value in values)
    data = (
        struct.pack(f"<{len(values)}f", *values)
        if kind is float
        else b"".join(varint(n % 2**64) for n in values)
    )
    return delimited(1, data) if values else b""


def entry(name, kind, values, oddity=None):
    """`values` is None for a feature with no kind."""
    key, body = delimited(1, name.encode()), packed(kind, values or [])
    if oddity == "unpacked" and kind is not bytes:
        body = b"".join(
            b"\x0d" + struct.pack("<f", n) if kind is float else b"\x08" + varint(n % 2**64)
            for n in values or []
        )
    feature = (
        b""
        if values is None
        else delimited(_NUMBERS[kind], body + _UNKNOWN * (oddity == "unknown"))
    )
    if oddity == "in parts" and values:
        feature = b"".join(
            delimited(_NUMBERS[kind], packed(kind, part)) for part in (values[:1], values[1:])
        )
    if oddity == "two kinds":
        feature = delimited(_NUMBERS[kind] % 3 + 1, b"") + feature
    if oddity == "long size" and len(key) < 100:
        key = bytes([10, len(key) - 2 | 0x80, 0]) + key[2:]
    value = b"" if oddity == "no value" else delimited(2, feature)
    data = delimited(1, value + key if oddity == "value first" else key + value)
    return (entry(name, kind, []) if oddity == "twice" else b"") + data


def record(*entries):
    return delimited(1, b"".join(entries))


@st.composite
def odd_records(draw, names=tuple(KINDS), oddities=ODDITIES):
    """A few records. Most share their keys and are usual, so that the fast path is tried in earnest."""
    usual = draw(st.lists(st.sampled_from([*names, "other"]), unique=True))
    rarely = st.sampled_from([None] * draw(st.sampled_from([20, 200])) + list(oddities))
    found = []
    for _ in range(draw(st.integers(1, 5))):
        keys = (
            usual
            if draw(st.integers(0, 3))
            else draw(st.permutations(usual))[: draw(st.integers(0, 6))]
        )
        entries = []
        for name in keys:
            kind = KINDS.get(name, int)
            values = draw(
                st.lists(VALUES[kind], min_size=1, max_size=1)
                | st.lists(VALUES[kind], max_size=3)
                | st.none()
            )
            entries.append(entry(name, kind, values, draw(rarely)))
        oddity = draw(rarely)
        data = b"".join(map(record, entries)) if oddity == "split" else record(*entries)
        found.append(data + _UNKNOWN * (oddity == "unknown"))
    return found


def as_lists(value):
    """An array or a pair of them, in a form that `==` compares, with NaN equal to itself."""
    if isinstance(value, tuple):
        return list(map(as_lists, value))
    value = np.asarray(value)
    return value.dtype.name, value.shape, repr(value.tolist())
