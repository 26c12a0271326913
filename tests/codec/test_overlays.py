"""Overlays in every format, against a merge of plain dicts."""

import base64
import copy
import json

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from support.schema import MESSAGE_CLASSES, UNKNOWN, elements, is_list, is_map, name_of
from tfconfig_msgs import (
    ConfigProto,
    FormatWarning,
    RunOptions,
    dumps,
    edit,
    from_dict,
    load,
    loads,
    show,
    to_dict,
)
from tfconfig_msgs.codec._internal import decode, named_defaults
from tfconfig_msgs.pb.node_def_pb2 import NodeDef


def element(field, depth):
    if field.message_type:
        return layers(field.message_type, depth - 1)
    return elements(field) if is_list(field) else st.just(field.default_value) | elements(field)


@st.composite
def layers(draw, owner, depth=2):
    """A dict that names some fields, often with a default value or an empty list."""
    # Only the first few, so that two layers often name the same ones.
    fields = [f for f in owner.fields if depth > 0 or not f.message_type][:7]
    chosen = draw(st.lists(st.sampled_from(fields), max_size=5)) if fields else []
    layer = {}
    for field in {(f.containing_oneof or f).full_name: f for f in chosen}.values():
        if is_map(field):
            key, value = field.message_type.fields
            keys = st.sampled_from(["a", "b"] if key.type == key.TYPE_STRING else [0, 1])
            layer[field.name] = draw(st.dictionaries(keys, element(value, depth)))
        elif is_list(field):
            layer[field.name] = draw(st.lists(element(field, depth), max_size=2))
        else:
            layer[field.name] = draw(element(field, depth))
    return layer


def merged(owner, base, layer):
    result = dict(base)
    for name, value in layer.items():
        field = owner.fields_by_name[name]
        for other in field.containing_oneof.fields if field.containing_oneof else []:
            if other.name != name:
                result.pop(other.name, None)
        old = result.get(name, {})
        if is_map(field):
            inner = field.message_type.fields_by_name["value"].message_type
            result[name] = old | {
                k: merged(inner, old.get(k, {}), v) if inner else v for k, v in value.items()
            }
        elif field.message_type and not is_list(field):
            result[name] = merged(field.message_type, old, value)
        else:
            result[name] = value
    return result


def as_text(owner, layer):
    def spelt(field, value):
        if field.message_type:
            return f"{{ {as_text(field.message_type, value)} }}"
        if isinstance(value, str | bytes):
            data = value.encode() if isinstance(value, str) else value
            return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'
        return str(value).lower()

    parts = []
    for name, value in layer.items():
        field = owner.fields_by_name[name]
        if is_map(field):
            parts += [f"{name} {spelt(field, {'value': v, 'key': k})}" for k, v in value.items()]
        elif is_list(field):
            parts.append(f"{name}: [{', '.join(spelt(field, item) for item in value)}]")
        else:
            parts.append(f"{name}: {spelt(field, value)}")
    return " ".join(parts)


def as_json(layer):
    text = json.dumps(layer, default=lambda data: base64.b64encode(data).decode())
    return (
        text.replace("-Infinity", '"-I"')
        .replace("Infinity", '"Infinity"')
        .replace('"-I"', '"-Infinity"')
    )


def built(cls, data):
    """By protobuf's own text parser."""
    return text_format.Parse(as_text(cls.DESCRIPTOR, data), cls())


def check_overlays(cls, data):
    owner = cls.DESCRIPTOR
    first, layer = data.draw(layers(owner)), data.draw(layers(owner))
    base, expected = built(cls, first), built(cls, merged(owner, first, layer))
    assert from_dict(layer, cls, onto=base) == expected
    assert loads(as_json(layer), cls, "json", onto=base) == expected
    assert loads(as_text(owner, layer), cls, "text", onto=base) == expected
    assert base == built(cls, first)
    # Ordinary binary says what its message's own dict says.
    alone = built(cls, layer)
    assert loads(dumps(alone, "binary"), cls, "binary", onto=base) == from_dict(
        to_dict(alone), cls, onto=base
    )
    assert from_dict(to_dict(base), cls) == base


