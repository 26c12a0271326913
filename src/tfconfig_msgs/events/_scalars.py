"""Every scalar of a log folder, and which of them TensorBoard hides."""

import math
import struct
from collections.abc import Callable, Iterable
from typing import Any, TypedDict

from tfconfig_msgs import tensors
from tfconfig_msgs._io import label, naming
from tfconfig_msgs._runtime.public import public
from tfconfig_msgs._support.progress import Advance
from tfconfig_msgs.events._runs import Runs, events_of
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.pb.types_pb2 import DT_COMPLEX64, DT_COMPLEX128, DT_DOUBLE, DT_FLOAT, DT_STRING

_FLOATS = {
    DT_FLOAT: (struct.Struct("<f"), "float_val"),
    DT_DOUBLE: (struct.Struct("<d"), "double_val"),
}


@public("tfconfig_msgs.events")
class Scalars(TypedDict):
    """Columns of one length, which pandas, Polars and Arrow take as they are.

    A value is `superseded` if a later one of its run and tag has the same or a lower step.
    """

    run: list[str]
    tag: list[str]
    step: list[int]
    wall_time: list[float]
    value: list[float]
    superseded: list[bool]


def scalars_of(
    runs: Runs, is_wanted: Callable[[str], bool], notes: list[str], advance: Advance
) -> Scalars:
    table = Scalars(run=[], tag=[], step=[], wall_time=[], value=[], superseded=[])
    for run, files in runs.items():
        first = len(table["run"])
        of_the_plugin: set[str] = set()  # Only a tag's first value need name its plugin.
        for file in files:
            with naming(label(file)):
                _add_values(table, events_of(file, notes, advance), is_wanted, of_the_plugin)
        table["run"] += [run] * (len(table["tag"]) - first)
        table["superseded"] += _superseded(table["tag"][first:], table["step"][first:])
    return table


def _add_values(
    table: Scalars,
    batches: Iterable[list[Event]],
    is_wanted: Callable[[str], bool],
    of_the_plugin: set[str],
) -> None:
    tags, steps, times, values = table["tag"], table["step"], table["wall_time"], table["value"]
    # Each tag as one shared string, or None if it is not wanted.
    names: dict[str, str | None] = {}
    for events in batches:
        for event in events:
            for value in event.summary.value[:]:  # A slice is faster to iterate.
                tag = value.tag
                if tag not in names:
                    names[tag] = tag if is_wanted(tag) else None
                if (name := names[tag]) is None:
                    continue
                kind = value.WhichOneof("value")
                if kind == "simple_value":
                    number = value.simple_value
                    of_the_plugin.add(tag)
                elif kind != "tensor":
                    continue
                elif tag in of_the_plugin or value.metadata.plugin_data.plugin_name == "scalars":
                    of_the_plugin.add(tag)
                    if (number := _number(value.tensor)) is None:
                        continue
                else:
                    continue
                tags.append(name)
                steps.append(event.step)
                times.append(event.wall_time)
                values.append(number)


def _number(tensor: TensorProto) -> Any:
    """None for a tensor that is not one number, as where a tag is also used for a histogram."""
    if known := _FLOATS.get(tensor.dtype):  # What all writers give needs no NumPy.
        content = tensor.tensor_content
        if len(content) == known[0].size:
            return known[0].unpack(content)[0]
        typed = getattr(tensor, known[1])
        if len(typed) == 1 and not content and _size(tensor) == 1:
            return typed[0]
    if _size(tensor) != 1 or tensor.dtype in (DT_STRING, DT_COMPLEX64, DT_COMPLEX128):
        return None
    return float(tensors.to_numpy(tensor).item())


def _size(tensor: TensorProto) -> int:
    return math.prod(side.size for side in tensor.tensor_shape.dim)


def _superseded(tags: list[str], steps: list[int]) -> list[bool]:
    lowest: dict[str, float] = dict.fromkeys(tags, math.inf)  # Of each tag's later steps.
    found = []
    for tag, step in zip(reversed(tags), reversed(steps), strict=True):
        found.append(lowest[tag] <= step)
        if not found[-1]:
            lowest[tag] = step
    return found[::-1]
