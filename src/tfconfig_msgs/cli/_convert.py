"""tfmsgs convert"""

from typing import Annotated, cast

import typer

from tfconfig_msgs.checks import check
from tfconfig_msgs.cli._arguments import (
    FORMAT_NAMES,
    STANDARD,
    InputFormat,
    TypeName,
    created,
    is_same_file,
    read_decoded,
)
from tfconfig_msgs.cli._check import print_finding
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.codec._internal import (
    Format,
    edit,
    encode,
    file_contents,
    format_of,
    message_class,
)
from tfconfig_msgs.pb.config_pb2 import ConfigProto

HELP = """Build, edit or convert a message. A config's findings go to standard error.

\b
Examples:
  tfmsgs convert --set gpu_options.allow_growth=true --to c
  tfmsgs convert config.pb --set 'device_count[GPU]=0' -o config.pbtxt
  tfmsgs convert --type RunOptions --set trace_level=FULL_TRACE --to hex
  echo '{0x32, 0x02, 0x20, 0x01}' | tfmsgs convert -
"""


def convert(
    file: Annotated[
        str | None, typer.Argument(metavar="FILE", help="Default: start from an empty message.")
    ] = None,
    type_name: TypeName = "ConfigProto",
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="PATH=VALUE", help="Set a field. Naming a list again adds to it."
        ),
    ] = None,
    removals: Annotated[
        list[str] | None,
        typer.Option("--unset", metavar="PATH", help="Clear a field, before any --set."),
    ] = None,
    input_format: InputFormat = None,
    to: Annotated[
        str | None,
        typer.Option(
            "--to", metavar="FORMAT", help=f"{FORMAT_NAMES}. Default: by extension, or text."
        ),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="Where to write.")
    ] = STANDARD,
) -> None:
    format = to or ("text" if output == STANDARD else format_of(output))
    message_type = message_class(type_name)
    decoded = None if file is None else read_decoded(file, message_type, input_format)
    if decoded and is_same_file(output, file):
        # Source code, or a Serving file with other settings, would lose all but the message.
        is_whole = decoded.reading == "serving" and not decoded.notes
        if not is_whole and decoded.reading not in ("binary", "hex", "base64", "text", "json"):
            raise ValueError(f"{output} may hold more than the message; write to another file")
        format = to or decoded.reading
    if format is None:
        raise ValueError(f"{output} has no known extension, so name the format with --to")
    message = decoded.message if decoded else message_type()
    if file is None and not assignments:
        warn(["no FILE and no --set, so the message is empty; a FILE of - reads standard input"])
    edit(message, assignments or (), removals or ())

    notes: list[str] = []
    contents = file_contents(encode(message, cast(Format, format), notes))
    warn(notes)
    for finding in check(message) if isinstance(message, ConfigProto) else ():
        if finding.rule != "unknown-field":  # Reading has warned of those.
            print_finding(finding, stderr=True)
    with created(output) as stream:
        if format == "binary" and stream.isatty():
            raise ValueError("binary is not written to a terminal; use -o FILE, or --to hex")
        stream.write(contents)
