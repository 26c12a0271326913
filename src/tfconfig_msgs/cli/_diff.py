"""tfmsgs diff"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._inspection import (
    change_as_json,
    difference_as_json,
    difference_lines,
    select,
    sides_of,
    type_to_compare,
)
from tfconfig_msgs._io import is_folder, label, one_file
from tfconfig_msgs._support.wording import abridged, fitted, printable, shortened, with_article
from tfconfig_msgs.checkpoints._internal import names_checkpoint
from tfconfig_msgs.cli._arguments import AsJson, InputFormat
from tfconfig_msgs.cli._files import decoded_as, read_bytes, require_one_standard_input, warn_of
from tfconfig_msgs.cli._output import Part, print_json, say, terminal_width, warn
from tfconfig_msgs.cli._process import FOUND
from tfconfig_msgs.cli._terminal import progress
from tfconfig_msgs.codec._internal import Decoded, Format, message_class, named_defaults
from tfconfig_msgs.compare import Change
from tfconfig_msgs.compare._internal import changes
from tfconfig_msgs.models._internal import difference_of, entries_of, open_model

HELP = """Compare two messages field by field, or two models or checkpoints.

\b
Examples:
  tfmsgs diff config.pb config.pbtxt
  tfmsgs diff served/1 served/2
  tfmsgs diff --type RunOptions a.json b.hex --json
"""
_MOST_LISTED = 10  # More changes in one list of scalars are counted.
_LONGEST_PATH = 120
_IN_A_NODE = re.compile(r"((?:[\w\[\]]+\.)*?node(?:_def)?\[[0-9]+\])\.")


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A message, a model or a checkpoint.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The new one.")],
    type_name: Annotated[
        str | None,
        typer.Option("--type", metavar="TYPE", help="Default: ConfigProto, or as `inspect` finds."),
    ] = None,
    input_format: InputFormat = None,
    as_json: AsJson = False,
) -> None:
    old, new = one_file(old), one_file(new)
    require_one_standard_input(old, new)
    if not type_name and (_is_model(old) or _is_model(new)):
        differs = _compare_models(old, new, as_json)
    else:
        differs = _compare_messages([old, new], type_name, cast(Format, input_format), as_json)
    raise typer.Exit(FOUND if differs else 0)


def _is_model(path: str) -> bool:
    return is_folder(path) or names_checkpoint(path) or Path(path).name == "checkpoint"


def _compare_models(old_path: str, new_path: str, as_json: bool) -> bool:
    notes: list[str] = []
    old, new = open_model(old_path, notes), open_model(new_path, notes)
    warn(notes)
    entries = entries_of(old) | entries_of(new)
    with progress("Comparing the variables", len(entries)) as advance:
        difference = difference_of(old, new, advance)
    if as_json:
        print_json(difference_as_json(difference))
    else:
        for line in difference_lines(difference, entries):
            print(fitted(printable(line), terminal_width()))
    return bool(difference)


def _compare_messages(
    files: list[str], type_name: str | None, format: Format | None, as_json: bool
) -> bool:
    named = message_class(type_name) if type_name else None
    contents = [(read_bytes(file), file) for file in files]
    message_type = named or _common_type(contents, format)
    old, new = sides = [decoded_as(data, file, message_type, format) for data, file in contents]
    for file, side in zip(files, sides, strict=True):
        warn_of(file, side)
    found = list(changes(old.message, new.message, None if as_json else _MOST_LISTED))
    if not found:
        warn(_overlay_notes(dict(zip(files, sides, strict=True))))
    if as_json:
        print_json({"changes": list(map(change_as_json, found))})
    for change in [] if as_json else found:
        before, after = sides_of(change)
        values: list[Part] = [(before, "red"), " -> "] if before else []
        path = abridged(change.path, _LONGEST_PATH), "bold"
        say(path, ": ", *values, (after, "green"), (_node_of(change, new.message), "dim"))
    return bool(found)


def _common_type(contents: list[tuple[bytes, str]], format: Format | None) -> type[Message]:
    old, new = (type_to_compare(data, Path(file).name, format) for data, file in contents)
    if old and new and old is not new:
        (_, first), (_, second) = contents
        raise ValueError(
            f"{label(first)} is {with_article(old.__name__)}, but {label(second)} is "
            f"{with_article(new.__name__)}; --type reads both as one type"
        )
    return old or new or message_class("ConfigProto")


def _node_of(change: Change, new: Message) -> str:
    """The name of the node in which a field changed, which its index does not tell."""
    place = _IN_A_NODE.match(change.path)
    name = getattr(select(new, place[1]).value, "name", "") if place else ""
    return f"  (in {abridged(name, 30)})" if name else ""


def _overlay_notes(sides: dict[str, Decoded[Message]]) -> Iterator[str]:
    cleared = {file: named_defaults(decoded) for file, decoded in sides.items()}
    in_both = set.intersection(*map(set, cleared.values()))
    for file, paths in cleared.items():
        if own := ", ".join(path for path in paths if path not in in_both):
            yield (
                "the messages are equal, but as overlays they differ: "
                f"only {label(file)} clears {shortened(own, 500)}"
            )
