"""The files that arguments name, where `-` is standard input or output."""

import io
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar, cast

from google.protobuf.message import Message

from tfconfig_msgs._io import (
    STANDARD,
    DecodeError,
    File,
    UnknownContent,
    is_same_file,
    label,
    naming,
    open_descriptor,
    opened,
)
from tfconfig_msgs._support.plots import plot_format
from tfconfig_msgs._support.wording import with_article
from tfconfig_msgs.cli._output import warn
from tfconfig_msgs.codec._internal import Decoded, Format, decode, format_of, is_of_another_type

_M = TypeVar("_M", bound=Message)


def require_one_standard_input(*paths: str | None) -> None:
    if paths.count(STANDARD) > 1:
        raise ValueError("standard input can be read only once")


def is_stream(path: str) -> bool:
    """True for standard input under any name, and for a pipe such as `<(command)`."""
    return path == STANDARD or open_descriptor(path) is not None or Path(path).is_fifo()


def is_replaced(output: str) -> bool:
    """False for an output that the shell has opened, such as `-` or /dev/stdout."""
    return output != STANDARD and open_descriptor(output) is None


def is_input(output: str, inputs: Iterable[str | None]) -> bool:
    """True if the output is one of the input files, under whatever name or redirection."""
    written = sys.stdout.fileno() if output == STANDARD else output
    read = (sys.stdin.fileno() if path == STANDARD else path for path in inputs if path)
    return any(is_same_file(written, one) for one in read)


def require_no_input(output: str | None, inputs: Iterable[str | None]) -> None:
    if output and is_input(output, inputs):
        name = "standard output" if output == STANDARD else output
        raise ValueError(f"{name} is also an input, and would be lost")


def require_plot(plot: str | None, inputs: Iterable[str | None]) -> None:
    """Refuses a plot that cannot be drawn now, and not after minutes of reading."""
    if plot:
        require_no_input(plot, inputs)
        plot_format(plot)


def read_message(
    path: str, message_type: type[_M], format: str | None, onto: _M | None = None
) -> _M:
    decoded = read_decoded(path, message_type, format)
    warn_of(path, decoded)
    return decoded.laid_over(onto)


def read_decoded(path: str, message_type: type[_M], format: str | None) -> Decoded[_M]:
    return decoded_as(read_bytes(path), path, message_type, format)


def read_bytes(path: str) -> bytes:
    with naming_other_types([path]), naming(label(path)), opened(path) as contents:
        return contents.message_bytes()


def decoded_as(data: bytes, path: str, message_type: type[_M], format: str | None) -> Decoded[_M]:
    name = message_type.__name__
    with naming(label(path)):
        try:
            decoded = decode(data, message_type, cast(Format, format), format_of(path))
        except DecodeError as error:
            if advice := _other_type(io.BytesIO(data), path, [name]):
                exact = "" if isinstance(error, UnknownContent) else f". As {name}: {error}"
                raise DecodeError(advice + exact) from None
            raise
        if decoded.has_unknown_fields and (advice := _other_type(io.BytesIO(data), path, [name])):
            # One field of two bytes fits too many types to be refused for a guess.
            if is_of_another_type(decoded.message) and len(decoded.source) > 2:
                raise DecodeError(advice)
            decoded.notes.append(f"perhaps {advice}")
    return decoded


@contextmanager
def naming_other_types(paths: list[str], *expected: str) -> Iterator[None]:
    """If the block cannot say what is wrong with a file that is something else, this says what."""
    try:
        yield
    except UnknownContent as error:
        for path in paths:
            is_refused = str(error).startswith(f"{path}: ") and Path(path).is_file()
            if is_refused and (advice := _other_type(path, path, expected)):
                raise DecodeError(f"{path}: {advice}") from None
        raise


def _other_type(file: File, path: str, expected: Collection[str]) -> str | None:
    from tfconfig_msgs._inspection import what_it_is  # Late, so that healthy input does not wait.

    found = what_it_is(file, Path(path).name, expected)
    if found is None:
        return None
    name, are_records = found
    if are_records:
        return f"this is a record file of {name}; `tfmsgs inspect` shows it"
    return (
        f"this is {with_article(name)}; `tfmsgs inspect` shows it, and "
        f"`convert` and `diff` take it with --type {name}"
    )


def warn_of(path: str, decoded: Decoded[_M], keeps_settings: bool = False) -> None:
    notes = decoded.notes if keeps_settings else decoded.all_notes()
    warn(f"{label(path)}: {note}" for note in notes)
    if decoded.is_blank():
        warn([f"{label(path)} holds no message, so it is read as an empty one"])
