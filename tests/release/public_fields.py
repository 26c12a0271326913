"""Every public field of stored objects, as JSON."""

import dataclasses
import gzip
import json

from google.protobuf.message import Message


def public_fields(value):
    """By path. Lenses and updates have no fields, and give nothing."""
    return dict(_leaves("", value))


def write(path, objects):
    text = json.dumps(public_fields(objects), indent=0)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def _leaves(path, value):
    if dataclasses.is_dataclass(value) or (isinstance(value, tuple) and hasattr(value, "_fields")):
        properties = [
            name for name, member in vars(type(value)).items() if type(member) is property
        ]
        for name in [*type(value).__annotations__, *properties]:
            if name[0] != "_":
                yield from _leaves(f"{path}.{name}", getattr(value, name))
        if hasattr(value, "events"):
            yield from _leaves(f"{path}.events()", value.events())
    elif isinstance(value, dict | list | tuple):
        yield f"len({path})", len(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}[{key!r}]", item)
    elif isinstance(value, Message):
        yield path, [value.DESCRIPTOR.full_name, value.SerializeToString(deterministic=True).hex()]
    elif not type(value).__module__.startswith("tfconfig_msgs"):
        yield path, repr(value)
