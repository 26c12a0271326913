"""The names of the formats, and the file extensions that stand for them."""

from pathlib import PurePath
from typing import Literal, get_args

from tfconfig_msgs._io import PathLike

Language = Literal["c", "csharp", "go", "java", "js", "python", "rust"]
TextFormat = Literal["text", "json", "hex", "base64", "serving", Language]
Format = Literal["binary", TextFormat]

FORMATS: tuple[Format, ...] = get_args(Format)
EXTENSIONS: dict[Format, list[str]] = {
    "binary": [".pb", ".binpb", ".bin"],
    "text": [".pbtxt", ".txtpb", ".textproto", ".prototxt"],
    "json": [".json"],
    "hex": [".hex"],
    "base64": [".b64", ".base64"],
    "c": [".c", ".h", ".cc", ".cpp", ".hpp"],
    "csharp": [".cs"],
    "go": [".go"],
    "java": [".java"],
    "js": [".js", ".mjs", ".ts"],
    "python": [".py"],
    "rust": [".rs"],
}


def format_of(path: PathLike) -> Format | None:
    suffix = PurePath(PurePath(path).name.lower().removesuffix(".gz")).suffix
    return next((name for name, suffixes in EXTENSIONS.items() if suffix in suffixes), None)


def require_format(name: str, type_name: str) -> None:
    if name not in FORMATS:
        raise ValueError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")
    if name == "serving" and type_name != "ConfigProto":
        raise ValueError(f"the serving format holds a ConfigProto, not a {type_name}")
