import gzip

import pytest

from support import in_new_process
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
        stream.truncate(2**31)
    (tmp_path / "bomb.pb.gz").write_bytes(gzip.compress(bytes(2**24)) * 1000)
    for path in tmp_path.iterdir():
        with pytest.raises(DecodeError, match="2 GiB"):
            load(path, ConfigProto)
    with pytest.raises(DecodeError, match="8 MiB"):
        loads("{" + "1," * 2**22 + "}", ConfigProto, "c")


def test_the_command_refuses_them_under_a_cap(tmp_path):
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    inputs = {
        "bomb.pb.gz": gzip.compress(bytes(2**24)) * 1000,
        "large.c": b"{" + b"1," * 2**24 + b"}",
        "large": b"{" + b"1," * 2**24 + b"}",
        "deep.pbtxt": b"args {" * 10**7,
        "deep.json": b'{"args": [' * 10**7,
        "groups.pb": b"\x7b" * 10**7 + b"\x01",
    }
    for name, data in inputs.items():
        (tmp_path / name).write_bytes(data)
        done = in_new_process("convert", "--type", "FullTypeDef", tmp_path / name, preexec_fn=cap)
        assert done.returncode == 2
        assert "limit" in done.err or "100 deep" in done.err, done.err
    assert (
        "limit"
        in in_new_process(
            "convert", "--type", "FullTypeDef", "--set", "args[0]." * 10**4 + "i=1", preexec_fn=cap
        ).err
    )
