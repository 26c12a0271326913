import gzip
import hashlib
import io
import random
import tracemalloc
import zlib
from pathlib import Path

import pytest

from support import python
from support.messages import MESSAGES, TRUTH
from support.profiles import framed, header, masked_crc
from tfconfig_msgs import DecodeError, FormatWarning, records
from tfconfig_msgs._io import checksum, limits
from tfconfig_msgs.codec._internal import message_class
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.example_pb2 import Example, SequenceExample

PAYLOADS = [b"first", b"", b"third"]
PLAIN = b"".join(map(framed, PAYLOADS))
STARTS = [0, 21, 37, 58]
COMPRESSORS = {"plain": bytes, "gzip": gzip.compress, "zlib": zlib.compress}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(source, message_type=bytes, **options):
    """The whole records, and the error after them."""
    found = []
    try:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        for record in records.read(stream, message_type, **options):
            found.append(record)
    except DecodeError as error:
        return found, str(error)
    return found, None


@pytest.mark.parametrize("name", TRUTH["records"])
def test_it_reads_what_tensorflow_reads(name):
    truth = TRUTH["records"][name]
    found, error = read(MESSAGES / name)
    assert hashlib.sha256(b"".join(found)).hexdigest() == truth["sha256"]
    if truth.get("cut") or truth.get("error"):
        assert error.startswith(f"{MESSAGES / name}: record {truth['count']}, at byte ")
        assert ("is cut short" if truth.get("cut") else "is damaged") in error
    else:
        assert error is None
    message_type = message_class(truth["type"])
    messages, error = read(MESSAGES / name, message_type, allow_cut=True)
    assert messages == list(map(message_type.FromString, found))
    assert (len(messages), bool(error)) == (truth["count"], truth.get("error") == "corrupted")


def test_the_checksum_is_crc32c():
    for size in *range(20), 300, 301, 1020, 1024, 5000:
        for data in random.Random(size).randbytes(size), bytes(size), b"\xff" * size:
            assert checksum.masked_crc(data) == checksum.masked_crcs([data])[0] == masked_crc(data)


def test_a_cut_anywhere_is_a_cut():
    for size in range(len(PLAIN) + 1):
        count = sum(start <= size for start in STARTS) - 1
        cut = f"record {count}, at byte {STARTS[count]}, is cut short: the file ends early"
        assert read(PLAIN[:size]) == (PAYLOADS[:count], None if size in STARTS else cut)
        assert read(PLAIN[:size], allow_cut=True) == (PAYLOADS[:count], None)


@pytest.mark.parametrize("compress", [gzip.compress, zlib.compress])
def test_a_cut_anywhere_in_a_compressed_file_is_a_cut(compress):
    data = compress(PLAIN)
    for size in range(1, len(data)):
        found, error = read(data[:size])
        assert (found, "is cut short" in error) == (PAYLOADS[: len(found)], True)
    assert found == PAYLOADS


