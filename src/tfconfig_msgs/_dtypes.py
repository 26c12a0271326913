"""Names of TensorFlow's element types."""

from tfconfig_msgs.pb.types_pb2 import DataType


def dtype_name(number: int) -> str:
    """`DT_FLOAT`, or the number itself for a type that a later TensorFlow has added."""
    value = DataType.DESCRIPTOR.values_by_number.get(number)
    return value.name if value else str(number)
