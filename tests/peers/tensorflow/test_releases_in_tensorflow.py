"""What `check` says that the installed TensorFlow lacks, against its real descriptors."""

import tensorflow as tf
from google.protobuf import text_format

from support.configs import single_settings
from tfconfig_msgs import ConfigProto, RunOptions, check, dumps
from tfconfig_msgs.pb._releases import SPANS

THEIRS = {ConfigProto: tf.compat.v1.ConfigProto, RunOptions: tf.compat.v1.RunOptions}
LACKING = {"field-not-in-release", "enum-value-not-in-release"}


def rules_for(message):
    messages = [message] if isinstance(message, ConfigProto) else [ConfigProto(), message]
    return {finding.rule for finding in check(*messages, tensorflow=tf.__version__)}


def test_a_setting_is_found_just_when_tensorflow_refuses_its_text():
    def is_refused(message):
        try:
            text_format.Parse(dumps(message, "text"), THEIRS[type(message)]())
        except text_format.ParseError:
            return True
        return False

    messages = [message for cls in THEIRS for message in single_settings(cls)]
    assert len(messages) > 500
    assert [m for m in messages if is_refused(m) != bool(rules_for(m) & LACKING)] == []


def numbers_by_type(classes):
    """The numbers of the fields or values of each message and enum that the classes reach."""
    found, pending = {}, [cls.DESCRIPTOR for cls in classes]
    for owner in pending:
        if owner.full_name not in found:
            fields = list(getattr(owner, "fields", []))
            found[owner.full_name] = {member.number for member in fields or owner.values}
            pending += filter(None, (field.message_type or field.enum_type for field in fields))
    return found


def test_the_table_gives_tensorflows_own_numbers():
    """Those that the schema has dropped too."""
    release = tuple(map(int, tf.__version__.split(".")[:2]))
    expected = {}
    for name, numbers in numbers_by_type(THEIRS).items():
        spans = SPANS.get(name, {})
        had = {n for n, (first, last) in spans.items() if first <= release <= (last or release)}
        if numbers := numbers - set(spans) | had:
            expected[name] = numbers
    assert expected == numbers_by_type(THEIRS.values())
