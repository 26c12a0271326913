"""All readers take the same files, and refuse the same things in the same words."""

import gzip
import io
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

from support import DATA, python, tfmsgs
from support.profiles import framed
from tfconfig_msgs import ConfigProto, DecodeError, dump, load, loads, memory, records, steps
from tfconfig_msgs.pb.graph_pb2 import GraphDef

FAULTS = DATA / "faults"
LOG = gzip.decompress((DATA / "memory/tf2.22-session.log.gz").read_bytes())
READERS = {
    "load": (lambda file: load(file, GraphDef), (DATA / "messages/frozen_graph.pb").read_bytes()),
    "records": (lambda file: list(records.read(file, bytes)), framed(b"a") + framed(b"b")),
    "steps": (lambda file: [step.events() for step in steps.load(file)], (DATA / "profiles/tf2.22-session.tfevents").read_bytes()),
    "memory.profile": (memory.profile, LOG),
    "memory.read": (lambda file: list(memory.read(file)), LOG),
}  # fmt: skip
each_reader = pytest.mark.parametrize(("read", "data"), READERS.values(), ids=READERS)
WRITERS = {
    "dump": lambda file: dump(ConfigProto(placement_period=1), file, "binary"),
    "records": lambda file: records.write(file, [b"a"]),
    "trace": lambda file: steps.write_trace(file, *steps.load(DATA / "steps/tf2.22-two-cpus.pb")),
}
each_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@each_reader
@pytest.mark.parametrize(
    "pack",
    [gzip.compress, zlib.compress, lambda data: gzip.compress(data) + bytes(512)],
    ids=["gzip", "zlib", "padded"],
)
def test_any_compression_as_a_path_a_pattern_or_an_open_file(read, data, pack):
    Path("plain").write_bytes(data)
    Path("packed").write_bytes(pack(data))
    expected = read("plain")
    assert expected
    assert read("packed") == read("pa*") == read(io.BytesIO(pack(data))) == expected


@each_reader
def test_a_git_lfs_pointer(read, data):
    with pytest.raises(DecodeError, match=r"lfs_pointer\.pb: this is a Git LFS pointer"):
        read(FAULTS / "lfs_pointer.pb")


@each_reader
def test_utf_16(read, data):
    with pytest.raises(DecodeError, match="UTF-16"):
        read(io.BytesIO("node { }".encode("utf-16")))


@pytest.mark.parametrize("use", [*(read for read, _ in READERS.values()), *WRITERS.values()])
@pytest.mark.parametrize("url", ["gs://bucket/x", Path("gs://bucket/x"), "s3://bucket/x*"], ids=str)
def test_a_url_is_never_a_local_path(use, url):
    if sys.platform != "win32":
        Path("gs:/bucket/x").mkdir(parents=True)
    with pytest.raises(ValueError, match="URLs are not opened; pass an open file, such as fsspec"):
        use(url)


@pytest.mark.parametrize(
    "arguments", [["inspect"], ["check"], ["steps"], ["memory"], ["convert"], ["convert", "-o"]]
)
def test_the_command_refuses_a_url(arguments):
    done = tfmsgs(*arguments, "gs://bucket/x")
    assert (done.returncode, "URLs are not opened" in done.err) == (2, True)


@each_writer
def test_an_open_file_is_written_and_stays_open(write):
    stream = io.BytesIO()
    write(stream)
    write("file")
    assert stream.getvalue() == Path("file").read_bytes() != b""
    with pytest.raises(TypeError, match='opened with "wb"'):
        write(io.StringIO())


@pytest.mark.parametrize("size", [35_615, 376, 40_056])
def test_a_plain_record_file_can_start_as_gzip_or_zlib_does(size):
    Path("file").write_bytes(framed(bytes(size)))
    assert list(records.read("file", bytes)) == [bytes(size)]
    assert "1 record in all" in tfmsgs("inspect", "file").out


def test_a_config_can_start_as_zlib_does():
    for extra in {}, {"experimental": {"executor_type": "x" * 9000}}:
        config = ConfigProto(isolate_session_state=True, **extra)
        dump(config, "config.pb")
        assert Path("config.pb").read_bytes().startswith(b"\x78\x01")
        assert load("config.pb", ConfigProto) == config


def test_other_compression_is_named():
    deflater = zlib.compressobj(wbits=-15)
    raw_deflate = deflater.compress(framed(b"a")) + deflater.flush()
    snappy = b"\0\0\0\x13\x11\x40" + framed(b"a")  # A block's size, and one literal.
    for data in raw_deflate, snappy:
        with pytest.raises(
            DecodeError, match=r"gzip or zlib \(SNAPPY and raw deflate are not read"
        ):
            list(records.read(io.BytesIO(data), bytes))


def test_a_record_file_is_no_message():
    path = DATA / "messages/examples.tfrecord"
    for read in lambda: load(path, ConfigProto), lambda: loads(path.read_bytes(), ConfigProto):
        with pytest.raises(DecodeError, match=r"a record file, not one message; `records\.read`"):
            read()


def test_a_second_read_of_an_open_file_goes_on():
    payloads = [b"%d" % number for number in range(1000)]
    records.write("file", payloads)
    with Path("file").open("rb") as stream:
        first = records.read(stream, bytes)
        assert [next(first), next(first), next(records.read(stream, bytes))] == payloads[:3]
        assert list(records.read(stream, bytes)) == payloads[3:]


@pytest.mark.parametrize("cut", [3, 12, 15, 18])
def test_an_open_file_that_grows_loses_no_record(cut):
    data = framed(b"one") + framed(b"two")
    with Path("file").open("wb", buffering=0) as writer, Path("file").open("rb") as reader:
        writer.write(data[: 19 + cut])
        assert list(records.read(reader, bytes, allow_cut=True)) == [b"one"]
        writer.write(data[19 + cut :])
        assert list(records.read(reader, bytes, allow_cut=True)) == [b"two"]


def test_a_config_needs_no_checksum():
    source = """
import sys
from tfconfig_msgs import ConfigProto, dump, load
dump(ConfigProto(placement_period=1), "config.pb")
load("config.pb", ConfigProto)
print("google_crc32c" in sys.modules)"""
    assert python(source) == "False\n"


KILLED = """
import os, sys
from tfconfig_msgs import records
if sys.argv[1] == "named":
    vars(os).pop("O_TMPFILE", None)
def payloads():
    yield from [bytes(100)] * 5000
    print(flush=True)
    sys.stdin.read()
records.write(sys.argv[2], payloads())
"""


@pytest.mark.parametrize("temporary", ["nameless", "named"])
@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_killed_write_leaves_no_data(temporary, end):
    Path("data").write_bytes(b"old")
    command = [sys.executable, "-c", KILLED, temporary, "data"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        getattr(process, end)()
        process.wait()
    assert Path("data").read_bytes() == b"old"
    left = [path for path in Path().iterdir() if path.name != "data"]
    assert len(left) == (temporary == "named" or sys.platform != "linux")
    for path in left:
        assert path.stat().st_size > 100_000
        with pytest.raises(DecodeError, match="no TFRecord file"):
            next(records.read(path, bytes))
