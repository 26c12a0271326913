"""TensorFlow Serving's `--platform_config_file`. No wheel has its schema, so none is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from google.protobuf.message import Message

from tfconfig_msgs._support.wording import quoted, shortened
from tfconfig_msgs.codec._binary import M
from tfconfig_msgs.codec._errors import DecodeError, error_at
from tfconfig_msgs.codec._text import STRING, format_text, parse_text, require_depth

_ADAPTER = "[type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig]"
_PATH = ["value", "source_adapter_config", _ADAPTER, "legacy_config", "session_config"]
_TOKEN = re.compile(rf"#.*|{STRING}|\[ *[\w.]+/[\w.]+ *\]|[\w.+-]+|\S")
_CLOSERS = {"{": "}", "<": ">"}


@dataclass
class _Field:
    name: str
    start: int  # Of the text between its braces, if it has any.
    end: int = 0
    value: str = ""
    fields: list["_Field"] = field(default_factory=list)


def format_serving(config: Message) -> str:
    names = ["platform_configs", *_PATH]
    opening = [f"{'  ' * depth}{name} {{\n" for depth, name in enumerate(names)]
    opening.insert(1, '  key: "tensorflow"\n')
    closing = [f"{'  ' * depth}}}\n" for depth in reversed(range(len(names)))]
    return "".join([*opening, format_text(config, indent=2 * len(names)), *closing])


def parse_serving(text: str, message_type: type[M], notes: list[str]) -> M:
    require_depth(text)
    everything = _Parser(text).fields(closer="")
    platforms = [f for f in everything if f.name == "platform_configs" and _key(f) == "tensorflow"]
    place = _only(platforms, 'platform_configs with key "tensorflow"')
    left = [f"{f.name} {_key(f)}".strip() for f in everything if f is not place]
    place.fields = [f for f in place.fields if f.name != "key"]
    for name in _PATH:
        left += [f.name for f in place.fields if f.name != name]
        place = _only([f for f in place.fields if f.name == name], name)
    if left:
        names = ", ".join(map(quoted, dict.fromkeys(left)))
        notes.append(f"only session_config was read; left behind: {shortened(names, 500)}")
    # Blanks in place of what comes before keep the line and column of errors.
    line_start = text.rfind("\n", 0, place.start) + 1
    padding = "\n" * text.count("\n", 0, line_start) + " " * (place.start - line_start)
    return parse_text(padding + text[place.start : place.end], message_type)


def _key(entry: _Field) -> str:
    return next((f.value.strip("\"'") for f in entry.fields if f.name == "key"), "")


def _only(found: list[_Field], what: str) -> _Field:
    if len(found) != 1 or not found[0].end:
        raise DecodeError(f"expected one {what} {{ ... }}, but found {len(found)}")
    return found[0]


class _Parser:
    """Text format without a schema."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (t for t in _TOKEN.finditer(text) if t[0][0] != "#")
        self._token, self._offset = "", 0
        self._take()

    def fields(self, closer: str) -> list[_Field]:
        found = []
        while self._token != closer:
            if not re.match(r"\w|\[.", self._token):
                raise self._expected(f"a field or `{closer}`" if closer else "a field")
            name = self._take().replace(" ", "")
            colon = self._skip(":")
            if self._skip("["):
                while not self._skip("]"):
                    found.append(self._value(name, colon))
                    self._skip(",")
            else:
                found.append(self._value(name, colon))
            if self._token in (",", ";"):
                self._take()
        return found

    def _value(self, name: str, after_colon: bool) -> _Field:
        found = _Field(name, self._offset + 1)
        if self._token in _CLOSERS:
            found.fields = self.fields(_CLOSERS[self._take()])
            found.end = self._offset
            self._take()
        elif not after_colon:
            raise self._expected("`:` or `{`")
        elif re.match(r"""[\w.+"'-]""", self._token):
            found.value = self._take()
            while self._token.startswith(("'", '"')):
                self._take()
        else:
            raise self._expected("a value")
        return found

    def _take(self) -> str:
        taken, following = self._token, next(self._tokens, None)
        self._token = following[0] if following else ""
        self._offset = following.start() if following else len(self._text)
        return taken

    def _skip(self, token: str) -> bool:
        if self._token != token:
            return False
        self._take()
        return True

    def _expected(self, what: str) -> DecodeError:
        found = quoted(self._token) if self._token else "the end"
        return error_at(self._text, self._offset, f"expected {what}, but found {found}")
