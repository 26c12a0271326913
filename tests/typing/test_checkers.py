"""mypy and pyright, strict, on an environment that holds only the built wheel."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, run

CASES = Path(__file__).parent / "cases"


@pytest.fixture(scope="module", params=["base", "extras"])
def project(request, tmp_path_factory):
    """A user's folder, outside the checkout, and its interpreter."""
    folder = tmp_path_factory.mktemp("user")
    uv = [sys.executable, "-m", "uv"]
    run(*uv, "build", "--wheel", "--out-dir", folder / "dist", ROOT)
    run(*uv, "venv", "--python", sys.executable, folder / "venv")
    interpreter = shutil.which("python", path=folder / "venv" / Path(sys.executable).parent.name)
    (wheel,), extra = (folder / "dist").glob("*.whl"), "[serving,xla]" * (request.param == "extras")
    run(*uv, "pip", "install", "--python", interpreter, f"{wheel}{extra}")
    shutil.copytree(CASES / request.param, folder / "cases")
    return folder / "cases", interpreter


def output(folder, *arguments):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def mypy(folder, interpreter):
    report = output(folder, "mypy", "--strict", "--python-executable", interpreter, ".")
    return {(name, int(line)) for name, line in re.findall(r"^(.+):(\d+): error", report, re.M)}


def pyright(folder, interpreter):
    # The cases do not use all that they define; everything about types stays on.
    settings = {"typeCheckingMode": "strict", "reportUnusedImport": False}
    (folder / "pyrightconfig.json").write_text(json.dumps(settings))
    report = json.loads(output(folder, "pyright", "--outputjson", "--pythonpath", interpreter))
    return {
        (Path(found["file"]).name, found["range"]["start"]["line"] + 1)
        for found in report["generalDiagnostics"]
        if found["severity"] == "error"
    }


@pytest.mark.parametrize("checker", [mypy, pyright])
def test_exactly_the_marked_lines_are_rejected(checker, project):
    marked = {
        (path.name, number)
        for path in project[0].glob("*.py")
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if line.endswith("# rejected")
    }
    assert len(marked) >= 3
    assert checker(*project) == marked
