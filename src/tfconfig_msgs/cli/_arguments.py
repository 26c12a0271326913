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
TopOrAll = Annotated[
    str | None, typer.Option(metavar="N|all", help="How many rows to show. Default: up to 15.")
]
TracePaths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="A log directory, a profile, an event file, or a RunMetadata for each step.",
    ),
]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Also draw it: .png, .svg or .pdf.")]


def row_limit(top: str) -> int | None:
    if top == "all":
        return None
    if not top.isdecimal() or int(top) < 1:
        raise ValueError(f"--top takes a number from 1, or all, not {top!r}")
    return int(top)
