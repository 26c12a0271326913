"""Records by index, and through open files."""

import gzip
import io
import multiprocessing
import os
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from support.messages import MESSAGES
from support.profiles import framed
from tfconfig_msgs import DecodeError, FormatWarning, records
from tfconfig_msgs._io import Ranges
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.example_pb2 import Example

PAYLOADS = [b"%d" % number * (number % 50) for number in range(3000)]
PAYLOADS[7] = PAYLOADS[8] = bytes(100_000)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def data():
    for number, part in enumerate([[], PAYLOADS[:2000], [], PAYLOADS[2000:], []]):
        records.write(f"data-{number}-of-5", part)
    return records.indexed("data-*", bytes)


def test_it_is_a_sequence(data):
    assert (len(data), list(data)) == (3000, PAYLOADS)
    assert (data[-1], data[-3000], data[np.int64(2001)]) == (
        PAYLOADS[-1],
        PAYLOADS[0],
        PAYLOADS[2001],
    )
    assert data[1990:2010:3] == PAYLOADS[1990:2010:3]
    for index in 3000, -3001:
        with pytest.raises(IndexError, match="there are 3,000"):
            data[index]
    with pytest.raises(TypeError):
        data[1.0]


def test_it_reads_what_tensorflow_wrote():
    found = records.indexed(MESSAGES / "shard.tfrecord-*", Example)
    assert [one.features.feature["id"].int64_list.value[0] for one in found] == [0, 2, 4, 1, 3, 5]
    with pytest.warns(FormatWarning, match="is it of another type"):
        records.indexed([MESSAGES / "examples.tfrecord"], Event)


def test_it_pickles_and_outlives_a_change_of_folder(data):
    os.chdir("..")
    stored = pickle.dumps(data)
    assert (list(pickle.loads(stored)), repr(pickle.loads(stored))) == (PAYLOADS, repr(data))
    assert repr(data).startswith("<3,000 records of bytes in 5 files, from ")
    assert len(stored) < 8.5 * 3000


def test_threads_share_it(data):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(data.__getitem__, range(3000))) == PAYLOADS


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_workers_share_it(data, method):
    assert data[1] == PAYLOADS[1]
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(data.__getitem__, range(3000)) == PAYLOADS


def test_opening_passes_over_large_records_and_keeps_little(monkeypatch):
    records.write("large", [bytes(100_000)] * 50)
    sizes, read = [], Ranges.read
    monkeypatch.setattr(
        Ranges, "read", lambda self, at, size: sizes.append(size) or read(self, at, size)
    )
    assert (len(records.indexed("large", bytes)), sum(sizes)) == (50, 50 * 12)
    records.write("small", [b"a"] * 50_000)
    tracemalloc.start()
    try:
        found = records.indexed("small", bytes)
        assert tracemalloc.get_traced_memory()[0] < 9 * len(found)
    finally:
        tracemalloc.stop()
    assert sorted(os.listdir()) == ["large", "small"]  # noqa: PTH208


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
def test_no_file_stays_open():
    for number in range(200):
        Path(f"data{number}").write_bytes(framed(b"%d" % number))
    before = len(list(Path("/proc/self/fd").iterdir()))
    data = records.indexed("data*", bytes)
    assert list(data) == [b"%d" % number for number in range(200)]
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


def test_each_record_is_verified_when_it_is_read():
    Path("a").write_bytes(framed(b"zero"))
    Path("b").write_bytes(framed(b"one") + framed(b"two").replace(b"two", b"twp"))
    data = records.indexed(["a", "b"], bytes)
    assert data[:2] == [b"zero", b"one"]
    with pytest.raises(DecodeError, match="b: record 1, at byte 19, is damaged"):
        data[2]
    with pytest.raises(DecodeError, match="does not parse as Example"):
        records.indexed("a", Example)[0]
    Path("a").write_bytes(framed(b"longer"))
    with pytest.raises(DecodeError, match="the file has changed"):
        data[0]


def test_opening_refuses_what_read_refuses():
    whole = framed(b"one") + framed(b"two")
    for data in (
        *(whole[:size] for size in range(1, len(whole)) if size != 19),
        whole + bytes(12),
        b"some other file",
    ):
        Path("file").write_bytes(data)
        with pytest.raises(DecodeError) as streamed:
            list(records.read("file", bytes))
        with pytest.raises(DecodeError) as indexed:
            records.indexed("file", bytes)
        assert str(indexed.value) == str(streamed.value)


def test_what_has_no_places_is_refused_with_the_way_out():
    for name in "examples.tfrecord.gz", "examples.tfrecord.zz":
        with pytest.raises(DecodeError, match=r"is compressed with .*records\.write"):
            records.indexed(MESSAGES / name, bytes)
    for source in io.BytesIO(), "-":
        with pytest.raises(TypeError, match="`read` streams"):
            records.indexed(source, bytes)
    with pytest.raises(ValueError, match="no regular file"):
        records.indexed(".", bytes)
    with pytest.raises(FileNotFoundError):
        records.indexed("absent", bytes)


def test_an_open_file_gets_the_records_as_they_come():
    def payloads():
        for count in range(3):
            assert len(list(records.read("log", bytes))) == count + 1
            yield b"a"

    records.write("log", [b"first"])
    with Path("log").open("ab") as stream:
        assert (records.write(stream, payloads()), stream.closed) == (3, False)


def test_an_open_file_is_compressed_only_on_request():
    with gzip.open("a.gz", "wb") as stream:
        records.write(stream, [b"a"])
    buffer = io.BytesIO()
    records.write(buffer, [b"a"], compression="gzip")
    assert (
        gzip.decompress(Path("a.gz").read_bytes())
        == gzip.decompress(buffer.getvalue())
        == framed(b"a")
    )
