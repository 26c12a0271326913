"""`Example`s to and from dicts of lists, and as batches of arrays."""

from tfconfig_msgs.features._dicts import (
    from_example,
    from_sequence_example,
    to_example,
    to_sequence_example,
)

__all__ = ["from_example", "from_sequence_example", "to_example", "to_sequence_example"]
