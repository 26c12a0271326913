"""Where written bytes go, and what a path stands for."""

import errno
import gzip
import io
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from support import not_on_windows
from tfconfig_msgs._io import (
    errors_named,
    files_below,
    is_same_file,
    open_descriptor,
    would_replace_contents,
    writing,
)


def write(file, *pieces):
    with writing(file) as stream:
        for piece in pieces:
            stream.write(piece)
            stream.flush()


@pytest.mark.parametrize("size", [1, 5, 21, 22, 23, 99])
def test_a_file_is_whole_however_its_start_was_written(size):
    data = bytes(range(99))
    write("file", *(data[n : n + size] for n in range(0, len(data), size)))
    write("short", data[:size])
    assert (Path("file").read_bytes(), Path("short").read_bytes()) == (data, data[:size])


def test_gzip_has_no_name_and_no_time_and_the_usual_level():
    data = bytes(random.Random(0).choices(b"abc", k=50_000))
    write("a.GZ", data)
    packed = Path("a.GZ").read_bytes()
    assert (packed[3:8], gzip.decompress(packed)) == (bytes(5), data)
    expected = io.BytesIO()
    with gzip.GzipFile(fileobj=expected, mode="wb", compresslevel=6) as stream:
        stream.write(data)
        stream.flush()
    assert packed[10:] == expected.getvalue()[10:]


@not_on_windows("a umask")
@pytest.mark.parametrize("umask", [0, 0o027])
def test_a_new_file_has_the_mode_that_open_would_give(umask):
    before = os.umask(umask)
    try:
        write("file", b"a")
    finally:
        os.umask(before)
    assert Path("file").stat().st_mode & 0o777 == 0o666 & ~umask


@not_on_windows("numbered owners")
def test_the_group_is_kept_where_the_owner_cannot_be(monkeypatch):
    Path("file").touch()
    old, calls = Path("file").stat(), []

    def refuse(_, *ids):
        calls.append(ids)
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write("file", b"a")
    assert (calls, Path("file").read_bytes()) == ([(-1, old.st_gid), (old.st_uid, -1)], b"a")


def test_a_refused_replacement_keeps_the_file_and_leaves_no_other(monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    Path("file").write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError) as caught:
        write("file", b"new")
    assert ("Windows" in caught.value.strerror) == (sys.platform == "win32")
    assert [path.read_bytes() for path in Path().iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("file", "name"), [("a", "a"), ("-", "temporary"), (io.BytesIO(), "temporary")]
)
def test_only_a_path_names_an_error(file, name):
    with pytest.raises(OSError) as caught, errors_named(file):
        raise OSError(errno.ENOSPC, "No space left", "temporary")
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, name)


def test_what_cannot_be_written_to():
    with pytest.raises(TypeError, match="got int"):
        write(7)


@not_on_windows("descriptors with names")
def test_our_own_descriptor_is_written_at_its_place_and_stays_open():
    with Path("file").open("wb", buffering=0) as stream:
        stream.write(b"012345")
        stream.seek(2)
        write(f"/dev/fd/{stream.fileno()}", b"ab")
        stream.write(b"c")
    assert Path("file").read_bytes() == b"01abc5"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_the_descriptor_of_another_process_is_appended_to():
    Path("file").write_bytes(b"old")
    with (
        Path("file").open("r+b") as stream,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=stream) as process,
    ):
        write(f"/proc/{process.pid}/fd/1", b"new")
    assert Path("file").read_bytes() == b"oldnew"


@not_on_windows("descriptors with names")
def test_a_descriptor_is_found_through_links_but_not_through_a_loop():
    Path("0").symlink_to("/dev/fd/7")
    for number in range(1, 40):
        Path(str(number)).symlink_to(str(number - 1))
    Path("loop").symlink_to("loop")
    found = [open_descriptor(name) for name in ("38", "39", "loop", "absent")]
    assert found == [(os.getpid(), 7), None, None, None]


def test_which_writes_replace_contents():
    for name, data in ("empty", b""), ("one", b"a"), ("-", b"a"):
        Path(name).write_bytes(data)
    names = "empty", "one", "-", "./-", ".", "absent"
    assert list(filter(would_replace_contents, names)) == ["one", "./-"]
    assert [is_same_file("one", name) for name in ("./one", "empty", "absent")] == [
        True,
        False,
        False,
    ]
    assert not is_same_file(".", ".")


def test_hidden_files_are_found_only_on_request():
    names = ["#a/b", "#a/.c", ".d/e", "-f"]
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert sorted(path.name for path in files_below(".")) == ["-f", "b"]
    assert len(files_below(".", with_hidden=True)) == 4


@not_on_windows("named pipes in folders")
def test_a_pipe_is_written_to_and_stays_a_pipe():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as reader:
        write("pipe", b"a")
        assert (reader.read(9), Path("pipe").is_fifo()) == (b"a", True)


def test_a_failed_write_leaves_no_new_file():
    with pytest.raises(KeyError), writing("new") as stream:
        stream.write(b"a")
        raise KeyError
    assert list(Path().iterdir()) == []
