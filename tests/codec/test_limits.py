import gzip

import pytest

from tfconfig_msgs import ConfigProto, DecodeError, diff, dumps, load, loads, show, sort_key
from tfconfig_msgs.pb.full_type_pb2 import FullTypeDef


def nested(depth):
    """The same message, `depth` levels below its root, in three formats."""
    binary = b""
    for _ in range(depth):
        size = len(binary)
        binary = (
            b"\x12"
            + (bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7]))
            + binary
        )
    return {
        "binary": binary,
        "text": "args {" * depth + "}" * depth,
        "json": '{"args": [' * depth + "{}" + "]}" * depth,
    }


@pytest.mark.parametrize("format", ["binary", "text", "json"])
def test_nesting(format):
    deepest = loads(nested(99)[format], FullTypeDef, format)
    assert loads(dumps(deepest, format), FullTypeDef) == deepest
    assert hash(sort_key(deepest)) and show(deepest).count("args") == 99
    assert len(diff(FullTypeDef(), deepest)) == 1
    for depth in 101, 3000:
        with pytest.raises(DecodeError, match="more than 100 deep"):
            loads(nested(depth)[format], FullTypeDef, format)


def test_nesting_in_a_serving_file():
    with pytest.raises(DecodeError, match="more than 100 deep"):
        loads("platform_configs {" + "a {" * 100_000, ConfigProto)


def test_size(tmp_path):
    with (tmp_path / "sparse.pb").open("wb") as stream:
        stream.truncate(2**29 + 1)
    (tmp_path / "bomb.pb.gz").write_bytes(gzip.compress(bytes(2**24)) * 1000)
    for path in tmp_path.iterdir():
        with pytest.raises(DecodeError, match="512 MiB"):
            load(path, ConfigProto)
    with pytest.raises(DecodeError, match="8 MiB"):
        loads("{" + "1," * 2**22 + "}", ConfigProto, "c")
