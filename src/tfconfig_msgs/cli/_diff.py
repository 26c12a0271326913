"""tfmsgs diff"""

import json
import math
from typing import Annotated

import typer
from google.protobuf.message import Message

from tfconfig_msgs import compare
from tfconfig_msgs.cli._arguments import AsJson, InputFormat, TypeName
from tfconfig_msgs.cli._files import (
    read_message,
    require_one_standard_input,
)
from tfconfig_msgs.cli._output import print_json, say
from tfconfig_msgs.cli._process import FOUND
from tfconfig_msgs.codec._internal import message_class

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
    require_one_standard_input(old, new)
    message_type = message_class(type_name)
    changes = compare.diff(*(read_message(file, message_type, input_format) for file in (old, new)))
    if as_json:
        rows = [{"path": c.path, "old": _for_json(c.old), "new": _for_json(c.new)} for c in changes]
        print_json({"changes": rows})
    else:
        for change in changes:
            values = (_shown(change.old), "red"), " -> ", (_shown(change.new), "green")
            say((change.path, "bold"), ": ", *values)
    raise typer.Exit(FOUND if changes else 0)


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
