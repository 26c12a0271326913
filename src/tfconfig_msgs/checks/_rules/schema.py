"""Fields and enum values that the release does not have."""

from google.protobuf.message import Message

from tfconfig_msgs._runtime.paths import child, unknown, unknown_fields_in, walk
from tfconfig_msgs._runtime.reflect import enum_name
from tfconfig_msgs.checks._releases import enum_numbers
from tfconfig_msgs.checks._rule import Hits, Subject, rule


@rule(
    "warning",
    when="A field is set that the release named by `tensorflow` does not have.",
    effect="That release ignores it in binary, and refuses it in text.",
    fix="Remove it, or use a release that has it.",
)
def field_not_in_release(s: Subject) -> Hits:
    for path, value_name, reason in s.lacks:
        if value_name is None:
            yield path, f"TensorFlow {s.release} lacks this field, which {reason}"


@rule(
    "warning",
    when="A field holds an enum value that the release named by `tensorflow` does not have.",
    effect="That release gives its number no meaning, and refuses its name in text.",
    fix="Use another value, or a release that has it.",
)
def enum_value_not_in_release(s: Subject) -> Hits:
    for path, value_name, reason in s.lacks:
        if value_name is not None:
            yield path, f"TensorFlow {s.release} lacks {value_name}, which {reason}"


def _messages(s: Subject) -> list[Message]:
    return [s.config, s.run_options]


@rule(
    "warning",
    when="The bytes hold a field that the schema does not have.",
    effect="TensorFlow ignores it, unless it is newer.",
    fix="Check that the bytes are of this type.",
)
def unknown_field(s: Subject) -> Hits:
    for message in _messages(s):
        known_to_release = {
            unknown(path, number)
            for path, inner in walk(message)
            for number in s.release.dropped_later(inner.DESCRIPTOR)
        }
        for path in unknown_fields_in(message):
            if path not in known_to_release:
                yield path, f"{message.DESCRIPTOR.name} has no such field"


@rule(
    "warning",
    when="An enum field holds a number that has no name.",
    effect="TensorFlow accepts it, with no defined meaning.",
    fix="Use one of the enum's names.",
)
def unknown_enum_number(s: Subject) -> Hits:
    for path, message in (found for root in _messages(s) for found in walk(root)):
        for field, value in message.ListFields():
            if enum := field.enum_type:
                for number in enum_numbers(field, value):
                    if not (enum_name(field, number) or number in s.release.dropped_later(enum)):
                        yield child(path, field.name), f"{enum.name} has no value {number}"
