"""Every way in which people name a checkpoint."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from support.checkpoints import CHECKPOINTS, TRUTH, digest, write_arrays
from tfconfig_msgs import DecodeError, FormatWarning, checkpoints
from tfconfig_msgs.checkpoints._internal import is_state, names_checkpoint


def is_that_of(name, path):
    truth, found = TRUTH[name]["entries"], checkpoints.load(path)
    return len(found) > 0 and all(digest(found[key]) == truth[key]["sha256"] for key in found)


@pytest.mark.parametrize(
    ("name", "path"),
    [
        *(
            ("saver", f"saver/model.ckpt-1001{end}")
            for end in ("", ".index", ".meta", ".data-00000-of-00001", ".*")
        ),
        *(("training", f"training{end}") for end in ("", "/", "/checkpoint", "/ckpt-2")),
        *(("scorer", f"scorer{end}") for end in ("", "/2", "/2/variables", "/2/saved_model.pb")),
        *(("one-file", f"one-file{end}") for end in ("", "/checkpoint", "/model.ckpt-1001")),
        ("scorer/1", "scorer/1"),
        ("shards", "shards/ckpt.data-00002-of-00004"),
        ("shards", "shards"),
    ],
)
def test_each_name(name, path):
    assert is_that_of(name, f"{CHECKPOINTS}/{path}")


def test_the_versions_and_the_saves_differ():
    assert not is_that_of("scorer/1", CHECKPOINTS / "scorer")
    assert not is_that_of("training", CHECKPOINTS / "training/ckpt-1")


def test_a_moved_folder_works_with_a_warning():
    with pytest.warns(
        FormatWarning, match=r"names C:.runs.old.model.ckpt-1001, which is gone"
    ) as caught:
        assert is_that_of("saver", CHECKPOINTS / "saver")
    assert [warning.filename for warning in caught] == [__file__]


def state(folder, path, text="model_checkpoint_path: {!r}\n"):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "checkpoint").write_bytes(text.format(path).encode())


@pytest.mark.parametrize("name", ["a", "z"])
def test_a_path_that_exists_is_followed_as_in_tensorflow(name):
    prefix = Path(write_arrays(name, w=np.int8(1))).absolute().as_posix()
    state("copy", prefix)
    assert checkpoints.load("copy")["w"] == 1
    write_arrays(f"copy/{name}", w=np.int8(2))
    with pytest.warns(FormatWarning, match=f"which was read, and not the copy copy.{name}.index"):
        assert checkpoints.load("copy")["w"] == 1
    state(".", prefix)
    assert checkpoints.load(".")["w"] == 1


def test_a_state_as_people_save_it():
    write_arrays("a", w=np.int8(1))
    state(".", "a", "\ufeff# Ours.\r\n\r\nmodel_checkpoint_path: {!r}\r\n")
    shutil.copy("checkpoint", "best")
    assert checkpoints.load(".")["w"] == checkpoints.load("best")["w"] == 1


@pytest.mark.parametrize(
    ("stated", "error", "problem"),
    [
        ("gone", FileNotFoundError, "names the checkpoint gone, which is not there"),
        ("", DecodeError, "names no checkpoint"),
    ],
)
def test_a_state_without_its_checkpoint(stated, error, problem):
    write_arrays("a", w=np.int8(1))
    state(".", stated)
    with pytest.raises(error, match=problem):
        checkpoints.load(".")


def test_the_newest_version_is_never_passed_over_in_silence():
    shutil.copytree(CHECKPOINTS / "scorer/1", "served/9")
    shutil.copytree(CHECKPOINTS / "scorer/2", "served/10")
    Path("served/2").mkdir()
    assert is_that_of("scorer", "served")
    Path("served/11").mkdir()
    with pytest.warns(FormatWarning, match="11 holds no model, so the older .*10 was read"):
        assert is_that_of("scorer", "served")


def test_several_checkpoints_are_not_chosen_from():
    for name in "a-9", "a-10":
        write_arrays(name, w=np.int8(1))
    with pytest.raises(ValueError, match=r"holds 2 checkpoints.*such as a-10"):
        checkpoints.load(".")
    with pytest.raises(ValueError, match=r"matches several checkpoints: a-9\.index, a-10\.index"):
        checkpoints.load("a-*")


def test_what_is_no_checkpoint():
    shutil.copytree(CHECKPOINTS / "scorer/1", "model")
    Path("model/variables/variables.index").unlink()
    for path in "model", "model/variables/variables.data-00000-of-00001":
        with pytest.raises(FileNotFoundError, match=r"index is missing.*variables\.index"):
            checkpoints.load(path)
    shutil.rmtree("model/variables")
    with pytest.raises(FileNotFoundError, match="this SavedModel has no variables"):
        checkpoints.load("model")
    with pytest.raises(FileNotFoundError, match="holds no saved_model"):
        checkpoints.load(".")
    with pytest.raises(DecodeError, match=r"fingerprint\.pb: this is no checkpoint's table"):
        checkpoints.load("model/fingerprint.pb")
    with pytest.raises(ValueError, match="URLs are not opened"):
        checkpoints.load("gs://bucket/model")


def test_a_variables_name_leads_to_its_key():
    weights = checkpoints.load(CHECKPOINTS / "scorer/2")
    with pytest.raises(KeyError, match="name of the key 'variables/0/"):
        weights["scorer/hidden/kernel"]
    with pytest.raises(KeyError, match=r"^'other'$"):
        weights["other"]
    training = checkpoints.load(CHECKPOINTS / "training")
    for key, entry in training.entries.items():
        if entry.name != key or key not in training:
            with pytest.raises(KeyError) as caught:
                training[entry.name]
            assert ("name of the key" in str(caught.value)) == (entry.name != key)
    assert weights.get(7) is None


def test_a_folder_with_only_an_old_checkpoint_names_it(tmp_path):
    shutil.copy(CHECKPOINTS / "one-file/model.ckpt-1001", tmp_path / "export")
    with pytest.raises(ValueError, match=r"name .*export$"):
        checkpoints.load(tmp_path)


def test_what_names_a_checkpoint_and_what_is_a_state():
    write_arrays("a", w=np.int8(1))
    Path("a.meta").write_text("a graph")
    Path("pointer").write_text("version https://git-lfs.github.com/spec/v1")
    Path("late").write_bytes(b"# A comment.\n" * 300 + b'model_checkpoint_path: "a"')
    names = "a", "a.index", "a.data-00000-of-00001", "a.meta", "pointer", "late"
    assert [name for name in (*names, "absent") if names_checkpoint(name)] == list(names[:3])
    assert [name for name in names[1:] if is_state(Path(name))] == ["late"]
    assert is_state(Path("absent/checkpoint"))


@pytest.mark.parametrize("path", ["absent", "b.meta"])
def test_a_missing_checkpoint_is_an_error_that_a_worker_can_hand_on(path):
    Path("b.meta").touch()
    with pytest.raises(FileNotFoundError, match="there is no such checkpoint") as caught:
        checkpoints.load(path)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_two_sets_of_old_shards():
    for name in "m-00000-of-00001", "m-00000-of-00002", "l-00000-of-00003", "n-00000-of-00003":
        shutil.copy(CHECKPOINTS / "one-file/model.ckpt-1001", name)
    with pytest.raises(ValueError, match="several sets of shards"):
        checkpoints.load("m")
    assert is_that_of("one-file", "m-00000-of-00001")
    with pytest.raises(FileNotFoundError, match="m-00001-of-00002"):
        checkpoints.load("m-00000-of-00002")
    Path("m-00000-of-00002").unlink()
    assert is_that_of("one-file", "m")
