"""tfmsgs diff"""

import json
import math
from collections.abc import Iterator
from typing import Annotated

import typer
from google.protobuf.message import Message

from tfconfig_msgs import compare
from tfconfig_msgs._io import label, one_file
from tfconfig_msgs._support.wording import shortened
from tfconfig_msgs.cli._arguments import AsJson, InputFormat, TypeName
from tfconfig_msgs.cli._files import (
    read_decoded,
    require_one_standard_input,
    warn_of,
)
from tfconfig_msgs.cli._output import print_json, say, warn
from tfconfig_msgs.cli._process import FOUND
from tfconfig_msgs.codec._internal import Decoded, message_class, named_defaults

HELP = """Compare two messages field by field.

\b
Examples:
  tfmsgs diff config.pb config.pbtxt
  tfmsgs diff --type RunOptions a.json b.hex --json
"""


def diff(
    old: Annotated[str, typer.Argument(metavar="A", help="The old message, in any format.")],
    new: Annotated[str, typer.Argument(metavar="B", help="The new one.")],
    type_name: TypeName = "ConfigProto",
    input_format: InputFormat = None,
    as_json: AsJson = False,
) -> None:
    old, new = one_file(old), one_file(new)
    require_one_standard_input(old, new)
    message_type = message_class(type_name)
    sides = []
    for file in old, new:
        sides.append(read_decoded(file, message_type, input_format))
        warn_of(file, sides[-1])
    changes = compare.diff(*(side.message for side in sides))
    if not changes:
        warn(_overlay_notes(dict(zip((old, new), sides, strict=True))))
    if as_json:
        rows = [{"path": c.path, "old": _for_json(c.old), "new": _for_json(c.new)} for c in changes]
        print_json({"changes": rows})
    else:
        for change in changes:
            values = (_shown(change.old), "red"), " -> ", (_shown(change.new), "green")
            say((change.path, "bold"), ": ", *values)
    raise typer.Exit(FOUND if changes else 0)


def _overlay_notes(sides: dict[str, Decoded[Message]]) -> Iterator[str]:
    cleared = {file: named_defaults(decoded) for file, decoded in sides.items()}
    in_both = set.intersection(*map(set, cleared.values()))
    for file, paths in cleared.items():
        if own := ", ".join(path for path in paths if path not in in_both):
            yield (
                "the messages are equal, but as overlays they differ: "
                f"only {label(file)} clears {shortened(own, 500)}"
            )


def _for_json(value: object) -> object:
    """A value that JSON can hold."""
    if isinstance(value, Message):
        return {}
    if isinstance(value, tuple):
        return [_for_json(item) for item in value]
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)  # "NaN", "Infinity" or "-Infinity", as a string.
    return value


def _shown(value: object) -> str:
    return "(absent)" if value is None else json.dumps(_for_json(value), ensure_ascii=False)
