"""Every value equals TensorFlow's, and damage is an error that names its place."""

import json
import os
import pickle
import re
import shutil
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from support import DATA, python
from support.checkpoints import (
    CHECKPOINTS,
    PUBLIC,
    TRUTH,
    block,
    digest,
    entry,
    table,
    write_arrays,
    write_bundle,
)
from tfconfig_msgs import DecodeError, checkpoints, tensors
from tfconfig_msgs._io import masked_crc
from tfconfig_msgs._runtime.wire import varint
from tfconfig_msgs.checkpoints._internal import require_files
from tfconfig_msgs.checkpoints._slices import slice_key
from tfconfig_msgs.checkpoints._table import Table
from tfconfig_msgs.pb import types_pb2 as types
from tfconfig_msgs.pb.saved_tensor_slice_pb2 import SavedTensorSlices

GRAPH = "_CHECKPOINTABLE_OBJECT_GRAPH"
_SPELT = {"float16": "HALF", "float32": "FLOAT", "float64": "DOUBLE"}


def everything(path):
    checkpoint = checkpoints.load(path)
    return checkpoint.entries, {key: digest(value) for key, value in checkpoint.items()}


def copy(name):
    shutil.copytree(CHECKPOINTS / name, name)
    return TRUTH[name]["prefix"]


@pytest.mark.parametrize("name", TRUTH)
def test_it_reads_what_tensorflow_reads(name):
    checkpoint, truth = (
        checkpoints.load(CHECKPOINTS / TRUTH[name]["prefix"]),
        TRUTH[name]["entries"],
    )
    assert list(checkpoint.entries) == sorted(truth)
    assert list(checkpoint) == [
        k for k in sorted(truth) if k != GRAPH and truth[k]["dtype"] != "variant"
    ]
    for key, expected in truth.items():
        dtype = types.DataType.Value(
            "DT_" + _SPELT.get(expected["dtype"], expected["dtype"].upper())
        )
        assert checkpoint.entries[key] == checkpoints.Entry(
            dtype, tuple(expected["shape"]), expected.get("name", key)
        )
        if key not in checkpoint:
            assert checkpoint.get(key) is None
        elif "error" in expected:
            with pytest.raises(
                DecodeError, match=rf"ckpt\.index: `{key}`: its slices leave a hole"
            ):
                checkpoint[key]
        else:
            value = checkpoint[key]
            assert (list(value.shape), digest(value)) == (expected["shape"], expected["sha256"])
            assert value.flags.writeable
            assert value.dtype.name == {"string": "object", "qint8": "int8"}.get(
                expected["dtype"], expected["dtype"]
            )


@pytest.mark.skipif(not PUBLIC.exists(), reason="needs the public checkpoints")
def test_public_checkpoints():
    truths = json.loads((PUBLIC / "truth.json").read_text())
    assert len(truths) >= 3
    for truth in truths.values():
        expected = {key: value for key, value in truth["sha256"].items() if key != GRAPH}
        assert everything(PUBLIC / truth["prefix"])[1] == expected


def test_snappy_blocks():
    def literal(data):
        """Snappy's plainest form: the size, and the bytes as one literal."""
        return bytes([len(data), len(data) - 1 << 2]) + data + b"\1"

    data = np.float32([1, 2]).tobytes()
    write_bundle("a", {b"w": entry(types.DT_FLOAT, [2], data)}, data, pack=literal)
    assert checkpoints.load("a")["w"].tolist() == [1, 2]
    for pack in lambda data: b"\x05\xff\1", lambda data: b"\xff\xff\xff\xff\x0f\0a\1":
        write_bundle("a", {}, pack=pack)
        with pytest.raises(DecodeError, match=r"a\.index: the block at byte 0 is malformed"):
            checkpoints.load("a")
    write_bundle("a", {}, pack=lambda data: data + b"\2")
    with pytest.raises(DecodeError, match="compression that is not known"):
        checkpoints.load("a")


