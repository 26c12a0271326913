"""The options that commands share."""

from typing import Annotated

import typer

from tfconfig_msgs.codec._internal import FORMATS

FORMAT_NAMES = ", ".join(FORMATS)

InputFormat = Annotated[
    str | None,
    typer.Option(
        "--from",
        metavar="FORMAT",
        help="The input's format. Default: by extension, else by content.",
    ),
]
TypeName = Annotated[
    str, typer.Option("--type", metavar="TYPE", help="The message type, such as RunOptions.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as JSON.")]
Top = Annotated[int, typer.Option(min=1, metavar="N", help="How many rows to show.")]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Also draw it: .png, .svg or .pdf.")]
