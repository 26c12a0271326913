"""Compares rendered files with those on disk, and replaces them."""

from pathlib import Path

from codegen.source import Files

# Everything in these folders is generated, so whatever else turns up there is stale.
GENERATED_FOLDERS = ["src/tfconfig_msgs/pb", "src/tfconfig_msgs/fields", "src/tfconfig_msgs/xla/pb"]


def differences(root: Path, files: Files) -> dict[str, str]:
    """For each path that is not as rendered: `changed`, `missing` or `extra`."""
    found = {}
    for name, text in files.items():
        if not (root / name).is_file():
            found[name] = "missing"
        elif (root / name).read_bytes() != text.encode():
            found[name] = "changed"
    for folder in GENERATED_FOLDERS:
        for path in (root / folder).rglob("*"):
            name = path.relative_to(root).as_posix()
            if path.is_file() and name not in files and path.parent.name != "__pycache__":
                found[name] = "extra"
    return dict(sorted(found.items()))


def write(root: Path, files: Files) -> dict[str, str]:
    """Brings the disk in line with `files`, and returns what differed."""
    found = differences(root, files)
    for name, state in found.items():
        path = root / name
        if state == "extra":
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(files[name].encode())
    return found
