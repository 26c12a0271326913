"""What the device names, node names and labels of a StepStats say."""

import re
from typing import Literal, NamedTuple

Kind = Literal["executor", "kernel", "copy", "host"]

_TRACER_TRACK = re.compile(
    r"stream:(?P<stream>all|[0-9]*)(?P<copies><Memcpy\w*>)?(?:<\w*>)?|memcpy|sync"
)
_COPY = re.compile(r"MEMCPY\w*|Memcpy[HDAP](?:to|2)[HDAP]\w*")
# `node:Op`, and not the `ns::name` of C++.
_NODE_AND_OP = re.compile(r"(?P<node>[^\s:]+):(?P<op>[A-Za-z_]\w*)(?=$|[\s:#])")


class Place(NamedTuple):
    """What a `DeviceStepStats.device` stands for."""

    device: str
    part: str  # Such as `stream:7`; empty for the device itself.
    kind: Kind
    repeats: bool = False  # It holds a second copy of other parts' entries.


def place_of(name: str) -> Place:
    device, _, part = name.rpartition("/")
    if part.startswith("host:"):
        return Place(name, "", "host")
    match = _TRACER_TRACK.fullmatch(part)
    if match is None:
        return Place(name, "", "executor")
    if part == "memcpy" or match["copies"]:
        return Place(device, part, "copy", repeats=part == "memcpy")
    if match["stream"] and "<" not in part:
        return Place(device, part, "kernel", repeats=match["stream"] == "all")
    return Place(name, "", "host")  # Waiting, or other work that is neither kernel nor copy.


def executor_op(node: str, label: str) -> tuple[str, str]:
    """The op, and the text of the inputs, from `[allocator 1MB] node = Op(a, b:1, ^c)`."""
    call = label.partition(f"{node} = ")[2] or label.partition(" = ")[2]
    op, bracket, inputs = call.partition("(")
    if bracket:
        return op, inputs[:-1]
    _, op, _ = tracer_op(node, "")
    return op, ""


def tracer_op(name: str, label: str) -> tuple[str, str, bool]:
    """The node, the op, and whether it is a copy. An entry that names no op is its own op."""
    annotation = label.partition("@@")[2] if "#" in label else ""
    match = _NODE_AND_OP.match(annotation) or _NODE_AND_OP.match(name)
    before, _, last = name.rpartition(":")
    if _COPY.fullmatch(last):
        match = match or _NODE_AND_OP.match(label)
        if match:
            return match["node"], last, True
        return before or name, last, True
    if match is None and (in_label := _NODE_AND_OP.match(label)) and in_label["node"] == name:
        match = in_label
    if match:
        return match["node"], match["op"], False
    if name == "unknown" and label.split():  # The node is unknown, but the kernel has a name.
        return name, label.split()[0], False
    return name, name, False
