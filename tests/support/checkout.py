"""A copy of the project, in which the generator can be run."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from zipfile import ZipFile

from support import PINNED_TENSORFLOW, ROOT, python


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

    def add_root(self, name):
        """Adds the one line to `roots` of [core]."""
        path = self.root / "protos/wheels.toml"
        path.write_text(path.read_text().replace("roots = [\n", f'roots = [\n    "{name}",\n', 1))

    def use_core_wheel(self, members):
        """Pins a wheel with these contents, by path. No other wheel is to be had."""
        wheel = self.root / f"wheels/tensorflow_cpu-{PINNED_TENSORFLOW}-cp311-cp311-any.whl"
        wheel.parent.mkdir()
        with ZipFile(wheel, "w") as archive:
            for name, contents in members.items():
                archive.writestr(name, contents)
        pin = f'sha256 = "{hashlib.sha256(wheel.read_bytes()).hexdigest()}"'
        path = self.root / "protos/wheels.toml"
        path.write_text(re.sub('sha256 = ".*"', pin, path.read_text(), count=1))

    def vendor(self, *flags):
        return self._script("vendor.py", "--wheels", self.root / "wheels", *flags)

    def gen(self, *flags):
        return self._script("gen.py", *flags)

    def _script(self, name, *flags):
        command = [sys.executable, self.root / "scripts" / name, *flags]
        offline = {**os.environ, "PIP_NO_INDEX": "1"}
        return subprocess.run(command, capture_output=True, text=True, env=offline)

    def python(self, source):
        return python(source, cwd=self.root / "src")

    def package_files(self):
        return {
            path: path.read_bytes()
            for path in (self.root / "src").rglob("*.py*")
            if path.suffix != ".pyc"
        }
