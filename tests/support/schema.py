"""All message classes, and Hypothesis strategies made from their descriptors."""

import pytest
from google.protobuf.descriptor import FieldDescriptor as F
from hypothesis import strategies as st

from tfconfig_msgs import pb
from tfconfig_msgs._runtime.versions import class_of

UNKNOWN = b"\xf8\xff\x01\x07"  # Field 4095 = 7, which no message has.


def _classes(descriptors):
    for descriptor in descriptors:
        if not descriptor.GetOptions().map_entry:
            yield class_of(descriptor)
            yield from _classes(descriptor.nested_types)


MESSAGE_CLASSES = [
    cls
    for module in pb.__all__
    for cls in _classes(getattr(pb, module).DESCRIPTOR.message_types_by_name.values())
]


def name_of(cls):
    return cls.__qualname__


def is_map(field):
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def has_presence(field):
    try:
        class_of(field.containing_type)().HasField(field.name)
    except ValueError:
        return False
    return True


def is_list(field):
    return isinstance(field.default_value, list) and not is_map(field)


def elements(field, depth=1):
    """One value of the field's type."""
    if field.message_type:
        return messages(class_of(field.message_type), depth - 1)
    if field.enum_type:
        return st.sampled_from([value.number for value in field.enum_type.values])
    return {
        F.CPPTYPE_BOOL: st.booleans(),
        F.CPPTYPE_INT32: st.integers(-(2**31), 2**31 - 1),
        F.CPPTYPE_INT64: st.integers(-(2**63), 2**63 - 1),
        F.CPPTYPE_UINT32: st.integers(0, 2**32 - 1),
        F.CPPTYPE_UINT64: st.integers(0, 2**64 - 1),
        # Adding 0.0 turns -0.0, which the releases treat differently, into 0.0.
        F.CPPTYPE_FLOAT: st.floats(-(2.0**100), 2.0**100, width=32).map(lambda x: x + 0.0),
        F.CPPTYPE_DOUBLE: st.floats(allow_nan=False).map(lambda x: x + 0.0),
        F.CPPTYPE_STRING: st.binary(max_size=4)
        if field.type == F.TYPE_BYTES
        else st.text(max_size=4),
    }[field.cpp_type]


def values(field, depth=1):
    """What the field's plain lens holds."""
    if is_map(field):
        key, value = field.message_type.fields
        return st.dictionaries(elements(key), elements(value, depth), max_size=2)
    return (
        st.lists(elements(field, depth), max_size=2) if is_list(field) else elements(field, depth)
    )


@st.composite
def messages(draw, cls, depth=2):
    """Built through the constructor, so without any lens."""
    if cls.DESCRIPTOR.full_name == "google.protobuf.Any":  # Text and JSON spell out what it holds.
        packed = cls()
        packed.Pack(draw(messages(pb.versions_pb2.VersionDef)))
        return packed
    fields = [f for f in cls.DESCRIPTOR.fields if depth > 0 or not f.message_type]
    chosen = draw(st.lists(st.sampled_from(fields), max_size=4)) if fields else []
    one_per_oneof = {(f.containing_oneof or f).full_name: f for f in chosen}
    return cls(**{f.name: draw(values(f, depth)) for f in one_per_oneof.values()})


def shape_of(field):
    """Fields of one shape are handled by the same code."""
    inner = tuple(part.type for part in field.message_type.fields) if is_map(field) else ()
    return field.type, inner, is_list(field), has_presence(field), bool(field.containing_oneof)


def _with_marks():
    """A field or a message is `slow` unless it is the first to have some shape."""
    seen, classes, fields = set(), [], []
    for cls in MESSAGE_CLASSES:
        known = len(seen)
        for field in cls.DESCRIPTOR.fields:
            marks = [pytest.mark.slow] * (shape_of(field) in seen)
            fields.append(pytest.param(cls, field, id=f"{name_of(cls)}.{field.name}", marks=marks))
            seen.add(shape_of(field))
        classes.append(
            pytest.param(cls, id=name_of(cls), marks=[pytest.mark.slow] * (len(seen) == known))
        )
    return classes, fields


EACH_CLASS, EACH_FIELD = _with_marks()
