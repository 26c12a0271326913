"""TensorFlow Serving's `--platform_config_file`. No wheel has its schema, so none is used."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from google.protobuf import any_pb2, text_encoding
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import Message

from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs._runtime.versions import complete_bytes
from tfconfig_msgs._support.wording import closest, quoted, shortened
from tfconfig_msgs.codec._binary import parse_binary
from tfconfig_msgs.codec._comments import with_comments_of
from tfconfig_msgs.codec._detect import comments_in
from tfconfig_msgs.codec._errors import DecodeError, error_at
from tfconfig_msgs.codec._outline import TextField, outline
from tfconfig_msgs.codec._text import format_text, parse_text

_ADAPTER_TYPE = "tensorflow.serving.SavedModelBundleSourceAdapterConfig"
_ADAPTER = f"[type.googleapis.com/{_ADAPTER_TYPE}]"
_WARM_UP = "enable_model_warmup"
# These settings are on by default in the server's flags, but off in a file.
_ON_BY_DEFAULT = _WARM_UP, "remove_unused_fields_from_bundle_metagraph"
_NEW_FILE = f"""\
# Given this file as --platform_config_file, the server ignores its flags for warm-up,
# batching, tags, threads, memory fraction and mixed precision: set those here.
# --tensorflow_session_config_file takes a plain ConfigProto, and keeps most flags.
platform_configs {{
  key: "tensorflow"
  value {{
    source_adapter_config {{
      {_ADAPTER} {{
        legacy_config {{
          {_ON_BY_DEFAULT[0]}: true
          {_ON_BY_DEFAULT[1]}: true
        }}
      }}
    }}
  }}
}}
"""


def format_serving(config: Message) -> str:
    return ServingFile(_NEW_FILE).with_config(config)


class ServingFile:
    """The text of a file, and where in it the config of the platform `tensorflow` stands."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.other_settings: list[str] = []  # The settings that a new file would not have.
        self.is_warm_up_unset = False
        self._packed: Any = None  # The adapter's config, where the file has it as bytes.
        self._missing: list[str] = []  # The messages from `_place` down to session_config.

        root = outline(text)
        platforms = [f for f in root.named("platform_configs") if self._key(f) == "tensorflow"]
        platform = _only(platforms, 'platform_configs with key "tensorflow"')
        self.other_settings += [
            f"{f.name} {self._key(f)}".strip() for f in root.fields if f is not platform
        ]
        platform.fields = [f for f in platform.fields if f.name != "key"]
        self._place = platform
        self._enter("value")
        self._enter("source_adapter_config")
        if self._place.named("type_url"):
            self._unpack()
            return
        self._enter(_ADAPTER)
        self._enter("legacy_config", required=False)
        self.is_warm_up_unset = not self._place.named(_WARM_UP)
        self._place.fields = [
            setting
            for setting in self._place.fields
            if setting.name not in _ON_BY_DEFAULT or self._source(setting) != "true"
        ]
        self._enter("session_config", required=False)

    def config(self) -> str | bytes:
        """The config as bytes, or as text that is padded to its line and column in the file."""
        if self._packed is not None:
            return b"".join(self._bundle().session_config)
        if self._missing:
            return ""
        start = self._place.start
        line_start = self._text.rfind("\n", 0, start) + 1
        padding = "\n" * self._text.count("\n", 0, line_start) + " " * (start - line_start)
        return padding + self._source(self._place)

    def left_behind(self) -> str:
        return shortened(", ".join(map(quoted, dict.fromkeys(self.other_settings))), 500)

    def lost_with(self, other: "ServingFile") -> str:
        """The first comment or setting that `other` lacks, or nothing."""
        kept = set(other._surroundings())
        return next((quoted(one) for one in self._surroundings() if one not in kept), "")

    def _surroundings(self) -> Iterator[str]:
        text = self.with_config(Empty())
        yield from comments_in(text)
        values = outline(text).fields
        for value in values:
            values += value.fields
            if not value.is_message:
                yield f"{value.name}: {text[value.start : value.end]}"
            elif not value.fields and value.name != "session_config":
                yield f"{value.name} {{}}"

    def with_config(self, config: Message) -> str:
        """The same text, with another config. The old config's comments stay."""
        start, end = self._place.start, self._place.end
        if self._packed is not None:
            bundle = self._bundle()
            bundle.session_config[:] = [complete_bytes(config)]
            adapter = _packed_class()()
            adapter.CopyFrom(self._packed)
            adapter.legacy_config[:] = [bundle.SerializeToString()]
            value = text_encoding.CEscape(adapter.SerializeToString(), as_utf8=False)
            new = f'"{value}"' if not self._missing else f' value: "{value}" '
            return self._text[: end if self._missing else start] + new + self._text[end:]
        line = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        indent = len(line) - len(line.lstrip())
        kept = self._source(self._place).rstrip() if self._missing else ""
        lines = [kept + "\n"]
        for level, name in enumerate(self._missing, 1):
            lines.append(f"{' ' * (indent + 2 * level)}{name} {{\n")
        new = format_text(config, indent + 2 * len(self._missing) + 2)
        lines.append(new if self._missing else with_comments_of(self._source(self._place), new))
        for level in range(len(self._missing), 0, -1):
            lines.append(f"{' ' * (indent + 2 * level)}}}\n")
        return self._text[:start] + "".join(lines) + " " * indent + self._text[end:]

    def _enter(self, name: str, required: bool = True) -> None:
        if self._missing:
            self._missing.append(name)
            return
        others = [f.name for f in self._place.fields if f.name != name]
        self.other_settings += others
        found = self._place.named(name)
        if found or required or any(closest(other, [name]) for other in others):
            self._place = _only(found, name)
        else:
            self._missing.append(name)

    def _unpack(self) -> None:
        """Reads the form `type_url: "..." value: "..."`, as `protoc --decode` prints it."""
        place = self._place
        try:
            holder: Any = parse_text(self._source(place), any_pb2.Any)
        except DecodeError as error:
            raise error_at(self._text, place.start, f"in source_adapter_config, {error}") from None
        if holder.type_url.rpartition("/")[2] != _ADAPTER_TYPE:
            raise DecodeError(f"expected the type {_ADAPTER_TYPE}, not {quoted(holder.type_url)}")
        self._packed = parse_binary(holder.value, _packed_class())
        if unknown_fields(self._packed) or unknown_fields(self._bundle()):
            self.other_settings.append("the rest of value")
        if values := place.named("value"):
            self._place = values[0]
        else:
            self._missing.append("value")

    def _bundle(self) -> Any:
        return parse_binary(b"".join(self._packed.legacy_config), _packed_class())

    def _key(self, entry: TextField) -> str:
        return next((self._source(key).strip("\"'") for key in entry.named("key")), "")

    def _source(self, place: TextField) -> str:
        return self._text[place.start : place.end]


def _only(found: list[TextField], what: str) -> TextField:
    if len(found) != 1 or not found[0].is_message:
        raise DecodeError(f"expected one {what} {{ ... }}, but found {len(found)}")
    return found[0]


@cache
def _packed_class() -> Any:
    """Serving's two outer messages as one. protobuf carries their other fields along."""
    return partial_class(
        SourceAdapterConfig={1000: ("legacy_config", "bytes"), 2: ("session_config", "bytes")}
    )
