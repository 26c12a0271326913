"""What several test modules need."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
PINNED_TENSORFLOW = re.findall(r'version = "(.*)"', (ROOT / "protos/wheels.toml").read_text())[0]


def run(*command, **options):
    """The standard output of a command that must succeed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(source, *arguments, **options):
    """Runs source in a fresh interpreter."""
    return run(sys.executable, "-c", source, *arguments, **options)


def program(name):
    """The path of a program. Without it the test is skipped, except in CI."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def tfmsgs(*arguments, input=None, **options):
    """Runs the real command. Whatever happens, it must not show a traceback."""
    command = [sys.executable, "-m", "tfconfig_msgs", *map(str, arguments)]
    data = input.encode() if isinstance(input, str) else input or b""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    done = subprocess.run(command, input=data, timeout=120, **options)
    done.out, done.err = (
        (text or b"").decode(errors="replace") for text in (done.stdout, done.stderr)
    )
    assert "Traceback" not in done.err, done.err
    return done


def in_shell(line):
    """Runs a line in which `tfmsgs` is the real command."""
    function = f'tfmsgs() {{ {shlex.quote(sys.executable)} -m tfconfig_msgs "$@"; }}'
    done = subprocess.run(
        ["sh", "-c", f"{function}; {line}"], input="", capture_output=True, text=True, timeout=120
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def on_terminal(*arguments, columns=100):
    """The exit status of the command, and all that it shows on a terminal."""
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "tfconfig_msgs", *map(str, arguments)]
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": str(columns)}
    process = subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream, contextlib.suppress(OSError):
        while chunk := stream.read(4096):
            shown += chunk
    return process.wait(), shown.decode()


# Text that would break out of a string, a comment, a template, markup, a formula or a terminal.
HOSTILE = "a\"'\n*/ $x^{$ [red] \x1b[31m \x9b \\u000a ??/ coding: utf-7 `é"
