"""From any of the ways in which people name a checkpoint to its files."""

import errno
import glob
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from tfconfig_msgs._io import DecodeError, PathLike, expanded, is_pattern, local, natural, opened
from tfconfig_msgs.checkpoints._table import is_table
from tfconfig_msgs.codec import load
from tfconfig_msgs.pb.checkpoint_state_pb2 import CheckpointState

SAVED_MODELS = "saved_model.pb", "saved_model.pbtxt"
_PART = re.compile(r"\.(?:index|meta|data-[0-9]+-of-[0-9]+)$")
_SHARD = re.compile(r"-(?:[0-9]{5}|\?{5})-of-([0-9]{5})$")


class NoCheckpoint(FileNotFoundError):
    """Nothing of the checkpoint is there, unlike one of which a part is missing."""

    def __init__(self, path: object, problem: str) -> None:
        super().__init__(errno.ENOENT, problem, str(path))

    def __reduce__(self) -> tuple[object, ...]:  # A worker process hands its error on by pickle.
        return FileNotFoundError, (self.errno, self.strerror, self.filename)


def files_of(path: PathLike, notes: list[str]) -> list[str]:
    """The one `.index`, or the files of the format before 0.12."""
    name = local(path)
    if found := _at_prefix(name):
        return found
    if is_pattern(name):
        first, *others = (files_of(match, notes) for match in expanded([name]))
        if other := next((files for files in others if files != first), None):
            raise ValueError(f"{name} matches several checkpoints: {first[0]}, {other[0]}")
        return first
    file = file_in(Path(name), notes) if name and Path(name).is_dir() else Path(name)
    if file.name in SAVED_MODELS:
        if found := _at_prefix(str(file.parent / "variables/variables")):
            return found
        if not any(file.parent.glob("variables/*")):
            raise NoCheckpoint(file.parent, "this SavedModel has no variables")
        raise _missing(file.parent / "variables/variables.index")
    prefix = _PART.sub("", str(file))
    if found := _at_prefix(prefix):
        return found
    if glob.glob(f"{glob.escape(prefix)}.data-*-of-*"):  # noqa: PTH207
        raise _missing(f"{prefix}.index")
    if not file.exists() or file.suffix == ".meta":
        raise NoCheckpoint(path, "there is no such checkpoint")
    return _named_by_state(file, notes) if is_state(file) else [str(file)]


def names_checkpoint(path: str) -> bool:
    """True for a prefix, and for a file with keys or values. False for the messages beside them."""
    if Path(path).is_file():
        return not path.endswith(".meta") and bool(_PART.search(path) or is_table(path))
    return bool(_at_prefix(path))


def file_in(folder: Path, notes: list[str]) -> Path:
    """The file that stands for a model's folder. Of Serving's numbered versions, the highest."""
    versions = [
        one for one in folder.iterdir() if re.fullmatch("[0-9]+", one.name) and one.is_dir()
    ]
    passed: list[Path] = []
    for parent in folder, *sorted(versions, key=lambda version: -int(version.name)):
        if found := _own_file(parent):
            notes += [f"{one} holds no model, so the older {parent} was read" for one in passed[1:]]
            return found
        passed.append(parent)
    if table := next(
        (f for f in sorted(folder.iterdir()) if f.is_file() and is_table(str(f))), None
    ):
        raise ValueError(f"no `checkpoint` file in {folder} says which to read; name {table}")
    raise NoCheckpoint(folder, "this folder holds no saved_model.pb and no checkpoint")


def is_state(file: Path) -> bool:
    """True for a `checkpoint` file, under whatever name."""
    if file.name == "checkpoint":
        return True
    with suppress(DecodeError), opened(file) as contents:
        return bool(re.search(rb"(?m)^\W*model_checkpoint_path\s*:", contents.peek(4096)))
    return False


def _own_file(folder: Path) -> Path | None:
    for name in *SAVED_MODELS, "checkpoint":
        if (folder / name).is_file():
            return folder / name
    indexes = sorted(folder.glob("[!.]*.index"), key=lambda path: natural(path.name))
    if len(indexes) > 1:
        raise ValueError(
            f"{folder} holds {len(indexes)} checkpoints, and no `checkpoint` file says which is "
            f"the latest; name one, such as {indexes[-1].with_suffix('')}"
        )
    return next(iter(indexes), None)


def _at_prefix(prefix: str) -> list[str]:
    if Path(f"{prefix}.index").is_file():
        return [f"{prefix}.index"]
    if Path(prefix).is_file() and not _SHARD.search(prefix):
        return [prefix] if not _PART.search(prefix) and is_table(prefix) else []
    stem = Path(_SHARD.sub("", prefix))
    siblings = stem.parent.iterdir() if stem.name and stem.parent.is_dir() else ()
    named = _SHARD.search(prefix)
    totals = {
        shard[1]
        for one in siblings
        if (shard := _SHARD.search(one.name))
        and one.name[: shard.start()] == stem.name
        and (not named or named[1] == shard[1])
        and is_table(str(one))
    }
    if len(totals) > 1:
        raise ValueError(f"{prefix} has several sets of shards; name a file of one")
    return [f"{stem}-{n:05}-of-{total}" for total in totals for n in range(int(total))]


def _named_by_state(file: Path, notes: list[str]) -> list[str]:
    stated = load(file, CheckpointState, "text").model_checkpoint_path
    if not stated:
        raise DecodeError(f"{file}: it names no checkpoint")
    found = _at_prefix(str(file.parent / stated))
    # Windows' rules take both kinds of slash, and the path may be of another machine.
    beside = _at_prefix(str(file.parent / PureWindowsPath(stated).name))
    if not found and not beside:
        raise NoCheckpoint(file, f"it names the checkpoint {stated}, which is not there")
    if not found:
        notes.append(f"{file} names {stated}, which is gone, so {beside[0]} was read")
    elif beside and Path(beside[0]).resolve() != Path(found[0]).resolve():
        notes.append(f"{file} names {stated}, which was read, and not the copy {beside[0]}")
    return found or beside


def _missing(path: PathLike) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "the checkpoint's index is missing", str(path))
