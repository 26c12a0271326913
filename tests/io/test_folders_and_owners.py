"""Links to folders, the owner of a file that is replaced, and a disk that fails."""

import errno
import io
import os
from pathlib import Path

import pytest

from support import not_on_windows
from tfconfig_msgs import records
from tfconfig_msgs._io import files_below


@pytest.mark.links
def test_a_link_to_a_folder_is_entered_once(tmp_path):
    for folder in "logs", "elsewhere":
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere/file").touch()
    for name in "a", "b":
        (tmp_path / "logs" / name).symlink_to(tmp_path / "elsewhere")
    assert files_below(tmp_path / "logs") == [tmp_path / "logs/a/file"]
    (tmp_path / "logs/c").symlink_to(tmp_path)
    (tmp_path / "later").touch()
    assert files_below(tmp_path / "logs")[1:] == [tmp_path / "logs/c/later"]


@not_on_windows("numbered owners")
def test_a_replaced_file_keeps_its_owner_and_mode(tmp_path):
    if os.getuid():
        pytest.skip("only root may give a file away")
    path = Path(tmp_path, "data")
    path.touch(0o640)
    os.chown(path, 12, 34)
    records.write(path, [b"a"])
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (12, 34, 0o640)


@pytest.mark.parametrize(("name", "filename"), [("data", "data"), ("", None)])
def test_a_failed_read_names_its_file(name, filename):
    class Failing(io.RawIOBase):
        def readinto(self, _):
            raise OSError(errno.EIO, "Input/output error")

    file = Failing()
    file.name = name
    with pytest.raises(OSError) as caught:
        list(records.read(file, bytes))
    assert caught.value.filename == filename