def test_any_flipped_bit_is_damage():
    for bit in range(8 * len(PLAIN)):
        data = bytearray(PLAIN)
        data[bit // 8] ^= 1 << bit % 8
        count = sum(start <= bit // 8 for start in STARTS) - 1
        found, error = read(bytes(data), allow_cut=True)
        assert found == PAYLOADS[:count]
        assert error.startswith(f"record {count}, at byte {STARTS[count]}, is damaged")


@pytest.mark.parametrize(
    "data",
    [gzip.compress(PLAIN)[:-8] + bytes(8), zlib.compress(PLAIN) + b"junk", PLAIN + bytes(12), PLAIN + b"the end"],
)  # fmt: skip
def test_damage_at_the_end_costs_no_record(data):
    found, error = read(data, allow_cut=True)
    assert (found, error.startswith("record 3, at byte 58,"), "damaged" in error) == (
        PAYLOADS,
        True,
        True,
    )


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
@pytest.mark.parametrize(
    "text", [b"hello\n", b"x^2 + y^2 = 1, and so on", b"hb"]
)  # fmt: skip
def test_other_files_are_not_called_damaged(text, compress):
    found, error = read(compress(text))
    # Two bytes can be the start of a length.
    assert (found, error.startswith("this is no TFRecord file")) == ([], len(text) > 2)


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_joined_files_read_as_one(compress):
    assert read(compress(PLAIN) + compress(b"") + compress(PLAIN)) == (PAYLOADS * 2, None)


def test_zlib_with_a_small_window():
    deflater = zlib.compressobj(wbits=9)
    assert read(deflater.compress(PLAIN) + deflater.flush()) == (PAYLOADS, None)


def test_the_limit_of_one_record(monkeypatch):
    assert "2 GiB or more" in read(header(2**31))[1]
    assert "is cut short" in read(header(2**31 - 1))[1]
    monkeypatch.setattr(limits, "MAX_MESSAGE", 5)
    assert records.write("file", PAYLOADS) == 3
    with pytest.raises(ValueError, match="record 1 takes 2 GiB"):
        records.write("file", [b"", b"second"])


@pytest.mark.parametrize("compression", [None, "gzip", "zlib"])
def test_memory_is_constant(compression):
    payload = bytes(100_000)
    tracemalloc.start()
    try:
        records.write("file", (payload for _ in range(200)), compression=compression)
        assert sum(map(len, records.read("file", bytes))) == 20_000_000
        assert tracemalloc.get_traced_memory()[1] < 6_000_000
    finally:
        tracemalloc.stop()


def test_shards_are_read_in_order():
    for number in 10, 2, 1:
        records.write(f"data[a]-{number}", [b"%d" % number])
    assert list(records.read("data*", bytes)) == [b"1", b"2", b"10"]
    assert list(records.read(Path("data[a]-2"), bytes)) == [b"2"]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        records.read("other*", bytes)


def test_open_files_of_any_kind():
    class Trickle(io.RawIOBase):
        data = io.BytesIO(gzip.compress(PLAIN))

        def read(self, size):
            return self.data.read(1)

    records.write("file.gz", PAYLOADS)
    with gzip.open("file.gz") as unzipped, Path("file.gz").open("rb", buffering=0) as raw:
        for stream in unzipped, raw, Trickle():
            assert (read(stream), stream.closed) == ((PAYLOADS, None), False)
    for wrong in (io.StringIO(), bytes), (PLAIN, bytes), ("file.gz", str), ("file.gz", Example()):
        with pytest.raises(TypeError, match="expected a"):
            records.read(*wrong)


@pytest.mark.parametrize(
    ("name", "wrong_type"),
    [("sequences.tfrecord", Example), ("events.out.tfevents.1700000000.tf1", Example), ("examples.tfrecord", Event)],
)  # fmt: skip
def test_another_type_is_warned_of_once(name, wrong_type):
    with pytest.warns(FormatWarning, match=f"{name}: record 0 has unknown fields") as caught:
        assert len(read(MESSAGES / name, wrong_type)[0]) == TRUTH["records"][name]["count"]
    assert [warning.filename for warning in caught] == [__file__]


def test_another_type_further_on():
    data = b"".join(
        (MESSAGES / f"{name}.tfrecord").read_bytes() for name in ("examples", "sequences")
    )
    with pytest.warns(FormatWarning, match="record 50 has unknown fields"):
        read(data, Example)
    assert len(read(data, SequenceExample)[0]) == 53
    assert (
        "record 0, at byte 0, is intact, but does not parse as Example" in read(PLAIN, Example)[1]
    )


@pytest.mark.parametrize(
    ("name", "compression", "decompress"),
    [("a", None, bytes), ("a.gz", None, gzip.decompress), ("a", "gzip", gzip.decompress), ("a", "zlib", zlib.decompress)],
)  # fmt: skip
def test_it_writes_what_tensorflow_wrote(name, compression, decompress):
    theirs = MESSAGES / "examples.tfrecord"
    assert records.write(name, records.read(theirs, bytes), compression=compression) == 50
    assert decompress(Path(name).read_bytes()) == theirs.read_bytes()
    assert records.write(name, records.read(name, Example), compression=compression) == 50
    assert read(name, Example) == read(theirs, Example)


def test_the_base_install_writes_the_same_file_in_each_process():
    source = """
import sys
sys.modules.update(numpy=None)
from tfconfig_msgs import features, records
keys = sorted("abcdefgh", reverse=sys.argv[1] == "b.gz")
records.write(sys.argv[1], [features.to_example({key: "x" * 50 for key in keys})])
print(len(list(records.read(sys.argv[1], bytes))))"""
    assert python(source, "a.gz") == python(source, "b.gz") == "1\n"
    assert Path("a.gz").read_bytes() == Path("b.gz").read_bytes()
    assert len(next(records.read("a.gz", Example)).features.feature) == 8


def test_a_failed_write_costs_no_file():
    def failing():
        yield bytes(100_000)
        Path("missing").read_bytes()

    Path("file.gz").write_bytes(b"old")
    with pytest.raises(FileNotFoundError, match="missing"):
        records.write("file.gz", failing())
    with pytest.raises(TypeError, match="record 1 is dict, not a message or bytes"):
        records.write("file.gz", [b"", {}])
    for compression in "GZIP", "zlib":
        with pytest.raises(ValueError, match="zlib"):
            records.write("file.gz", [], compression=compression)
    with pytest.raises(FileNotFoundError, match="no/file"):
        records.write("no/file", [])
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"file.gz": b"old"}


@pytest.mark.parametrize(
    ("index", "payload"), [(3, b"\n\x02\x48\x01"), (500, b"\x48\x01")], ids=["nested", "late"]
)
def test_an_unknown_field_is_found_deep_in_an_early_record_or_atop_a_late_one(
    tmp_path, index, payload
):
    records.write(tmp_path / "data", [b""] * index + [payload])
    with pytest.warns(FormatWarning, match=f"record {index} has unknown"):
        list(records.read(tmp_path / "data", Example))
