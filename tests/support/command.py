"""Runs `tfmsgs`: in the test's process, or in one of its own where the process is the subject."""

import logging
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import warnings
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import pytest

_COMMAND = [sys.executable, "-m", "tfconfig_msgs"]
# All that a shell would do to such a line is to split it and to take off the quotes.
_PLAIN_LINE = re.compile(r"tfmsgs (?:[\w ./=%,:+@-]|'[^']*')*")
_HIDDEN_BY_DEFAULT = DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning


def tfmsgs(*arguments, input=None, cwd=None, env=None):
    """Runs the command in this process. The result is that of `in_new_process`."""
    # Late, as some environments have no typer.
    from tfconfig_msgs.cli import _app, _process

    command = ["tfmsgs", *map(str, arguments)]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        with ExitStack() as stack:
            pipe = stack.enter_context(_pipe_of(_as_bytes(input)))
            stack.enter_context(_standard_stream("stdin", 0, pipe))
            stack.enter_context(_standard_stream("stdout", 1, out))
            stack.enter_context(_standard_stream("stderr", 2, err))
            stack.enter_context(_complaints_on_standard_error())
            stack.enter_context(patch.object(sys, "argv", command))
            if env is not None:
                stack.enter_context(patch.dict(os.environ, env, clear=True))
            if cwd is not None:
                stack.callback(os.chdir, Path.cwd())
                os.chdir(cwd)
            _process.prepare_streams()
            status = _app.run()
        out.seek(0)
        err.seek(0)
        return _with_texts(subprocess.CompletedProcess(command, status, out.read(), err.read()))


def in_new_process(*arguments, input=None, **options):
    """For start-up, signals, limits and broken streams. It takes the options of `subprocess`."""
    command = [*_COMMAND, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return _with_texts(subprocess.run(command, input=_as_bytes(input), timeout=120, **options))


def in_shell(line):
    """Runs a line in which `tfmsgs` starts a process."""
    if sys.platform == "win32":
        pytest.skip("Windows has no POSIX shell")
    function = f'tfmsgs() {{ {shlex.join(_COMMAND)} "$@"; }}'
    done = subprocess.run(
        ["sh", "-c", f"{function}; {line}"], input="", capture_output=True, text=True, timeout=120
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def as_typed(line):
    """As `in_shell`, but in this process unless the line has a pipe, a redirection or a pattern."""
    if not _PLAIN_LINE.fullmatch(line):
        return in_shell(line)
    done = tfmsgs(*shlex.split(line)[1:])
    return subprocess.CompletedProcess(done.args, done.returncode, done.out, done.err)


def on_terminal(*arguments, columns=100):
    """The exit status of the command, and all that it shows on a terminal."""
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command = [*_COMMAND, *map(str, arguments)]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": str(columns)}
    process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
        while chunk := stream.read(4096):
            shown += chunk
    return process.wait(), shown.decode()


def _as_bytes(input):
    return input.encode() if isinstance(input, str) else input or b""


def _with_texts(done):
    done.out, done.err = (
        (data or b"").decode(errors="replace").replace(os.linesep, "\n")
        for data in (done.stdout, done.stderr)
    )
    assert "Traceback" not in done.err, done.err
    return done


@contextmanager
def _pipe_of(data):
    """Not a file, in which the command could seek."""
    reader, writer = os.pipe()

    def feed():
        # The command need not read all of its input.
        with suppress(OSError), os.fdopen(writer, "wb") as stream:
            stream.write(data)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    with os.fdopen(reader, "rb") as pipe:
        yield pipe
    feeder.join()


@contextmanager
def _standard_stream(name, descriptor, file):
    """The descriptor is replaced too: protobuf's C++ code logs to it, and /dev/stdout names it."""
    mode, errors = ("w" if descriptor else "r"), "backslashreplace" if descriptor == 2 else "strict"
    original = os.dup(descriptor)
    os.dup2(file.fileno(), descriptor)
    try:
        with (
            open(descriptor, mode, encoding="utf-8", errors=errors, closefd=False) as stream,
            patch.object(sys, name, stream),
        ):
            yield
    finally:
        os.dup2(original, descriptor)
        os.close(original)


@contextmanager
def _complaints_on_standard_error():
    """pytest would take away the warnings, log records and stray exceptions that a user sees."""

    def show(message, category, filename, lineno, file=None, line=None):
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno, line))

    with (
        warnings.catch_warnings(),
        patch.object(logging.root, "handlers", []),
        patch.object(sys, "excepthook", sys.excepthook),  # typer puts in its own.
        patch.object(sys, "unraisablehook", sys.__unraisablehook__),
        patch.object(threading, "excepthook", threading.__excepthook__),
    ):
        warnings.resetwarnings()
        for category in _HIDDEN_BY_DEFAULT:
            warnings.simplefilter("ignore", category)
        warnings.showwarning = show
        yield
