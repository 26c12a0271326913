"""What several test modules need."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.command import as_typed as as_typed
from support.command import in_new_process as in_new_process
from support.command import in_shell as in_shell
from support.command import on_terminal as on_terminal
from support.command import tfmsgs as tfmsgs

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests/data"
PINNED_TENSORFLOW = re.findall(r'version = "(.*)"', (ROOT / "protos/wheels.toml").read_text())[0]
IS_WINDOWS = sys.platform == "win32"


def not_on_windows(lack):
    """Skips a test whose subject Windows lacks."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {lack}")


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


# Text that would break out of a string, a comment, a template, markup, a formula or a terminal.
HOSTILE = "a\"'\n*/ $x^{$ [red] \x1b[31m \x9b \\u000a ??/ coding: utf-7 `é"
