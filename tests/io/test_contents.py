"""The bytes of a file, as readers get them: as a stream, and by their offset."""

import gzip
import io
import os
import random
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest

from support import not_on_windows
from support.profiles import framed
from tfconfig_msgs import DecodeError
from tfconfig_msgs._io import BadCompression, Ranges, limits, natural, opened, reading
from tfconfig_msgs._io.compression import inflated, is_zlib

NOISE = random.Random(0).randbytes(300_000)


class Watched(io.RawIOBase):
    """Notes the size of each read, and gives at most `most` bytes, as a pipe does."""

    def __init__(self, data, most=None):
        self.stream, self.most, self.sizes = io.BytesIO(data), most, []

    def read(self, size):
        self.sizes.append(size)
        return self.stream.read(min(size, self.most or size))


@pytest.mark.parametrize("most", [1, 5, None])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_any_mix_of_calls_gives_the_bytes_in_order(most, pack):
    generator, data, position = random.Random(1), b"text" + NOISE[:3000], 0
    with opened(Watched(pack(data), most)) as contents:
        while position < len(data):
            size = generator.choice([0, 1, 2, 7, 30])
            assert contents.peek(size // 2) == data[position : position + size // 2]
            found = contents.read(size)
            assert found == data[position : position + size]
            contents.unread(found[size // 3 * 2 :])
            position += len(found[: size // 3 * 2])
        assert (contents.chunk(), contents.read(1), contents.peek(1)) == (b"", b"", b"")


def test_no_more_is_read_than_is_needed():
    file = Watched(framed(NOISE))
    with opened(file) as contents:
        contents.peek(12)
        contents.peek(20)
        contents.read(100)
        contents.read(0)
        contents.chunk()
        contents.read(1 << 40)
        contents.message_bytes()
    assert file.sizes[:6] == [12, 8, 80, 64 << 10, 16 << 20, 16 << 20]
    assert file.sizes[-1] == 1 << 20


def test_only_a_plain_file_that_was_opened_here_has_a_size():
    Path("plain").write_bytes(b"abc")
    Path("packed").write_bytes(gzip.compress(b"abc"))
    with Path("plain").open("rb", buffering=0) as lent:
        for file, size, has_status in (
            ("plain", 3, True),
            ("packed", None, True),
            (lent, None, False),
        ):
            with opened(file) as contents:
                assert (contents.size, bool(contents.status)) == (size, has_status)
    with opened(os.devnull) as contents:
        assert contents.status is None
    with pytest.raises(TypeError, match="a path or an open file, got int"), opened(7):
        pass


@not_on_windows("pipes that refuse to seek")
def test_a_pipe_is_not_moved_back_and_is_not_waited_for():
    reader, writer = os.pipe()
    os.write(writer, bytes(30))
    with os.fdopen(reader, "rb") as stream, opened(stream) as contents:
        assert contents.read(23) + contents.chunk() == bytes(30)
        contents.hand_back(3)
    os.close(writer)


def test_a_text_file_gives_its_own_bytes_also_after_a_first_read():
    for data, used in (b"a\xff", 0), (b"a\nb", 1):
        stream = io.TextIOWrapper(io.BytesIO(data), "utf-8")
        if used:
            stream.read(used)
        with opened(stream) as contents:
            assert contents.message_bytes() == data[used:]


@pytest.mark.parametrize(
    ("damage", "is_cut"),
    [(lambda data: data[:-20], True), (lambda data: data[:-8] + bytes(8), False), (lambda data: data[:10] + b"\7" + data[11:], False)],
    ids=["cut", "checksum", "block"],
)  # fmt: skip
@pytest.mark.parametrize("lend", [io.BytesIO, lambda data: gzip.open(io.BytesIO(data))])  # noqa: SIM115
def test_damaged_compression_is_raised_at_each_read(damage, is_cut, lend):
    with opened(lend(damage(gzip.compress(b"text" + NOISE)))) as contents:
        for _ in range(2):
            with pytest.raises(BadCompression) as caught:
                contents.message_bytes()
            assert caught.value.is_cut == is_cut


def test_the_mark_of_gzip_alone_is_a_cut_file():
    with opened(io.BytesIO(b"\x1f\x8b")) as contents, pytest.raises(BadCompression, match="cut"):
        contents.read(1)
    with opened(io.BytesIO(b"\x08")) as contents:
        assert contents.read(9) == b"\x08"


def test_what_proves_zlib():
    whole, records = zlib.compress(NOISE, 0), zlib.compress(framed(NOISE), 0)
    assert [is_zlib(whole[:size], False) for size in (4095, 4096, 9999)] == [False, True, True]
    assert [is_zlib(records[: 7 + size], False) for size in (11, 12)] == [False, True]
    assert is_zlib(zlib.compress(b""), False)
    starts = b"\x78\x9c", b"\x68\x81", b"\x78\x9c\xff"
    assert [is_zlib(start, True) for start in starts] == [True, False, False]


@pytest.mark.parametrize("size", [(1 << 18) - 1, 1 << 18, (1 << 19) + 1])
@pytest.mark.parametrize("step", [7, 1 << 20])
def test_a_stream_inflates_in_pieces_of_256_kib(size, step):
    data = gzip.compress(bytes(size)) * 2
    pieces = list(inflated([data[n : n + step] for n in range(0, len(data), step)], "gzip"))
    assert b"".join(pieces) == bytes(2 * size)
    assert max(map(len, pieces)) == min(size, 1 << 18) or step == 7


def test_zeros_pad_only_gzip():
    member = gzip.compress(b"a")
    assert b"".join(inflated([member, bytes(3), bytes(2) + member], "gzip")) == b"aa"
    with pytest.raises(BadCompression):
        list(inflated([zlib.compress(b"a") + bytes(3)], "zlib"))


def test_all_before_the_damage_is_given():
    pieces = []
    with pytest.raises(BadCompression, match="damaged"):
        pieces.extend(inflated([gzip.compress(NOISE[:999])[:-8] + bytes(8)], "gzip"))
    assert b"".join(pieces) == NOISE[:999]


@pytest.mark.parametrize(("limit", "passes"), [(3 << 20, 2), (400 << 20, 1)])
def test_only_a_file_that_could_pass_the_limit_is_measured_first(limit, passes, monkeypatch):
    """The first MiB comes from 64 KiB or more of the file's 360, so the file may hold under 6 MiB."""
    data, found = bytes(1 << 20) + NOISE, []
    Path("packed").write_bytes(gzip.compress(NOISE[:70_000] + data))
    monkeypatch.setattr(reading, "_KEPT_UNMEASURED", 1 << 20)
    monkeypatch.setattr(limits, "MAX_MESSAGE", limit)
    monkeypatch.setattr(reading, "inflated", lambda *given: found.append(1) or inflated(*given))
    for file in "packed", io.BytesIO(Path("packed").read_bytes()):
        with opened(file) as contents:
            assert contents.message_bytes() == NOISE[:70_000] + data
    assert len(found) == passes + 1


def test_a_plain_file_past_the_limit_is_not_read(monkeypatch):
    Path("plain").write_bytes(NOISE)
    monkeypatch.setattr(limits, "MAX_MESSAGE", len(NOISE) - 1)
    tracemalloc.start()
    try:
        with opened("plain") as contents, pytest.raises(DecodeError, match="2 GiB"):
            contents.message_bytes()
        assert tracemalloc.get_traced_memory()[1] < len(NOISE) / 3
    finally:
        tracemalloc.stop()


def test_ranges():
    data = NOISE * 4
    Path("file").write_bytes(data)
    with Ranges("file") as file:
        assert (file.read(0, 0), file.read(len(data) - 1, 1)) == (b"", data[-1:])
        for offset, size in (-1, 1), (1, -1):
            with pytest.raises(DecodeError, match="negative"):
                file.read(offset, size)
        array = np.empty(len(data) - 3, np.uint8)
        assert [len(piece) for piece in file.fill(3, array)] == [1 << 19, 1 << 19, 151_421]
        assert array.tobytes() == data[3:]


@pytest.mark.parametrize("most", [1, 3])
def test_a_range_that_one_call_does_not_give(most):
    class Slow(io.FileIO):
        def read(self, size):
            return super().read(min(size, most))

    Path("file").write_bytes(b"0123456789")
    with Ranges("file") as file, Slow("file") as slow, pytest.MonkeyPatch.context() as patch:
        patch.setattr(file, "_file", slow)
        assert file.read(2, 7) == b"2345678"


@pytest.mark.parametrize("left", [0, 4])
def test_a_file_that_is_cut_while_it_is_read(left):
    Path("file").write_bytes(bytes(5))
    with Ranges("file") as file:
        Path("file").write_bytes(bytes(left))
        with pytest.raises(DecodeError, match="while it was read"):
            file.read(0, 5)
        with pytest.raises(DecodeError, match="while it was read"):
            list(file.fill(0, np.empty(5, np.uint8)))


def test_the_natural_order():
    names = ["a", "a0", "a1", "a2", "a2b", "a10", "b"]
    assert sorted(names[3:] + names[2::-1], key=natural) == names
