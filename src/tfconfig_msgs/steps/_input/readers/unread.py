"""Names the files that lie beside traces, and that we do not read, with the way out."""

import re

from google.protobuf.empty_pb2 import Empty

from tfconfig_msgs._profiles import DAMAGED, IN_RIEGELI, RIEGELI, starts_as_space
from tfconfig_msgs._runtime.unknown import unknown_fields
from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.codec._internal import parse_binary
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._output.trace import OUR_TRACE

# A Chrome trace is an object with this key, or the bare list of its events.
JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"\w')
_EVENTS = re.compile(rb'"traceEvents"\s*:')
_BESIDE = "give the .xplane.pb beside it, or the log directory"
_PROFILER_JSON = re.compile(rb'\s*\{\s*"(?:displayTimeUnit|metadata|memoryProfilePerAllocator)"')
# Field 1 is a map from ids to devices, each of which begins with its name.
_LOCAL_TRACE = re.compile(rb"\n.{1,5}?\x08.{1,5}?\x12.{1,5}?\n./(?:host|device):", re.DOTALL)
_TFPROF_FIELDS = {(1, 2), (2, 0), (3, 2), (4, 2)}  # Field numbers, with their wire types.
_KERNEL_REPORT_FIELDS = {(1, 2), (7, 0), (13, 0)}  # A kernel's name, total time and count.


def refuse(source: Source) -> None:
    if problem := _by_its_start(source.data):
        raise DecodeError(problem)


def _by_its_start(data: bytes) -> str | None:
    if data.startswith(OUR_TRACE):
        return (
            "this is a trace that tfmsgs wrote; open it in Perfetto, or give the files that it "
            "was made from"
        )
    if data.startswith(RIEGELI):
        return IN_RIEGELI
    if _PROFILER_JSON.match(data):
        return f"this is the profiler's JSON for its own viewer; {_BESIDE}"
    if JSON_START.match(data) and _EVENTS.search(data):
        return (
            "this is a Chrome trace, but not one with the ops of TensorFlow's Timeline; open it in "
            "Perfetto, or give the RunMetadata or the .xplane.pb that it was made from"
        )
    if _LOCAL_TRACE.match(data):
        return (
            "this is a local.trace, the profiler's former format; capture with "
            "tf.profiler.experimental.start, which writes an .xplane.pb"
        )
    return None


def by_its_fields(data: bytes) -> str | None:
    """Says what kind of file this is, once every reader of traces has failed on it."""
    if starts_as_space(data):
        return DAMAGED
    if b"brain.Event:" in data[:64]:
        return "this event file is damaged at its start; copy it again, in binary mode"
    try:
        fields = unknown_fields(parse_binary(data, Empty))
        first = fields[0].value if fields else b""
        inner = unknown_fields(parse_binary(first, Empty)) if isinstance(first, bytes) else []
    except DecodeError:
        return None
    outer_tags, inner_tags = ({(f.number, f.wire_type) for f in part} for part in (fields, inner))
    if outer_tags <= _TFPROF_FIELDS and inner_tags == {(1, 0), (2, 2)}:
        return (
            "this is a tfprof profile, which has lost the steps' traces; save the RunMetadata "
            "that was given to add_step"
        )
    if (
        inner_tags >= _KERNEL_REPORT_FIELDS
        or b"tensorflow.profiler." in data
        or b"\x04IDLE" in data
    ):
        return f"this is one of the profiler's summaries; {_BESIDE}"
    return None