@pytest.mark.parametrize(
    "name",
    [
        n
        for n in types.DataType.DESCRIPTOR.values_by_name
        if re.search("FLOAT[48]|INT[24]$", n) and "REF" not in n
    ],
)
def test_narrow_types_are_read_as_in_tensors(name):
    tensor = tensors.from_numpy(np.uint8([0, 1, 0x7A, 0xFF]))
    tensor.dtype = types.DataType.Value(name)
    write_bundle(
        "a", {b"w": entry(tensor.dtype, [4], tensor.tensor_content)}, tensor.tensor_content
    )
    try:
        expected = tensors.to_numpy(tensor)
    except DecodeError:
        pytest.skip("needs a newer ml_dtypes")
    found = checkpoints.load("a")["w"]
    assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())


@pytest.mark.parametrize("name", ["types", "shards", "one-file"])
def test_any_flipped_bit_is_an_error_that_names_the_file(name):
    prefix = copy(name)
    for file in Path(name).glob("*ckpt*"):
        data = file.read_bytes()
        for position in range(0, len(data), 1 if file.suffix == ".index" else 3):
            flipped = bytearray(data)
            flipped[position] ^= 1 << position % 8
            file.write_bytes(flipped)
            with pytest.raises(
                DecodeError, match=re.escape(file.name) + ": `" * (".data" in file.name)
            ):
                everything(prefix)
        file.write_bytes(data)
    assert everything(prefix)[1]


@pytest.mark.parametrize("name", ["types", "shards", "one-file"])
def test_a_cut_a_missing_file_or_a_pointer_is_named(name):
    prefix = copy(name)
    for file in Path(name).glob("*ckpt*"):
        data, named = file.read_bytes(), re.escape(file.name)
        for size in 0, 1, len(data) // 2, len(data) - 1:
            file.write_bytes(data[:size])
            with pytest.raises(DecodeError, match=f"{named}: .*(cut short|cut off)"):
                everything(prefix)
        shutil.copy(DATA / "faults/lfs_pointer.pb", file)
        with pytest.raises(DecodeError, match=f"{named}: .*Git LFS pointer"):
            everything(prefix)
        file.unlink()
        with pytest.raises(
            FileNotFoundError, match=f"holds `.*{named}" if ".data" in file.name else named
        ):
            everything(prefix)
        file.write_bytes(data)


FOUR = bytes(4)


@pytest.mark.parametrize(
    ("stated", "problem"),
    [
        (entry(types.DT_FLOAT, [2**40], FOUR), "do not fit the shape"),
        (entry(types.DT_FLOAT, [2**40], size=2**42), "cut short: it has 4 bytes"),
        (entry(types.DT_FLOAT, [1], FOUR, offset=-1), "negative"),
        (entry(types.DT_FLOAT, [1], FOUR, offset=1), "cut short: it has 4 bytes, and needs 5"),
        (entry(types.DT_FLOAT, [0, 2**62, 2**62]), "do not fit the shape"),
        (entry(types.DT_STRING, [2**40], FOUR), "lengths of its strings"),
        (entry(types.DT_STRING, [1], size=2**40), "cut short"),
        (entry(999, [1], FOUR), "no array form"),
        (entry(types.DT_FLOAT, [2**40], slices=[{"extent": [{}]}]), "slices is missing"),
    ],
)
def test_no_size_is_trusted(stated, problem):
    write_bundle("a", {b"w": stated, b"healthy": entry(types.DT_FLOAT, [], FOUR)}, FOUR)
    with pytest.raises(DecodeError, match=f"`w`: .*{problem}"):
        checkpoints.load("a")["w"]
    assert checkpoints.load("a")["healthy"] == 0


def sliced(shape, *slices, dtype=types.DT_UINT8, size=None):
    """Each slice holds its own number."""
    listed = [
        {"extent": [{"start": start, "length": length} for start, length in one]} for one in slices
    ]
    entries, data = {b"w": entry(types.DT_UINT8, shape, slices=listed)}, b""
    for number, extents in enumerate(slices):
        lengths = [length for _, length in extents]
        own = bytes([number]) * (size or int(np.prod(lengths)))
        entries[slice_key("w", extents)] = entry(dtype, lengths, own, offset=len(data))
        data += own
    write_bundle("a", entries, data)
    return checkpoints.load("a")["w"].tolist()


