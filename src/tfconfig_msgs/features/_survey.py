"""Which features some Examples have, and of which kinds and lengths."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tfconfig_msgs._io import DecodeError, natural
from tfconfig_msgs._runtime.foreign import require_type
from tfconfig_msgs._runtime.protocols import AnyExample
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.wording import quoted
from tfconfig_msgs.codec._internal import MALFORMED
from tfconfig_msgs.features._spec import LISTS, Dense, Kind, Ragged
from tfconfig_msgs.pb.example_pb2 import Example

SERIALIZED = bytes, bytearray, memoryview
_KINDS = {name: kind for kind, name in LISTS.items()}


@dataclass
class Seen:
    """One feature with one kind. `first` is the index of the first record that has it."""

    first: int
    shortest: int
    longest: int
    records: int = 0


@dataclass
class Survey:
    """The kind is None for a feature that has none."""

    records: int = 0
    features: dict[tuple[str, Kind | None], Seen] = field(default_factory=dict)

    def add(self, example: Example) -> None:
        for name, feature in example.features.feature.items():
            which = feature.WhichOneof("kind")
            length = len(getattr(feature, which).value) if which else 0
            key = name, _KINDS[which] if which else None
            seen = self.features.get(key)
            if seen is None:
                seen = self.features[key] = Seen(self.records, length, length)
            elif not seen.shortest <= length <= seen.longest:
                seen.shortest, seen.longest = min(seen.shortest, length), max(seen.longest, length)
            seen.records += 1
        self.records += 1

    def rows(self) -> list[dict[str, Any]]:
        rows = [
            {"name": name, "kind": kind and kind.__name__, **vars(seen)}
            for (name, kind), seen in self.features.items()
        ]
        return sorted(rows, key=lambda row: (natural(row["name"]), row["first"]))


@public("tfconfig_msgs.features")
def infer_spec(examples: Iterable[bytes | AnyExample]) -> dict[str, Dense | Ragged]:
    """A spec that reads all of these: `Dense` where each has as many values, and else `Ragged`.

    One value is the shape `()`. A name with two kinds is a `DecodeError`, and one that never has a
    kind is left out.
    """
    survey = Survey()
    for index, example in enumerate(require_examples(examples)):
        survey.add(as_example(example, index))
    spec: dict[str, Dense | Ragged] = {}
    for (name, kind), seen in survey.features.items():
        if kind is None:
            continue
        if name in spec:
            earlier = spec[name].kind
            first = survey.features[name, earlier].first
            raise DecodeError(
                f"the feature {quoted(name)} is of {earlier.__name__} in record {first}, "
                f"but of {kind.__name__} in record {seen.first}"
            )
        if seen.records == survey.records and seen.shortest == seen.longest:
            spec[name] = Dense(kind, () if seen.longest == 1 else (seen.longest,))
        else:
            spec[name] = Ragged(kind)
    return dict(sorted(spec.items()))


def require_examples(examples: Iterable[Any]) -> Iterable[Any]:
    if isinstance(examples, str | bytes) or not isinstance(examples, Iterable):
        found = type(examples).__name__
        raise TypeError(f"expected Examples, as from `records.read(path, bytes)`, got {found}")
    return examples


def as_example(example: object, index: int) -> Example:
    if not isinstance(example, SERIALIZED):
        return require_type(example, Example)
    try:
        return parsed(Example, bytes(example))
    except MALFORMED:
        raise DecodeError(f"record {index} does not parse as an Example") from None
