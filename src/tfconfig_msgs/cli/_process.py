"""The command's signals, standard streams and exit statuses. It loads before all that is slow."""

import errno
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn, TextIO

FOUND, BAD_INPUT = 1, 2
_SIGNALLED = 128  # A shell reports this plus the number of the signal that ended a process.
CLOSED_PIPE = _SIGNALLED + 13

_ENDING_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM")
    if hasattr(signal, name)
]


def is_closed_pipe(error: BaseException | None) -> bool:
    if sys.platform == "win32" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EPIPE, errno.EINVAL)  # Windows' C library gives EINVAL.
    return isinstance(error, BrokenPipeError)


def exit_at_once_on_signals() -> None:
    """For while there is nothing to clean up. An exception inside an import can get lost."""
    _handle_signals(lambda number, _: os._exit(_SIGNALLED + number))


def unwind_on_signals() -> None:
    """Unwinding removes a half-written temporary file, and gives the terminal its cursor back."""
    _handle_signals(_unwind)


def _unwind(number: int, _: object) -> NoReturn:
    _handle_signals(lambda *_: None)  # A second signal must not cut the clean-up short.
    _drop_pending_output(sys.stdout)
    sys.exit(_SIGNALLED + number)


def _handle_signals(handler: Callable[[int, object], None]) -> None:
    for number in _ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, handler)


def prepare_streams() -> None:
    """Fills each closed standard descriptor, which the next file to be opened would get."""
    # Opened the wrong way round, so that reading or writing fails as on a closed one.
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY), "r")
    if sys.stdout is None:
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def finish_streams() -> None:
    """Python would retry a failed write on exit, print a traceback, and exit with 120."""
    for stream in sys.stdout, sys.stderr:
        try:
            stream.flush()
        except OSError:
            _drop_pending_output(stream)


def _drop_pending_output(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