def test_slices_must_tile_the_variable():
    assert sliced([2, 3], [(0, 2), (2, 1)], [(0, 1), (0, 2)], [(1, 1), (0, 2)]) == [
        [1, 1, 0],
        [2, 2, 0],
    ]
    for slices, problem in [
        ([[(0, 2)], [(1, 2)]], "overlap"),
        ([[(0, 2)], [(2, 1)]], "hole: they have 3 of 4"),
        ([[(0, 2)], [(3, 2)]], "outside the shape"),
        ([[(-1, 3)], [(3, 1)]], "outside the shape"),
        ([[(0, 4), (0, 1)]], "outside the shape"),
    ]:
        with pytest.raises(DecodeError, match=problem):
            sliced([4], *slices)
    with pytest.raises(DecodeError, match="slices is missing"):
        sliced([4], [(0, 4)], dtype=types.DT_INT8)
    with pytest.raises(DecodeError, match="do not fit the shape"):
        sliced([2**41], [(0, 2**40)], [(2**40, 2**40)], size=1)


def test_the_key_of_a_slice():
    key = slice_key("a\0\udcff", ((-1, 3), (70, 8230), (63, 64)))
    assert key.hex(" ") == "00 61 00 ff ff 00 00 01 01 03 7f 83 c0 46 e0 20 26 bf c0 40"
    assert slice_key("a", ()) == b"\0a\0\1\0"


def one_file(path, shape, start, values, dtype=types.DT_FLOAT):
    extent = {"extent": [{"start": start, "length": 2}]}
    meta = {"name": "w", "shape": {"dim": [{"size": shape}]}, "type": dtype, "slice": [extent]}
    items = [
        (b"", SavedTensorSlices(meta={"tensor": [meta]})),
        (slice_key("w", ((start, 2),)), SavedTensorSlices(data={"data": {"float_val": values}})),
    ]
    Path(path).write_bytes(
        table(*((key, block([(key, one.SerializeToString())])) for key, one in items))
    )


def test_the_old_format_in_shards():
    one_file("m-00000-of-00002", 4, 2, [3, 4])
    with pytest.raises(FileNotFoundError, match="m-00001-of-00002"):
        checkpoints.load("m")
    one_file("m-00001-of-00002", 4, 0, [1, 2])
    Path("checkpoint").write_text('model_checkpoint_path: "m-?????-of-00002"')
    Path("m.meta").touch()
    for path in "m", "m-00001-of-00002", "m-*", ".", "m.meta":
        assert checkpoints.load(path)["w"].tolist() == [1, 2, 3, 4]
    one_file("m-00001-of-00002", 4, 0, [1])  # In a TensorProto the last value would repeat.
    with pytest.raises(DecodeError, match="m-00001-of-00002: `w`: its values do not fit"):
        checkpoints.load("m")["w"]
    one_file("m-00001-of-00002", 4, 0, [1, 2], types.DT_DOUBLE)
    with pytest.raises(DecodeError, match="disagree"):
        checkpoints.load("m")
    one_file("huge", 2**40, 0, [1, 2])
    with pytest.raises(DecodeError, match="too small for the shape"):
        checkpoints.load("huge")["w"]


