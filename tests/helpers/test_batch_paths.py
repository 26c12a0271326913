"""Which records take which path to a batch. The results are the same, and the speed is not."""

import tracemalloc

import numpy as np
import pytest

from support.examples import entry, record
from tfconfig_msgs import features
from tfconfig_msgs._runtime.wire import delimited, varint
from tfconfig_msgs.features import Ragged, _batches, _columns, _merged, _plain, _varints
from tfconfig_msgs.features._merged import MergedReader, Unproved


@pytest.fixture
def calls(monkeypatch):
    """Watches a function, and gives the list of its calls' arguments."""

    def watch(owner, name):
        seen, function = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: seen.append(given) or function(*given))
        return seen

    return watch


def of_size(size):
    """A record of that many bytes, with the feature `a`."""
    candidates = (record(entry("a", bytes, [bytes(n)])) for n in range(size - 30, size))
    return next(one for one in candidates if len(one) == size)


def spec_of(count):
    return {name: Ragged(bytes) for name in ["a", *map(str, range(count - 1))]}


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("less", [0, 1])
def test_from_8_kib_a_wanted_feature_the_path_is_the_plain_one(calls, count, less):
    plain = calls(_plain, "plain_columns")
    next(features.batches([of_size(8192 * count - less)] * 5, spec_of(count), 5))
    assert len(plain) == 1 - less


@pytest.mark.parametrize(
    ("size", "count", "rows"), [(1023, 1, 512), (1023, 24, 1536), (3000, 1, 174), (200_000, 1, 7)]
)
def test_a_piece_has_512_kib_or_64_for_each_feature_after_its_first_record(
    monkeypatch, size, count, rows
):
    pieces, divide = [], _batches._pieces
    monkeypatch.setattr(
        _batches, "_pieces", lambda *given: (pieces.append(one) or one for one in divide(*given))
    )
    next(features.batches([of_size(size)] * (rows + 3), spec_of(count), 9999))
    assert list(map(len, pieces)) == [1 + rows, 2]


@pytest.mark.parametrize("first", [b"", b"\x08"])
def test_a_piece_can_start_with_a_tiny_record(first):
    assert list(_batches._pieces(iter([first, b"a"]), 100)) == [[first, b"a"]]


@pytest.mark.parametrize(
    ("keys", "is_searched"),
    [
        (["ab", "ab"], False),
        (["axb", "axb"], False),
        (["xb", "yb"], False),
        (["", ""], False),
        (["ab", "ba"], True),
        ([["long", "a"], ["a", "long"]], True),
        ([["no", "a"], ["a", "no"]], True),
        (["ab", "a"], True),
        (["ax", "a", "axy"], True),
    ],
)
def test_only_keys_in_several_orders_are_searched(calls, keys, is_searched):
    searches = calls(MergedReader, "_in_any_order")
    payloads = [record(*(entry(key, int, [n]) for key in own)) for n, own in enumerate(keys)]
    columns = MergedReader({"a": int, "b": int, "long": int, "no": int}).columns(payloads)
    for name, column in columns.items():
        assert column.values.tolist() == [n for n, own in enumerate(keys) if name in own]
    assert bool(searches) == is_searched


@pytest.mark.parametrize("others", [[], [record()]], ids=["in one order", "in any order"])
@pytest.mark.parametrize(
    "odd",
    [entry("a", int, [1]) + entry("a", int, [2]), delimited(1, b""), delimited(1, b"\n")],
    ids=["twice", "empty", "one byte"],
)
def test_an_odd_entry_is_left_to_protobuf(odd, others):
    with pytest.raises(Unproved):
        MergedReader({"a": int}).columns([record(odd), *others])


@pytest.mark.parametrize("others", [[], [record()]], ids=["in one order", "in any order"])
def test_an_entry_of_two_bytes_is_a_feature_without_a_name(others):
    payloads = [record(delimited(1, b"\n\0"), entry("a", int, [7])), *others]
    assert MergedReader({"a": int}).columns(payloads)["a"].values.tolist() == [7]
    with pytest.raises(Unproved):  # It lacks the value that every usual entry has.
        MergedReader({"": int}).columns(payloads)


