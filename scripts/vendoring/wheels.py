"""Fetches the pinned wheels and holds them to their hashes."""

import hashlib
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import tomli

from codegen.project import SchemaError

# pip takes only the tags that it is given, so every glibc that a wheel may ask for is listed.
_PLATFORMS = ["manylinux2010_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 43))]
_SECTIONS = ("core", "serving", "xla", "removed_ops")
CPU_PROJECT = "tensorflow-cpu"


@dataclass(frozen=True)
class Pin:
    """One entry of protos/wheels.toml, or the wheel of one in protos/releases.toml."""

    version: str
    python: str
    sha256: str
    roots: list[str] = field(default_factory=list)
    project: str = CPU_PROJECT  # 2.0 came only as `tensorflow`.

    @property
    def origin(self) -> str:
        """How the heading of a vendored file names the wheel."""
        return f"{self.project} {self.version}"


def read_pins(protos: Path) -> dict[str, Pin]:
    try:
        entries = tomli.loads((protos / "wheels.toml").read_text("utf-8-sig"))
        pins = {name: Pin(**entry) for name, entry in entries.items()}
    except (tomli.TOMLDecodeError, TypeError) as error:
        raise SchemaError(f"wheels.toml: {error}") from None
    if set(pins) != set(_SECTIONS):
        raise SchemaError(f"wheels.toml: the sections must be {', '.join(_SECTIONS)}")
    for name, pin in pins.items():
        if not isinstance(pin.roots, list) or not all(map(_is_proto_name, pin.roots)):
            raise SchemaError(f"wheels.toml: `roots` of [{name}] must be a list of .proto files")
    if pins["removed_ops"].roots:
        raise SchemaError("wheels.toml: [removed_ops] gives only ops, and takes no `roots`")
    return pins


def _is_proto_name(root: object) -> bool:
    return isinstance(root, str) and root.endswith(".proto")


def fetch(pin: Pin, cache: Path) -> Path:
    """The pinned wheel in `cache`, downloaded if it is not there yet."""
    project, python = pin.project.replace("-", "_"), pin.python.replace(".", "")

    def cached() -> list[Path]:
        tags = f"cp{python}-*", "*py3-none-any"
        return [path for tag in tags for path in cache.glob(f"{project}-{pin.version}-{tag}.whl")]

    if not cached():
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command += [f"--platform={platform}" for platform in _PLATFORMS]
        command += [f"--python-version={pin.python}", f"--dest={cache}"]
        if subprocess.run([*command, f"{pin.project}=={pin.version}"]).returncode:
            raise SchemaError(f"could not download {pin.origin}")
    wheel = min(cached())
    found = hashlib.sha256(wheel.read_bytes()).hexdigest()
    if found != pin.sha256.lower():
        raise SchemaError(
            f"{wheel.name} has sha256 {found}, but its pin is {pin.sha256 or 'none'}.\n"
            "If you changed the version, compare this hash with the published one and pin it."
        )
    return wheel
