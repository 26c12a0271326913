"""Runs a task of noxfile.py with nothing installed but Python: `python scripts/dev.py test`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".nox/tools"


def main() -> int:
    programs = TOOLS / ("Scripts" if os.name == "nt" else "bin")
    python = programs / "python"
    if not (TOOLS / "ready").exists():
        venv.create(TOOLS, clear=True, with_pip=True)
        if status := subprocess.call([python, "-m", "pip", "install", "--quiet", "nox", "uv"]):
            return status
        (TOOLS / "ready").touch()
    tasks = ["--sessions", *sys.argv[1:]] if sys.argv[1:] else ["--list"]
    path = os.pathsep.join([str(programs), os.environ.get("PATH", "")])
    return subprocess.call(
        [python, "-m", "nox", *tasks], cwd=ROOT, env={**os.environ, "PATH": path}
    )


if __name__ == "__main__":
    sys.exit(main())
