import shutil
import subprocess
import sys

import pytest

from support import ROOT, python


class Checkout:
    """A copy of the project whose schema a test may change."""

    def __init__(self, root):
        self.root = root
        for folder in "scripts", "src", "protos", "docs":
            shutil.copytree(
                ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__")
            )

    def use_schema(self, files):
        """Replaces every .proto file."""
        for path in (self.root / "protos").rglob("*.proto"):
            path.unlink()
        for name, text in files.items():
            path = self.root / "protos" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def gen(self, *flags):
        command = [sys.executable, self.root / "scripts/gen.py", *flags]
        return subprocess.run(command, capture_output=True, text=True)

    def python(self, source):
        return python(source, cwd=self.root / "src")

    def package_files(self):
        return {
            path: path.read_bytes()
            for path in (self.root / "src").rglob("*.py*")
            if path.suffix != ".pyc"
        }


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)
