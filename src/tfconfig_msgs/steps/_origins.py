"""The file that a step was read from. `Step` has no field for it, so no pickle or `==` has it."""

from collections.abc import Iterable
from typing import TypeVar

from tfconfig_msgs._support.wording import counted, quoted
from tfconfig_msgs.steps._step import Step

_S = TypeVar("_S")
FileId = tuple[int, int, int, int]  # The device, the inode, the size and the time of change.


def with_origin(step: Step, file: FileId, position: int) -> Step:
    vars(step)["_origin"] = file, position
    return step


def each_once(steps: Iterable[_S], notes: list[str]) -> list[_S]:
    """Drops the steps of a file that is given again, which would pass for further samples."""
    kept, seen, repeated = [], set(), []
    for step in steps:
        origin = _origin_of(step)
        if isinstance(step, Step) and origin and origin in seen:
            repeated.append(step.name)
        else:
            seen.add(origin)
            kept.append(step)
    if repeated:
        notes.append(
            f"a file is given more than once, and counts once; {counted(len(repeated), 'step')} "
            f"left out, first {quoted(repeated[0])}"
        )
    return kept


def note_common_files(before: Iterable[object], after: Iterable[object], notes: list[str]) -> None:
    old, new = ({file for file, _ in filter(None, map(_origin_of, run))} for run in (before, after))
    if common := old & new:
        notes.append(
            f"both sides have {counted(len(common), 'file')} in common, which hides a change"
        )


def _origin_of(step: object) -> tuple[FileId, int] | None:
    return getattr(step, "_origin", None)
