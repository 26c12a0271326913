"""Runs a task of noxfile.py with nothing installed but Python: `python scripts/dev.py test`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OLDEST_PYTHON = (3, 10)
TOOLS = ROOT / ".nox/tools"
NOX = "nox>=2026.12.24"  # .ci/run needs its --parallel.


def main() -> int:
    # Before anything is set up: the tools' environment would keep this Python for later runs.
    if sys.version_info < OLDEST_PYTHON:
        print("This needs Python {}.{} or later.".format(*OLDEST_PYTHON), file=sys.stderr)
        return 2
    programs = TOOLS / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    if not (TOOLS / "ready").exists():
        venv.create(TOOLS, clear=True, with_pip=True)
        status = subprocess.call([python, "-m", "pip", "install", "--quiet", NOX, "uv"])
        if status:
            return status
        (TOOLS / "ready").touch()
    tasks = ["--sessions", *sys.argv[1:]] if sys.argv[1:] else ["--list"]
    environment = dict(os.environ)
    environment["PATH"] = os.pathsep.join([str(programs), os.environ.get("PATH", "")])
    # The tests start hundreds of interpreters, each of which would compile all that it imports.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return subprocess.call([python, "-m", "nox", *tasks], cwd=ROOT, env=environment)


if __name__ == "__main__":
    sys.exit(main())
