"""From a path, a pattern or an open file to bytes, and back. Every reader and writer uses this."""

from tfconfig_msgs._io.checksum import (
    masked_crc,
    masked_crc_of_parts,
    masked_crcs,
    starts_as_records,
)
from tfconfig_msgs._io.compression import WINDOW_BITS
from tfconfig_msgs._io.destinations import errors_named, replacing, wants_gzip, writing
from tfconfig_msgs._io.errors import (
    BadCompression,
    DecodeError,
    FormatWarning,
    UnknownContent,
    naming,
    warn_caller,
)
from tfconfig_msgs._io.limits import TOO_LARGE, is_too_large, require_size
from tfconfig_msgs._io.paths import (
    STANDARD,
    File,
    PathLike,
    files_below,
    is_folder,
    is_same_file,
    label,
    local,
    open_descriptor,
    would_replace_contents,
)
from tfconfig_msgs._io.patterns import expanded, is_pattern, natural, one_file
from tfconfig_msgs._io.ranges import Ranges
from tfconfig_msgs._io.reading import CHUNK, Contents, opened, refuse_records, refuse_stand_ins
from tfconfig_msgs._io.shard_sets import shards

__all__ = [
    "CHUNK",
    "STANDARD",
    "TOO_LARGE",
    "WINDOW_BITS",
    "BadCompression",
    "Contents",
    "DecodeError",
    "File",
    "FormatWarning",
    "PathLike",
    "Ranges",
    "UnknownContent",
    "errors_named",
    "expanded",
    "files_below",
    "is_folder",
    "is_pattern",
    "is_same_file",
    "is_too_large",
    "label",
    "local",
    "masked_crc",
    "masked_crc_of_parts",
    "masked_crcs",
    "naming",
    "natural",
    "one_file",
    "open_descriptor",
    "opened",
    "refuse_records",
    "refuse_stand_ins",
    "replacing",
    "require_size",
    "shards",
    "starts_as_records",
    "wants_gzip",
    "warn_caller",
    "would_replace_contents",
    "writing",
]
