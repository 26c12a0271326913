import gzip
import os
import sys

import pytest
from google.protobuf import message as protobuf
from hypothesis import given, settings
from hypothesis import strategies as st

from support import python
from support.schema import EACH_CLASS, messages
from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    RunOptions,
    dump,
    dumps,
    load,
    loads,
)
from tfconfig_msgs.codec._formats import EXTENSIONS, FORMATS

CONFIG = ConfigProto(
    device_count={"GPU": 0, "CPU": 2}, intra_op_parallelism_threads=200, device_filters=["/job:é"]
)


@pytest.mark.parametrize("cls", EACH_CLASS)
@settings(max_examples=5)
@given(data=st.data())
def test_every_type_in_every_format(cls, data):
    message = data.draw(messages(cls))
    for format in set(FORMATS) - {"serving"}:
        assert loads(dumps(message, format), cls, format) == message


@settings(max_examples=150)
@given(messages(ConfigProto), st.sampled_from(FORMATS))
def test_the_content_shows_the_format(config, format):
    written = dumps(config, format)
    assert loads(written, ConfigProto) == config
    if format != "binary":
        as_saved_on_windows = "\ufeff\r\n" + written.replace("\n", "\r\n") + "\r\n\r\n"
        assert loads(as_saved_on_windows.encode(), ConfigProto) == config
        assert loads(written.replace("\n", "\r"), ConfigProto) == config


def test_a_map_entry_shows_its_zero():
    config = ConfigProto(device_count={"GPU": 0}, cluster_def={"job": [{"tasks": {0: "é"}}]})
    assert dumps(config, "text") == (
        'device_count {\n  key: "GPU"\n  value: 0\n}\n'
        'cluster_def {\n  job {\n    tasks {\n      key: 0\n      value: "\\303\\251"\n    }\n  }\n}\n'
    )


def test_known_output():
    config = ConfigProto(gpu_options={"allow_growth": True})
    assert dumps(config, "binary") == b"\x32\x02\x20\x01"
    assert dumps(config, "hex") == "32022001"
    assert dumps(config, "base64") == "MgIgAQ=="
    assert dumps(config, "text") == "gpu_options {\n  allow_growth: true\n}\n"
    assert " ".join(dumps(config, "json").split()) == '{ "gpu_options": { "allow_growth": true } }'


@pytest.mark.parametrize("format", FORMATS)
def test_output_does_not_depend_on_map_order(format):
    forward = ConfigProto(device_count={str(n): n for n in range(20)})
    backward = ConfigProto(device_count={str(n): n for n in reversed(range(20))})
    assert dumps(forward, format) == dumps(backward, format)


@pytest.mark.parametrize(("format", "suffix"), [(f, s) for f, ss in EXTENSIONS.items() for s in ss])
def test_extensions_and_gzip(tmp_path, format, suffix):
    plain, zipped = tmp_path / f"c{suffix.upper()}", tmp_path / f"c{suffix}.gz"
    dump(CONFIG, plain)
    dump(CONFIG, str(zipped))
    assert gzip.decompress(zipped.read_bytes()) == plain.read_bytes()
    assert zipped.read_bytes()[3:8] == bytes(5)  # No name, no time.
    assert load(plain, ConfigProto) == load(zipped, ConfigProto, format) == CONFIG


def test_the_argument_beats_the_extension_which_beats_the_content(tmp_path):
    dump(CONFIG, tmp_path / "c.json", "hex")
    assert load(tmp_path / "c.json", ConfigProto, "hex") == CONFIG
    with pytest.raises(DecodeError, match=r"c\.json: line 1"):
        load(tmp_path / "c.json", ConfigProto)
    assert load((tmp_path / "c.json").rename(tmp_path / "c.cfg"), ConfigProto) == CONFIG


def test_misuse(tmp_path):
    assert issubclass(DecodeError, ValueError)
    assert issubclass(DecodeError, protobuf.DecodeError)
    with pytest.raises(ValueError, match="name the format"):
        dump(CONFIG, tmp_path / "c.cfg")
    with pytest.raises(ValueError, match="the formats are"):
        dumps(CONFIG, "yaml")
    with pytest.raises(ValueError, match="holds a ConfigProto"):
        dumps(RunOptions(), "serving")
    with pytest.raises(TypeError, match="message class"):
        loads(b"", CONFIG)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", FORMATS)
def test_unknown_fields_are_kept_or_their_loss_is_told(format):
    config = ConfigProto.FromString(b"\x32\x03\xf8\x07\x05")
    path = "gpu_options.<unknown field 127>"
    if format in ("text", "json", "serving"):
        with pytest.warns(FormatWarning, match=f"lost: {path}"):
            dumps(config, format)
    else:
        with pytest.warns(FormatWarning, match=path):
            assert loads(dumps(config, format), ConfigProto) == config


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    path = tmp_path / "c.pb"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        dump(CONFIG, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.links
def test_links_and_modes_are_kept(tmp_path):
    target, link = tmp_path / "target.pb", tmp_path / "link.pb"
    target.touch(0o600)
    link.symlink_to(target)
    dump(CONFIG, link)
    assert link.is_symlink()
    assert target.stat().st_mode & 0o777 == 0o600
    assert load(target, ConfigProto) == CONFIG


def test_text_under_a_binary_name(tmp_path):
    dump(CONFIG, tmp_path / "c.pb", "text")
    with pytest.raises(DecodeError, match="look like text"):
        load(tmp_path / "c.pb", ConfigProto)


def test_damaged_gzip(tmp_path):
    (tmp_path / "c.pb.gz").write_bytes(gzip.compress(b"\x10\x03")[:-4])
    with pytest.raises(DecodeError, match="gzip"):
        load(tmp_path / "c.pb.gz", ConfigProto)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root changes an owner")
def test_the_owner_and_the_group_are_kept(tmp_path):
    path = tmp_path / "c.pb"
    path.touch()
    os.chown(path, 1234, 5678)
    dump(CONFIG, path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    assert load(path, ConfigProto) == CONFIG


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root changes its user")
def test_a_user_who_cannot_keep_the_owner_keeps_the_group(tmp_path):
    path = tmp_path / "c.pb"
    path.touch()
    path.chmod(0o664)
    os.chown(path, 1234, 5678)
    tmp_path.chmod(0o777)
    source = """
import os
from pathlib import Path
from tfconfig_msgs import ConfigProto, dump
os.chroot("."); os.setgroups([5678]); os.setgid(1); os.setuid(1)
dump(ConfigProto(placement_period=1), "c.pb")"""
    python(source, cwd=tmp_path)
    assert (path.stat().st_uid, path.stat().st_gid, path.read_bytes()) == (1, 5678, b"\x18\x01")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "/proc/thread-self/fd/{}"])
def test_a_name_for_an_open_descriptor_is_written_to(tmp_path, name):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        (tmp_path / "link").symlink_to(name.format(log.fileno()))
        log.write(b"before ")
        dump(ConfigProto(placement_period=1), name.format(log.fileno()), "hex")
        dump(ConfigProto(placement_period=2), tmp_path / "link", "hex")
        log.write(b"after")
    assert (tmp_path / "log").read_bytes() == b"before 1801\n1802\nafter"


def test_a_folder_that_is_only_called_fd_is_ordinary(tmp_path):
    path = tmp_path / "dev/fd/1"
    path.parent.mkdir(parents=True)
    path.write_text("old")
    dump(ConfigProto(placement_period=1), path, "hex")
    assert path.read_text() == "1801\n"
