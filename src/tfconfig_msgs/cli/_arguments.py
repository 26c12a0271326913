"""The arguments that commands share, and the files that they name."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Annotated, TypeVar, cast

import typer
from google.protobuf.message import Message

from tfconfig_msgs._support.files import writing
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import FORMATS, Decoded, Format, decode, format_of, read_all

M = TypeVar("M", bound=Message)

STANDARD = "-"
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


def label(path: str) -> str:
    return "standard input" if path == STANDARD else path


def require_one_standard_input(*paths: str | None) -> None:
    if paths.count(STANDARD) > 1:
        raise ValueError("standard input can be read only once")


def is_same_file(output: str, path: str | None) -> bool:
    return bool(path and output != STANDARD and os.path.realpath(path) == os.path.realpath(output))


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """The file or standard input. Errors in its contents get its name."""
    try:
        if path == STANDARD:
            yield sys.stdin.buffer
        else:
            with Path(path).open("rb") as stream:
                yield stream
    except DecodeError as error:
        raise DecodeError(f"{label(path)}: {error}") from None
    except OSError as error:
        error.filename = error.filename or label(path)
        raise


def created(path: str) -> AbstractContextManager[IO[bytes]]:
    """The file, to be replaced atomically, or standard output."""
    return nullcontext(sys.stdout.buffer) if path == STANDARD else writing(path)


def read_message(path: str, message_type: type[M], format: str | None) -> M:
    return read_decoded(path, message_type, format).message


def read_decoded(path: str, message_type: type[M], format: str | None) -> Decoded[M]:
    with opened(path) as stream:
        decoded = decode(read_all(stream), message_type, cast(Format, format), format_of(path))
    warn(f"{label(path)}: {note}" for note in decoded.notes)
    return decoded
