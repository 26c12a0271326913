"""Pieces of configs in text format, and a message for each setting."""

from google.protobuf.descriptor import FieldDescriptor as F


def gpu(text):
    return f"gpu_options {{ {text} }}"


def gpux(text):
    return gpu(f"experimental {{ {text} }}")


def virtual(*entries):
    return " ".join(f"virtual_devices {{ {entry} }}" for entry in entries)


def rewrite(text):
    return f"graph_options {{ rewrite_options {{ {text} }} }}"


def count(key, value):
    return f' device_count {{ key: "{key}" value: {value} }}'


def pool(text=""):
    return f" session_inter_op_thread_pool {{ {text} }}"


def optimizer(text):
    return f"graph_options {{ optimizer_options {{ {text} }} }}"


def watch(text):
    return f'debug_options {{ debug_tensor_watch_opts {{ node_name: "watched" {text} }} }}'


def single_settings(cls):
    """For each path under the class, and each value of an enum, a message that sets only that."""
    for values in _settings(cls.DESCRIPTOR, ()):
        message = cls()
        _fill(message, values)
        yield message


def _settings(descriptor, outer):
    for field in descriptor.fields:
        is_map = field.message_type and field.message_type.GetOptions().map_entry
        element = field.message_type.fields_by_name["value"] if is_map else field
        if element.message_type:
            yield [(field, None)]
            if element.message_type not in outer:
                inner = _settings(element.message_type, (*outer, descriptor))
                yield from ([(field, None), *rest] for rest in inner)
        elif element.enum_type:
            yield from ([(field, value.number)] for value in element.enum_type.values)
        else:
            yield [(field, _example(element))]


def _example(field):
    return {F.TYPE_STRING: "a", F.TYPE_BYTES: b"a", F.TYPE_BOOL: True}.get(field.type, 1)


def _fill(message, values):
    for field, value in values:
        current = getattr(message, field.name)
        is_map = field.message_type and field.message_type.GetOptions().map_entry
        key = is_map and _example(field.message_type.fields_by_name["key"])
        if is_map and value is None:
            message = current[key]
        elif is_map:
            current[key] = value
        elif value is None:
            message = current.add() if hasattr(current, "add") else current
            message.SetInParent()
        elif hasattr(current, "append"):
            current.append(value)
        else:
            setattr(message, field.name, value)