@pytest.mark.parametrize(
    ("contents", "problem"),
    [
        (table((b"a", block([(b"a", b"")]))), "no header"),
        (table((b"", b"\1\0\0" + bytes(4))), "malformed"),  # It shares a byte with no key.
        (table((b"", b"\0\0\5a" + bytes(4))), "malformed"),
        (table((b"", b"\0\xe8\7\0" + bytes(1000) + b"\xe8\7\0\0" * 1000 + bytes(4))), "malformed"),
        (table((b"", block([(b"", b"\x10\x01")]))), "big-endian"),
        (
            table((b"a", block([(b"", b""), (b"a", entry(1, [-1]).SerializeToString())]))),
            "not fully known",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_tables_with_right_checksums_and_wrong_contents(contents, problem):
    Path("a.index").write_bytes(contents)
    with pytest.raises(DecodeError, match=rf"a\.index: .*{problem}"):
        checkpoints.load("a")


def test_listing_reads_no_weights_and_needs_no_numpy():
    prefix = copy("training")
    data = Path(f"{prefix}.data-00000-of-00001")
    kernel = checkpoints.load(prefix)["net/kernel/.ATTRIBUTES/VARIABLE_VALUE"].tobytes()
    data.write_bytes(data.read_bytes().replace(kernel, bytes(len(kernel))))
    source = f"""
import sys
sys.modules["numpy"] = None
from tfconfig_msgs import checkpoints
checkpoint = checkpoints.load({prefix!r})
print("dense/kernel" in [checkpoint.entries[key].name for key in checkpoint])
try: dict(checkpoint)
except ModuleNotFoundError as error: print("[data]" in str(error))"""
    assert python(source) == "True\nTrue\n"
    with pytest.raises(DecodeError):
        dict(checkpoints.load(prefix))


def test_a_value_takes_its_own_size():
    values = np.arange(2_000_000, dtype=np.float32)
    stated = entry(
        types.DT_FLOAT, values.shape, size=values.nbytes, crc32c=masked_crc(values.tobytes())
    )
    write_bundle("a", {b"w": stated}, values.tobytes())
    checkpoint = checkpoints.load("a")
    assert (checkpoint["w"] == values).all()
    tracemalloc.start()
    try:
        checkpoint["w"]
        assert tracemalloc.get_traced_memory()[1] < 1.02 * values.nbytes
    finally:
        tracemalloc.stop()


def test_it_is_a_read_only_mapping_that_outlives_a_change_of_folder():
    checkpoint = checkpoints.load(write_arrays("a", w=np.int8([1]), v=np.int8([2])))
    os.chdir("..")
    assert (len(checkpoint), "w" in checkpoint, "x" in checkpoint) == (2, True, False)
    assert repr(checkpoint).endswith("a' with 2 variables>")
    checkpoint["w"][0] = 9
    opened = pickle.loads(pickle.dumps(checkpoint))
    assert (opened == checkpoint, opened["w"].tolist()) == (True, [1])
    assert checkpoint != checkpoints.load(CHECKPOINTS / "types")
    with pytest.raises(TypeError):
        checkpoint["w"] = 1


def test_a_block_with_more_restarts_than_bytes_is_malformed(tmp_path):
    (tmp_path / "a.index").write_bytes(table((b"a", bytes(4) + (9).to_bytes(4, "little"))))
    with pytest.raises(DecodeError, match="malformed"):
        checkpoints.load(tmp_path / "a")


@pytest.mark.parametrize(("offset", "size"), [(0, 5), (3, 2), (4, 4)])
def test_a_short_file_is_found_without_reading_a_value(offset, size):
    entries = {
        b"a": entry(types.DT_INT8, [size], size=size, offset=offset),
        b"sliced": entry(types.DT_INT8, [9], size=99, slices=[{}]),
        b"z": entry(types.DT_INT8, [0]),
    }
    write_bundle("a", entries, bytes(offset + size))
    require_files(checkpoints.load("a"))
    write_bundle("a", entries, bytes(offset + size - 1))
    with pytest.raises(DecodeError, match=f"00001: the file is cut short.* needs {offset + size}"):
        require_files(checkpoints.load("a"))


def two_slices_of_strings(count, values):
    """As TensorFlow stores strings: the checksum covers each length as four bytes."""
    lengths = b"".join(len(value).to_bytes(4, "little") for value in values)
    rest = masked_crc(lengths).to_bytes(4, "little") + b"".join(values)
    data = b"".join(varint(len(value)) for value in values) + rest
    part = entry(types.DT_STRING, [count], data, crc32c=masked_crc(lengths + rest))
    slices = [{"extent": [{"start": start, "length": count}]} for start in (0, count)]
    entries = {slice_key("w", ((start, count),)): part for start in (0, count)}
    write_bundle("a", entries | {b"w": entry(types.DT_STRING, [2 * count], slices=slices)}, data)
    return checkpoints.load("a")["w"].tolist()


def test_strings_in_slices():
    values = [b"", bytes(70_000), b"c"]
    assert two_slices_of_strings(3, values) == values * 2
    for count, problem in (1, "lengths of its"), (5, "lengths of its"), (6, "6 bytes do not fit"):
        with pytest.raises(DecodeError, match=problem):
            two_slices_of_strings(count, [b"", b""])


@pytest.mark.parametrize(
    ("number", "code"),
    [(0, "80"), (63, "bf"), (64, "c0 40"), (-1, "7f"), (-64, "40"), (-65, "3f bf"), (8191, "df ff"), (8192, "e0 20 00")],
)  # fmt: skip
def test_a_number_in_the_ordered_code(number, code):
    assert slice_key("", ((number, number),)).hex(" ") == f"00 00 01 01 01 {code} {code}"


def test_a_key_is_found_in_any_block_and_only_a_small_block_is_kept():
    values = {b"a": b"1", b"c": b"2", b"e": bytes((1 << 20) - 15), b"g": bytes((1 << 20) - 14)}
    Path("t").write_bytes(table(*((key, block([(key, value)])) for key, value in values.items())))
    for first, second in product([*values, b"b", b"z"], repeat=2):
        opened = Table("t")
        assert [opened.get(first), opened.get(second)] == [values.get(first), values.get(second)]
    assert opened.get(b"e") is opened.get(b"e")
    assert opened.get(b"g") is not opened.get(b"g")


def test_keys_may_share_64_times_their_blocks_size():
    def write(count):
        contents = b"\0\xe8\7\0" + bytes(1000) + b"\xe8\7\0\0" * count + bytes(4)
        Path("t").write_bytes(table((b"z", contents)))

    write(86)  # 86,000 shared bytes, in a block of 1,352.
    assert len(list(Table("t").items())) == 87
    write(87)
    with pytest.raises(DecodeError, match="malformed"):
        list(Table("t").items())


def with_index(data, *handles):
    """A table whose index lists these places of blocks in `data`."""
    items = [
        (bytes([n]), varint(offset) + varint(size)) for n, (offset, size) in enumerate(handles)
    ]
    footer = b""
    for contents in block([]) + b"\0", block(items) + b"\0":
        footer += varint(len(data)) + varint(len(contents) - 1)
        data += contents + masked_crc(contents).to_bytes(4, "little")
    Path("t").write_bytes(data + footer.ljust(40, b"\0") + table()[-8:])
    return Path("t").stat().st_size


def test_the_places_of_blocks_are_checked():
    size = with_index(bytes(20), (1, 1))
    for past, problem in (0, "checksum is wrong"), (1, "past its end"):
        with_index(bytes(20), (size - 5 - 9 + past, 9))
        with pytest.raises(DecodeError, match=problem):
            list(Table("t").items())
    with_index(bytes(20), (0, 9), (9, 1))
    Table("t")
    with_index(bytes(20), (0, 9), (8, 1))
    with pytest.raises(DecodeError, match="blocks overlap"):
        Table("t")
    for length, problem in (48, "checksum is wrong"), (47, "no checkpoint's table"):
        Path("t").write_bytes(bytes(length - 8) + table()[-8:])
        with pytest.raises(DecodeError, match=problem):
            Table("t")


def test_an_old_file_can_claim_32_values_for_each_of_its_bytes():
    one_file("m", 5000, 0, [1, 2])
    most = 32 * Path("m").stat().st_size
    for shape, problem in (most, "leave a hole"), (most + 1, "too small"):
        one_file("m", shape, 0, [1, 2])
        with pytest.raises(DecodeError, match=problem):
            checkpoints.load("m")["w"]


def test_an_index_under_another_name_is_no_old_checkpoint():
    shutil.copy(write_arrays("a", w=np.int8(1)) + ".index", "renamed")
    Path("headless").write_bytes(table((b"a", block([(b"a", b"")]))))
    for name in "renamed", "headless":
        with pytest.raises(DecodeError, match="lists no variables"):
            checkpoints.load(name)


def test_an_empty_variable_in_slices():
    assert sliced([2, 0], [(0, 1), (0, 0)], [(1, 1), (0, 0)]) == [[], []]
    with pytest.raises(DecodeError, match="outside the shape"):
        sliced([4], [(2, -2)], size=1)
    with pytest.raises(DecodeError, match="outside the shape"):
        sliced([4, 1], [(0, 4)])
