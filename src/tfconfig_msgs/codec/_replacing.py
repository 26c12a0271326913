"""What a write may do to the file that it replaces: what is kept, refused, or warned of."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast, get_args

from google.protobuf.message import Message

from tfconfig_msgs._io import PathLike, opened, would_replace_contents
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._detect import comments_in, is_serving
from tfconfig_msgs.codec._errors import MIB, DecodeError
from tfconfig_msgs.codec._formats import Format, Language, format_of
from tfconfig_msgs.codec._layers.named_defaults import named_defaults
from tfconfig_msgs.codec._reading import Decoded, as_text
from tfconfig_msgs.codec._serving import ServingFile
from tfconfig_msgs.codec._writing import Surroundings, encode, file_contents

# Source code would lose all but the message.
_WHOLE_FILE_FORMATS = "binary", "hex", "base64", "text", "json", "serving"


@dataclass(frozen=True)
class Output:
    """Where a message goes. `path` is None for standard output."""

    path: PathLike | None
    format: Format
    serving: ServingFile | None  # The file whose comments and settings are kept.
    serving_input: Decoded[Message] | None  # The input that `serving` came from, if any.
    edited: Decoded[Message] | None  # The input that the output replaces, if any.

    def contents(
        self, message: Message, name: str | None, package: str | None, notes: list[str]
    ) -> bytes:
        around = Surroundings(name, package, self.path, self.serving)
        encoded = encode(message, self.format, around, notes)
        if self.edited:
            notes += _lost_comments(self.edited, encoded, self.path)
            notes += _lost_defaults(self.edited, self.path)
        elif self.format not in ("text", "serving") and self.path and is_serving_file(self.path):
            notes.append(f"{self.path} was a Serving file, and loses its comments and settings")
        return file_contents(encoded)


def output_to(
    path: PathLike | None,
    format: Format | None,
    inputs: Sequence[Decoded[Message]] = (),
    edited: Decoded[Message] | None = None,
) -> Output:
    """Plans a write, or refuses a loss. By default edited and Serving files keep their format."""
    if edited and edited.reading not in _WHOLE_FILE_FORMATS:
        raise ValueError(f"{path} may hold more than the message; write to another file")
    format = format or _implied_format(path, edited)
    source = None
    if format == "serving":
        source = next((one for one in [edited, *inputs] if one and one.reading == "serving"), None)
    serving = source.serving_file() if source else None
    if edited is None and format == "serving" and path and is_serving_file(path):
        replaced = _serving_file_at(path)
        if serving and (lost := replaced.lost_with(serving)):
            raise ValueError(
                f"{path} would lose {lost}, which the input lacks; write to another file, or "
                "convert the input to a plain config first"
            )
        serving = serving or replaced
    elif edited and edited is not source:
        old = edited.serving_file()
        if old and old.other_settings:
            raise ValueError(f"{path} would lose {old.left_behind()}; write to another file")
    return Output(path, format, serving, source, edited)


def is_serving_file(path: PathLike) -> bool:
    """Whether the file starts as a Serving file, even if the rest does not parse."""
    if format_of(path) in get_args(Language) or not would_replace_contents(path):
        return False
    with suppress(OSError, DecodeError), opened(path) as contents:
        return is_serving(as_text(contents.read(MIB), "replace"))
    return False


def _implied_format(path: PathLike | None, edited: Decoded[Message] | None) -> Format:
    if path is None:
        return "text"
    if edited:
        return cast(Format, edited.reading)
    format = "serving" if is_serving_file(path) else format_of(path)
    if format is None:
        raise ValueError(f"{path} has no known extension, so name the format")
    return format


def _serving_file_at(path: PathLike) -> ServingFile:
    try:
        with opened(path) as contents:
            return ServingFile(as_text(contents.message_bytes()))
    except DecodeError as error:
        raise DecodeError(
            f"{path}: {error}; its settings would be lost, so mend or remove it first"
        ) from None


def _lost_comments(
    edited: Decoded[Message], encoded: bytes | str, path: PathLike | None
) -> list[str]:
    kept = set(comments_in(encoded)) if isinstance(encoded, str) else set()
    lost = [comment for comment in edited.comments() if comment not in kept]
    if not lost:
        return []
    return [f"{path} loses comments, of which the first is {quoted(lost[0])}"]


def _lost_defaults(edited: Decoded[Message], path: PathLike | None) -> list[str]:
    if not (paths := named_defaults(edited)):
        return []
    return [f"as an overlay, {path} no longer clears {', '.join(paths)}: defaults are not written"]