@pytest.mark.parametrize(
    ("rows", "parsed"),
    [
        ([[b""], [b"ab"]], False),
        ([[b"a"] * 2] * 2, True),
        ([[b"a"], []], True),
        ([[b"a", b"b"], [b"c"]], True),
    ],
)
def test_single_strings_are_not_parsed(calls, rows, parsed):
    parses = calls(_merged, "parsed")
    column = MergedReader({"a": bytes}).columns([record(entry("a", bytes, row)) for row in rows])
    assert column["a"].lengths.tolist() == list(map(len, rows))
    assert (len(parses) > 1) == parsed


@pytest.mark.parametrize(("counts", "is_cut"), [((2, 2, 2), False), ((2, 2, 1), True)])
def test_numbers_of_one_size_are_cut_out_as_a_table(calls, counts, is_cut):
    cuts = calls(_merged, "_after_heads")
    MergedReader({"a": float}).columns([record(entry("a", float, [1] * n)) for n in counts])
    assert bool(cuts) == is_cut


@pytest.mark.parametrize("size", [1, 2, 3, 5, 6])
def test_floats_come_in_fours(size):
    feature = delimited(2, delimited(2, delimited(1, bytes(size))))
    with pytest.raises(Unproved):
        MergedReader({"a": float}).columns([record(delimited(1, delimited(1, b"a") + feature))])


@pytest.mark.parametrize("length", [0, 127, 128, 2**14, 2**21, 2**28, 2**31 - 99])
def test_the_head_before_values_of_any_length(length):
    head = b"\n" + varint(length)
    for tag in b"\x0a", b"\x12":
        head = tag + varint(len(head) + length) + head
    head = delimited(1, b"a") + head
    assert _merged._Feature("a", bytes)._head(len(head) + length, is_packed=True) == head


def test_heads_are_kept_for_16_000_sizes():
    computed = []
    heads = _merged._BySize(lambda size: computed.append(size) or size)
    assert [heads[size] for size in [*range(16_000)] * 2] == [*range(16_000)] * 2
    assert len(computed) == 16_000
    assert max(heads[size] and len(heads) for size in range(50_000)) < 17_000


@pytest.mark.parametrize(
    ("numbers", "by_protobuf"),
    [([300] * 999, 1), ([300] * 1000, 0), ([2**28 - 1] * 1001, 0), ([300] * 999 + [2**28], 1), ([127] * 9, 0)],
    ids=lambda value: value if isinstance(value, int) else f"{len(value)} to {value[-1]}",
)  # fmt: skip
def test_protobuf_decodes_only_few_or_large_numbers(calls, numbers, by_protobuf):
    parses, data = calls(_varints, "_by_protobuf"), b"".join(map(varint, numbers))
    values, _ = _varints.decoded(np.frombuffer(data, np.uint8), np.int64([len(data)]))
    assert (values.tolist(), len(parses)) == (numbers, by_protobuf)


def test_each_bit_of_a_number_and_empty_rows_across_pieces(calls):
    numbers = [1 << bit for bit in range(28)] * 2000
    data, decodings = b"".join(map(varint, numbers)), calls(_varints, "_numbers")
    values, lengths = _varints.decoded(np.frombuffer(data, np.uint8), np.int64([0, 1, 0, len(data) - 1, 0]))  # fmt: skip
    assert (values.tolist(), lengths.tolist()) == (numbers, [0, 1, 0, len(numbers) - 1, 0])
    assert [round(len(piece) / 1024) for piece, _ in decodings] == [64, 64, 9]


@pytest.mark.parametrize(
    ("size", "block"), [(0, 2 << 20), (10_000_001, 15_000_001), (1 << 30, 31 << 20)]
)
def test_the_block_that_keeps_the_heap_is_one_that_glibc_counts(size, block):
    """glibc keeps twice a freed block of under 32 MiB, and a batch needs three times its size."""
    tracemalloc.start()
    try:
        _columns.keep_heap_for(size)
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 1000 and block <= peak < block + 1000


@pytest.mark.parametrize(("kind", "each"), [(int, 8), (bytes, 0)])
def test_the_heap_is_kept_once_for_the_records_or_for_their_larger_arrays(calls, kind, each):
    kept, payload = calls(_columns, "keep_heap_for"), record(entry("a", kind, [kind(9)] * 50))
    assert len(list(features.batches([payload] * 9, {"a": Ragged(kind)}, 4))) == 3
    assert kept == [(4 * max(len(payload), 50 * each),)]
