"""Tells a RunMetadata from a StepStats: the bytes of one can parse as the other."""

from typing import cast

from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import Decoded, Format, decode
from tfconfig_msgs.pb.config_pb2 import RunMetadata
from tfconfig_msgs.pb.step_stats_pb2 import StepStats
from tfconfig_msgs.steps._events import NO_ENTRIES, entry_count


def decode_stats(
    data: bytes, format: Format | None, by_extension: Format | None
) -> Decoded[StepStats]:
    """Decodes as each type, and takes the result that has entries, preferably without notes."""
    candidates, errors = [], []
    for message_type in RunMetadata, StepStats:
        try:
            decoded = decode(data, message_type, format, by_extension)
        except DecodeError as error:
            errors.append(f"as a {message_type.__name__}, {error}")
            continue
        message = decoded.message
        stats = message.step_stats if isinstance(message, RunMetadata) else cast(StepStats, message)
        candidates.append(Decoded(stats, decoded.notes, decoded.reading, data, decoded.source))
        if entry_count(stats) and not decoded.notes:
            return candidates[-1]
    if with_entries := [one for one in candidates if entry_count(one.message)]:
        return with_entries[0]
    if any(not one.notes for one in candidates):
        raise DecodeError(NO_ENTRIES)
    raise DecodeError("; ".join(["this is no trace", *errors]))
