"""tfmsgs convert"""

from typing import Annotated, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._io import STANDARD, expanded, label, local, would_replace_contents, writing
from tfconfig_msgs.checks import check
from tfconfig_msgs.cli._arguments import FORMAT_NAMES, InputFormat, TypeName
from tfconfig_msgs.cli._check import print_finding
from tfconfig_msgs.cli._files import (
    is_input,
    is_replaced,
    is_stream,
    read_decoded,
    require_no_input,
    require_one_standard_input,
    warn_of,
)
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.codec import edit
from tfconfig_msgs.codec._internal import (
    Decoded,
    Format,
    format_of,
    is_serving_file,
    message_class,
    output_to,
)
from tfconfig_msgs.pb.config_pb2 import ConfigProto

HELP = """Build, edit or convert a message. A config's findings go to standard error.

\b
Examples:
  tfmsgs convert --set gpu_options.allow_growth=true --to c
  tfmsgs convert config.pb --set 'device_count[GPU]=0' -o config.pbtxt
  tfmsgs convert base.pbtxt prod.json -o config.go --package serving
  tfmsgs convert --type RunOptions --set trace_level=FULL_TRACE --to hex
  echo '{0x32, 0x02, 0x20, 0x01}' | tfmsgs convert -
"""

_Layers = list[tuple[str, Decoded[Message]]]


def convert(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Each is laid over those before it. Default: an empty message.",
        ),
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
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What source code calls the bytes.")
    ] = None,
    package: Annotated[
        str | None,
        typer.Option(
            "--package", metavar="NAME", help="Write a whole Go or Java file, in that package."
        ),
    ] = None,
) -> None:
    files, output = expanded(files or []), local(output)
    require_one_standard_input(*files)
    message_type = message_class(type_name)
    layers = [(file, read_decoded(file, message_type, input_format)) for file in files]
    edited = _edited_in_place(layers, output)
    if to is None and edited is None and output != STANDARD:
        _require_plain_format(output)
    path = None if output == STANDARD else output
    target = output_to(path, cast(Format | None, to), [decoded for _, decoded in layers], edited)

    message = None
    for file, decoded in layers:
        warn_of(file, decoded, keeps_settings=decoded is target.serving_input)
        if decoded.is_blank() and not assignments:
            _require_no_failed_command(file, output)
        message = decoded.laid_over(message)
    if message is None:
        message = message_type()
        if not assignments:
            warn(
                ["no FILE and no --set, so the message is empty; a FILE of - reads standard input"]
            )
    if assignments or removals:
        message = edit(message, *assignments or (), unset=removals or ())

    notes: list[str] = []
    contents = target.contents(message, name, package, notes)
    if package is None and target.format in ("go", "java") and target.format == format_of(output):
        notes.append(f"{output} gets only a declaration; --package makes it a whole file")
    warn(notes)
    for finding in check(message) if isinstance(message, ConfigProto) else ():
        if finding.rule != "unknown-field":  # Reading has warned of those.
            print_finding(finding, stderr=True)
    with writing(output) as stream:
        if target.format == "binary" and stream.isatty():
            raise ValueError("binary is not written to a terminal; use -o FILE, or --to hex")
        stream.write(contents)


def _edited_in_place(layers: _Layers, output: str) -> Decoded[Message] | None:
    """The input that the output replaces, if there is one."""
    for file, decoded in layers:
        if is_replaced(output) and is_input(output, [file]):
            return decoded
        require_no_input(output, [file])
    return None


def _require_plain_format(output: str) -> None:
    """Serving's files have the extension of plain text, or none."""
    if is_serving_file(output):
        raise ValueError(
            f"{output} is a Serving file; give --to serving to keep its other settings, "
            "or --to text to replace it"
        )
    if format_of(output) is None:
        raise ValueError(f"{output} has no known extension, so name the format with --to")


def _require_no_failed_command(file: str, output: str) -> None:
    """An empty pipe is what a command leaves when it fails."""
    if is_stream(file) and would_replace_contents(output):
        raise ValueError(f"{label(file)} is empty and nothing is set, so {output} is left as it is")
