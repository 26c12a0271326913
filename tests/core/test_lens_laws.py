"""The lens laws, on every field of every message."""

import copy
from importlib import import_module

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.schema import (
    EACH_FIELD,
    UNKNOWN,
    elements,
    has_presence,
    is_list,
    is_map,
    messages,
    values,
)
from tfconfig_msgs._lenses.names import lens_name


def lenses_of(cls, field):
    """(lens, its values, whether writing back what was read changes nothing)."""
    module = import_module(cls.__module__.replace(".pb.", ".fields.").removesuffix("_pb2"))
    name = lens_name(field.name)
    yield getattr(module, name), values(field), not has_presence(field)
    if has_presence(field):
        yield getattr(module, f"maybe_{name}"), st.none() | values(field), True
    if is_list(field):
        yield getattr(module, f"vec_{name}"), values(field).map(tuple), True
    if is_map(field):
        key, value = field.message_type.fields
        yield getattr(module, name).at(key.default_value), st.none() | elements(value), True


def without(message, field):
    rest = copy.deepcopy(message)
    rest.ClearField((field.containing_oneof or field).name)
    return rest


@pytest.mark.parametrize(("cls", "field"), EACH_FIELD)
@settings(max_examples=8)
@given(data=st.data())
def test_laws(cls, field, data):
    message = data.draw(messages(cls, depth=1))
    message.MergeFrom(
        cls(**data.draw(st.fixed_dictionaries({}, optional={field.name: values(field)})))
    )
    message.MergeFromString(UNKNOWN)
    before = message.SerializeToString(deterministic=True)

    for lens, strategy, lawful in lenses_of(cls, field):
        first, second = data.draw(strategy), data.draw(strategy)
        changed = message & lens.set(first)
        assert lens.get(changed) == first
        assert lens.collect(changed) == [first]
        # Clearing one case of a oneof cannot bring back the case that the first write displaced.
        if not (field.containing_oneof and second is None):
            assert changed & lens.set(second) == message & lens.set(second)
        if lawful:
            assert message & lens.set(lens.get(message)) == message
        assert message & lens.modify(lambda same: same) == message & lens.set(lens.get(message))
        assert without(changed, field) == without(message, field)
        assert changed.SerializeToString().endswith(UNKNOWN)
        assert message.SerializeToString(deterministic=True) == before

    plain, strategy, _ = next(lenses_of(cls, field))
    value = data.draw(strategy)
    assert cls() & plain.set(value) == cls(**{field.name: value})
    assert message & plain.where(lambda _: True).set(value) == message & plain.set(value)
    assert message & plain.where(lambda _: False).set(value) == message
    if is_list(field):
        assert message & plain.append(*value) == message & plain.set(plain.get(message) + value)
