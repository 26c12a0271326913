"""Classes for a few fields of messages whose schema we do not ship. The rest stays unknown."""

from typing import Any

from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.descriptor_pool import DescriptorPool

from tfconfig_msgs._runtime.versions import class_of


def partial_class(**messages: dict[int, tuple[str, str]]) -> Any:
    """The class of the first message. Each gives, by number, a field's name and type.

    A type is a scalar's, such as `bytes`, or one of the messages. A field is repeated, but one
    whose name starts with `last_` keeps only its last value, which is the cheapest way to skip it.
    """
    file = FileDescriptorProto(name="partial.proto", syntax="proto3")
    for message_name, fields in messages.items():
        message = file.message_type.add(name=message_name)
        for number, (name, type_name) in fields.items():
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_OPTIONAL if name.startswith("last_") else field.LABEL_REPEATED
            if type_name in messages:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{type_name}"
            else:
                field.type = field.Type.Value(f"TYPE_{type_name.upper()}")
    pool = DescriptorPool()
    pool.AddSerializedFile(file.SerializeToString())
    return class_of(pool.FindMessageTypeByName(next(iter(messages))))