@pytest.mark.parametrize("cls", [ConfigProto, NodeDef], ids=name_of)
@settings(max_examples=150)
@given(data=st.data())
def test_text_json_and_dicts_agree(cls, data):
    check_overlays(cls, data)


def is_plain(file):
    """JSON has spellings of its own for protobuf's types, such as Any, which a dict does not."""
    return file.package != "google.protobuf" and all(map(is_plain, file.dependencies))


@settings(max_examples=300)
@given(
    cls=st.sampled_from([cls for cls in MESSAGE_CLASSES if is_plain(cls.DESCRIPTOR.file)]),
    data=st.data(),
)
def test_they_agree_on_any_type(cls, data):
    check_overlays(cls, data)


BASE = ConfigProto(
    device_count={"CPU": 2, "GPU": 1},
    device_filters=["a"],
    allow_soft_placement=True,
    gpu_options={"allow_growth": True, "visible_device_list": "0"},
)


def test_none_clears_a_field_or_a_key():
    layer = {
        "device_count": {"GPU": None, "TPU": None},
        "device_filters": None,
        "gpu_options": None,
    }
    expected = ConfigProto(device_count={"CPU": 2}, allow_soft_placement=True)
    assert from_dict(layer, ConfigProto, onto=BASE) == expected
    assert loads(json.dumps(layer), ConfigProto, onto=BASE) == expected


def test_bytes_that_do_say_false_are_obeyed():
    # allow_soft_placement: false gpu_options { allow_growth: false }
    result = loads("{0x38, 0, 0x32, 2, 0x20, 0}", ConfigProto, onto=BASE)
    assert (result.allow_soft_placement, show(result.gpu_options)) == (
        False,
        '{visible_device_list: "0"}',
    )
    assert (
        loads(dumps(ConfigProto(allow_soft_placement=False), "binary"), ConfigProto, onto=BASE)
        == BASE
    )


def test_unknown_fields_of_both_are_kept():
    base = copy.deepcopy(BASE)
    base.MergeFromString(UNKNOWN)
    with pytest.warns(FormatWarning, match="unknown field 7"):
        # Field 7 is allow_soft_placement, but not with this wire type.
        result = loads(b"\x3a\x00", ConfigProto, "binary", onto=base)
    assert result.SerializeToString().endswith(UNKNOWN + b"\x3a\x00")
    assert result.allow_soft_placement


def test_a_serving_file_is_a_layer_too(tmp_path):
    text = dumps(ConfigProto(placement_period=7), "serving")
    (tmp_path / "s.cfg").write_text(
        text.replace("placement_period: 7", "allow_soft_placement: false")
    )
    assert load(tmp_path / "s.cfg", ConfigProto, onto=BASE) == edit(
        BASE, unset="allow_soft_placement"
    )


def test_the_result_is_always_new():
    for result in (
        edit(BASE),
        from_dict({}, ConfigProto, onto=BASE),
        loads("", ConfigProto, onto=BASE),
    ):
        assert result == BASE and result is not BASE
    with pytest.raises(TypeError, match="expected RunOptions, got ConfigProto"):
        loads("", RunOptions, onto=BASE)


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ('{"attr": {"a": {"list": {"i": []}}, "b": null, "c": {"i": 0}}}', ['attr["a"].list.i', 'attr["b"]']),
        ("{'attr': {'a': {'tensor': None}}, 'input': []}", ["input", 'attr["a"].tensor']),
        ('attr { key: "a" value { tensor { version_number: 0 } } }', ['attr["a"].tensor.version_number']),
        ('name: "n" attr { key: "a" value { b: false } }', []),
    ],
)  # fmt: skip
def test_defaults_are_found_inside_maps_and_oneofs(text, paths):
    assert named_defaults(decode(text, NodeDef, None)) == paths
