"""Writes a message's bytes as a declaration in source code."""

import base64
import textwrap
from collections.abc import Sequence
from pathlib import PurePath

from google.protobuf.message import Message

from tfconfig_msgs._io import PathLike
from tfconfig_msgs._runtime.foreign import type_name
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._formats import Language, format_of
from tfconfig_msgs.codec._text import format_text

_ARRAYS = {
    "c": (
        "static const unsigned char {name}[] = {{{items}}};\nenum {{ {name}_len = sizeof {name} }};"
    ),
    "csharp": "byte[] {name} = {{{items}}};",
    "go": "var {name} = []byte{{{items}}}",
    "java": "byte[] {name} = {{{items}}};",
    "js": "const {name} = new Uint8Array([{items}]);",
    "python": "{name} = bytes([{items}])",
    "rust": "const {name}: &[u8] = &[{items}];",
}
# C has no empty array.
_EMPTY_C = 'static const unsigned char {name}[] = "";\nenum {{ {name}_len = sizeof {name} - 1 }};'
# Java fills an array by code, of which a method may have 64 KiB: seven bytes for each element.
_LARGEST_JAVA_ARRAY = 8000
_LARGE_JAVA = 'byte[] {name} = java.util.Base64.getDecoder().decode(String.join("",\n    {items}));'
_LARGEST_DESCRIBED = 1000
_BYTES_A_ROW = 12


def format_literal(
    message: Message,
    data: bytes,
    language: Language,
    name: str | None,
    package: str | None,
    path: PathLike | None,
) -> str:
    """A declaration with a comment. With `package`, a whole Go or Java file."""
    if name is None:
        name = "config" if message.DESCRIPTOR.name == "ConfigProto" else "message"
        name = name.upper() if language == "rust" else name
    _require_identifier("the name", name)
    comment = _comment(message, len(data), language)
    declaration = _declaration(data, language, name)
    if language == "rust" and name != name.upper():
        declaration = f"#[allow(non_upper_case_globals)]\n{declaration}"
    if package is None:
        return "\n".join([*comment, declaration, ""])
    for part in package.split(".") if language == "java" else [package]:
        _require_identifier("the package", part)
    if language == "go":
        return "\n".join([f"package {package}", "", *comment, declaration, ""])
    if path is not None and format_of(path) == "java":
        class_name = PurePath(path).name.partition(".")[0]
        _require_identifier("the file's name, which is that of the class,", class_name)
    else:
        class_name = name[0].upper() + name[1:]
    body = textwrap.indent("\n".join([*comment, f"public static final {declaration}"]), "    ")
    return f"package {package};\n\npublic final class {class_name} {{\n{body}\n}}\n"


def _require_identifier(what: str, text: str) -> None:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError(f"{what} is made of letters, digits and _, which {quoted(text)} is not")


def _declaration(data: bytes, language: Language, name: str) -> str:
    template = _EMPTY_C if language == "c" and not data else _ARRAYS[language]
    if language == "java" and len(data) > _LARGEST_JAVA_ARRAY:
        template = _LARGE_JAVA
        chunks = _chunks(base64.b64encode(data).decode(), 60_000)  # A constant's limit is 65,535.
        items = ",\n    ".join(f'"{"".join(chunk)}"' for chunk in chunks)
    else:
        items = _elements(data, language)
    return template.format(name=name, items=items)


def _elements(data: bytes, language: Language) -> str:
    elements = []
    for byte in data:
        needs_cast = language == "java" and byte > 127  # Java's bytes are signed.
        elements.append(f"(byte) 0x{byte:02x}" if needs_cast else f"0x{byte:02x}")
    if len(elements) <= _BYTES_A_ROW:
        return ", ".join(elements)
    indent = "\t" if language == "go" else "    "
    return "\n" + "".join(f"{indent}{', '.join(row)},\n" for row in _chunks(elements, _BYTES_A_ROW))


def _comment(message: Message, size: int, language: Language) -> list[str]:
    lines = [f"A serialized {type_name(message)}."]
    if 0 < size <= _LARGEST_DESCRIBED:
        # Text format is ASCII with every line break and backslash escaped, so it stays a comment.
        # The text starts on the third line, as Python would obey a `coding:` on the first two.
        lines += ["", *format_text(message).splitlines()]
    marker = "#" if language == "python" else "//"
    return [f"{marker} {line}".rstrip() for line in lines]


def _chunks(items: Sequence[str], size: int) -> list[Sequence[str]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
