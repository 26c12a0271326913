"""Event files that are whole, still being written, damaged, or large."""

import gzip
import tracemalloc
import warnings
from functools import partial
from itertools import accumulate

import pytest

from support.profiles import FIRST_RECORD, framed, header, record, traced
from support.traces import CPU, op, step
from support.wire import delimited
from tfconfig_msgs import DecodeError, FormatWarning, RunMetadata, steps
from tfconfig_msgs.pb.event_pb2 import Event

ONE = traced("one", step({CPU: [op("a = A()", 10, 3)]}), step=1)
TWO = traced("two", step({CPU: [op("a = A()", 20, 5)]}), step=2)
SCALAR = record(summary={"value": [{"tag": "loss", "simple_value": 0.5}]})
BOTH = [("one", 3), ("two", 5)]


@pytest.fixture
def read(piped):
    """The name and the span of each step, and the warnings."""

    def read(data):
        with warnings.catch_warnings(record=True) as told:
            warnings.simplefilter("always")
            found = piped(data)
        return [(one.name, one.span_us) for one in found], [str(one.message) for one in told]

    return read


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)


def test_other_records_are_skipped_and_an_untagged_step_has_its_number(read):
    untagged = traced("", step({CPU: [op("a = A()", 30, 7)]}), step=12)
    others = SCALAR, record(graph_def=b"\n\0"), traced("untraced", {}), framed(b"")
    assert read(b"".join([FIRST_RECORD, ONE, *others, untagged])) == (
        [("one", 3), ("step 12", 7)],
        [],
    )


def test_a_file_that_is_cut_anywhere_gives_its_whole_records(read):
    records = [FIRST_RECORD + ONE, SCALAR, TWO]
    data, ends = b"".join(records), list(accumulate(map(len, records)))
    for size in range(ends[0], len(data) + 1):
        found, told = read(data[:size])
        assert found == BOTH[: 2 if size == len(data) else 1]
        assert ["still writes" in text for text in told] == ([] if size in ends else [True])
        assert not any("damaged" in text for text in told)


@pytest.mark.parametrize("size", [12, 20, len(FIRST_RECORD) + 5, len(FIRST_RECORD + ONE) - 1])
def test_a_file_that_is_cut_before_its_first_step(loaded, size):
    with pytest.raises(DecodeError, match=r"no traced step.*still writes"):
        loaded((FIRST_RECORD + ONE)[:size])


def test_gzip_that_is_cut(read):
    found, (told,) = read(gzip.compress(FIRST_RECORD + ONE + TWO, compresslevel=0)[:-20])
    assert found == BOTH[:1]
    assert "ends inside a record" in told


def test_no_flipped_bit_of_a_step_goes_untold(read):
    for bit in range(len(TWO) * 8):
        found, (told,) = read(FIRST_RECORD + ONE + flipped(TWO, bit) + ONE)
        # Without its length, the next record cannot be found.
        assert found == [("one", 3)] * (1 if bit < 12 * 8 else 2)
        assert f"byte {len(FIRST_RECORD + ONE)}" in told
        assert "damaged" in told


def test_a_flipped_bit_of_a_summary_costs_no_step(read):
    assert read(FIRST_RECORD + ONE + flipped(SCALAR, len(SCALAR) * 8 - 40) + TWO) == (BOTH, [])


def test_a_sound_summary_that_we_cannot_parse_is_not_damaged(read):
    latin1 = framed(delimited(5, delimited(1, delimited(1, b"caf\xe9"))))
    assert read(FIRST_RECORD + ONE + latin1 + TWO) == (BOTH, [])


def test_a_sound_record_with_no_run_metadata_in_it_is_told(read):
    wrong = record(tagged_run_metadata={"tag": "x", "run_metadata": b"\xff"})
    found, (told,) = read(FIRST_RECORD + ONE + wrong + TWO)
    assert found == BOTH
    assert "not a RunMetadata" in told


def test_a_damaged_first_header(loaded):
    with pytest.raises(DecodeError, match="event file is damaged at its start"):
        loaded(flipped(FIRST_RECORD + ONE, 0))


@pytest.mark.parametrize(("count", "last"), [(10, "is damaged"), (13, "3 more records")])
def test_all_damaged_records_are_counted(read, count, last):
    found, told = read(FIRST_RECORD + ONE + flipped(TWO, len(TWO) * 8 - 1) * count)
    assert found == BOTH[:1]
    assert len(told) == min(count, 11)
    assert last in told[-1]


@pytest.mark.parametrize(
    ("tail", "expected"),
    [(bytes(4096), "its length's checksum is wrong"), (header(2**62), "2 GiB or more")],
    ids=["zeros", "huge"],
)
def test_steps_before_an_unreadable_rest_are_kept(read, tail, expected):
    found, (told,) = read(FIRST_RECORD + ONE + TWO + tail)
    assert found == BOTH
    assert expected in told


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (b"", "no traced step"),
        (SCALAR, "no traced step"),
        (record(graph_def=b"\n\0"), "graphs, but no times"),
        (
            record(
                tagged_run_metadata={
                    "run_metadata": RunMetadata(partition_graphs=[{}]).SerializeToString()
                }
            ),
            "graphs, but no times",
        ),
    ],
    ids=["empty", "scalars", "graph", "untraced run"],
)
def test_a_file_without_steps_has_a_way_out(loaded, records, expected):
    with pytest.raises(DecodeError, match=f"holds {expected}; .*log directory.*FULL_TRACE"):
        loaded(FIRST_RECORD + records)


@pytest.mark.parametrize("data", [delimited(1, delimited(1, delimited(1, b"label"))), b"any text"])
def test_a_data_set_is_no_event_file_and_is_not_damaged(loaded, data):
    with pytest.raises(DecodeError, match=r"TFRecord file of other data[^;]*; give"):
        loaded(framed(data) * 3)


def test_the_first_record_may_be_a_step(read):
    assert read(ONE + TWO) == (BOTH, [])


@pytest.mark.parametrize("opener", [open, partial(gzip.open, compresslevel=1)])
def test_images_are_streamed(tmp_path, opener):
    size = 2**19
    image = Event(summary={"value": [{"image": {"encoded_image_string": bytes(size)}}]})
    data = image.SerializeToString()
    with opener(tmp_path / "events", "wb") as file:
        # The checksum of a summary is not read.
        file.writelines([FIRST_RECORD, ONE, *[header(len(data)) + data + bytes(4)] * 40, TWO])
    tracemalloc.start()
    try:
        found = steps.load(tmp_path / "events")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [(one.name, one.span_us) for one in found] == BOTH
    assert peak < 10 * size


def test_a_warning_names_its_file(saved):
    with pytest.warns(FormatWarning, match="growing: the file ends inside a record"):
        steps.load(saved(FIRST_RECORD + ONE + TWO[:5], "growing"))
