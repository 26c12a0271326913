"""What reading can raise or warn of."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from google.protobuf import message

from tfconfig_msgs._runtime.public import public


@public("tfconfig_msgs")
class DecodeError(ValueError, message.DecodeError):
    """The input is not a message of the type and format asked for."""


@public("tfconfig_msgs")
class FormatWarning(UserWarning):
    """The input loaded but is suspect, or the output leaves something out."""


class UnknownContent(DecodeError):
    """The reader cannot say what is wrong. Only this error may give way to a guess of the type."""


class BadCompression(DecodeError):
    """The compressed stream is damaged, or ends early."""

    def __init__(self, problem: str, is_cut: bool = False) -> None:
        super().__init__(problem)
        self.is_cut = is_cut


def warn_caller(notes: Iterable[str]) -> None:
    """Each note as a `FormatWarning`, at the line that called the public function."""
    for note in notes:
        warnings.warn(note, FormatWarning, stacklevel=3)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Gives a file's name to each error of reading in the block. An open file can have none."""
    try:
        yield
    except DecodeError as error:
        if name:
            error.args = (f"{name}: {error}",)
        raise
    except OSError as error:
        if name and error.errno and not error.filename:
            error.filename = str(name)
        raise
