import subprocess
import sys

import pytest

AS_VERSION = """
import runpy, sys, venv
sys.version_info = (3, int(sys.argv[1]))
venv.create = lambda *_, **__: sys.exit("setting up")
runpy.run_path("scripts/dev.py", run_name="__main__")"""


@pytest.mark.parametrize(
    ("minor", "message"), [(9, "This needs Python 3.10 or later.\n"), (10, "setting up\n")]
)
def test_an_old_python_is_refused_before_anything_is_set_up(checkout, minor, message):
    command = [sys.executable, "-c", AS_VERSION, str(minor)]
    done = subprocess.run(command, cwd=checkout.root, capture_output=True, text=True)
    assert (done.returncode > 0, done.stderr) == (True, message)
    assert not (checkout.root / ".nox").exists()
