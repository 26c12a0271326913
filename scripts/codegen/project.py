"""Where the schema and the package are, and the settings that both scripts read."""

from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

import tomli

ROOT = Path(__file__).resolve().parents[2]
PROTOS = ROOT / "protos"
TPU_OPS, REMOVED_TPU_OPS = "tpu/ops.pbtxt", "tpu/removed_ops.pbtxt"
WELL_KNOWN_FOLDER = "google/protobuf/"  # Protobuf's own files, such as any.proto.
SERVING_FOLDER = "tensorflow_serving/"


class SchemaError(Exception):
    """The schema cannot be vendored or generated. The text says what to change."""


@dataclass(frozen=True)
class Kept:
    """The contents of protos/kept.toml."""

    removed: list[str] = field(default_factory=list)
    moved: dict[str, list[str]] = field(default_factory=dict)


def read_kept(protos: Path) -> Kept:
    path = protos / "kept.toml"
    try:
        return Kept(**tomli.loads(path.read_text("utf-8-sig")))
    except (tomli.TOMLDecodeError, TypeError) as error:
        raise SchemaError(f"{path.name}: {error}") from None


def read_tpu_functions(protos: Path) -> dict[str, dict[str, str]]:
    """The `op` and the `doc` of each TPU builder, by its name."""
    try:
        return tomli.loads((protos / "tpu/functions.toml").read_text("utf-8-sig"))
    except tomli.TOMLDecodeError as error:
        raise SchemaError(f"functions.toml: {error}") from None


def module_stem(proto_path: str) -> str:
    """`a/b/config.proto` is `config`: the generated packages are flat."""
    # Two of Serving's names are taken, `model` and `status`, so all of them get the prefix.
    prefix = "serving_" if proto_path.startswith(SERVING_FOLDER) else ""
    return prefix + PurePosixPath(proto_path).stem.replace("-", "_").replace(".", "_")
