"""tfmsgs convert"""

from typing import Annotated, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._support.files import would_replace_contents
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.checks import check
from tfconfig_msgs.cli._arguments import FORMAT_NAMES, InputFormat, TypeName
from tfconfig_msgs.cli._check import print_finding
from tfconfig_msgs.cli._files import (
    STANDARD,
    created,
    is_input,
    is_replaced,
    is_stream,
    label,
    read_decoded,
    require_no_input,
)
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.codec._internal import (
    Decoded,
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
    message_type = message_class(type_name)
    decoded = None if file is None else read_decoded(file, message_type, input_format)
    format = to or ("text" if output == STANDARD else format_of(output))
    in_place = is_replaced(output) and is_input(output, [file])
    if not in_place:
        require_no_input(output, [file])
    if decoded and in_place:
        _require_whole_file(decoded, output)
        format = to or decoded.reading
    if format is None:
        raise ValueError(f"{output} has no known extension, so name the format with --to")
    if file and decoded and decoded.is_blank() and not assignments:
        _require_no_failed_command(file, output)
    if file is None and not assignments:
        warn(["no FILE and no --set, so the message is empty; a FILE of - reads standard input"])
    message = decoded.message if decoded else message_type()
    edit(message, assignments or (), removals or ())

    notes: list[str] = []
    contents = file_contents(encode(message, cast(Format, format), notes))
    if decoded and in_place and (comments := decoded.comments()):
        notes.append(f"{output} loses its comments, of which the first is {quoted(comments[0])}")
    warn(notes)
    for finding in check(message) if isinstance(message, ConfigProto) else ():
        if finding.rule != "unknown-field":  # Reading has warned of those.
            print_finding(finding, stderr=True)
    with created(output) as stream:
        if format == "binary" and stream.isatty():
            raise ValueError("binary is not written to a terminal; use -o FILE, or --to hex")
        stream.write(contents)


def _require_whole_file(decoded: Decoded[Message], output: str) -> None:
    """Source code, or a Serving file with other settings, would lose all but the message."""
    if decoded.reading == "serving" and not decoded.notes:
        return
    if decoded.reading not in ("binary", "hex", "base64", "text", "json"):
        raise ValueError(f"{output} may hold more than the message; write to another file")


def _require_no_failed_command(file: str, output: str) -> None:
    """An empty pipe is what a command leaves when it fails."""
    if is_stream(file) and output != STANDARD and would_replace_contents(output):
        raise ValueError(f"{label(file)} is empty and nothing is set, so {output} is left as it is")
