"""What a TensorBoard log folder holds: its scalars, and what fills it."""

from collections.abc import Collection

from tfconfig_msgs._io import File, warn_caller
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.events._runs import runs_of
from tfconfig_msgs.events._scalars import Scalars, scalars_of
from tfconfig_msgs.events._sizes import TagSize, sizes_of

__all__ = ["Scalars", "TagSize", "scalars", "sizes"]


def scalars(path: File, *, tags: Collection[str] | None = None) -> Scalars:
    """Every scalar of a log folder, a file or a pattern, or only those of `tags`, as columns.

    Those that are not superseded are what TensorBoard shows. A cut ends only its file, and damage
    raises `DecodeError`.
    """
    if isinstance(tags, str):
        raise TypeError(f"tags takes a collection of names: write [{tags!r}]")
    notes: list[str] = []
    wanted = None if tags is None else set(tags)
    table = scalars_of(
        runs_of(path), lambda tag: wanted is None or tag in wanted, notes, ignore_progress
    )
    warn_caller(notes)
    return table


def sizes(path: File) -> list[TagSize]:
    """How many values and bytes each run and tag has, the largest first."""
    notes: list[str] = []
    rows = sizes_of(runs_of(path), notes, ignore_progress)
    warn_caller(notes)
    return rows
