"""What a row adds up: an op, a node, or a scope."""

import re
from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Literal, get_args

from tfconfig_msgs.steps._model import NODE, OP, RawEvent

Grouping = Literal["op", "node", "scope"]
NameOf = Callable[[RawEvent], str]

# What inlining puts before the names of a function's nodes, in TensorFlow and in JAX.
_CALL_WRAPPER = re.compile(r"(?:Stateful)?PartitionedCall(?:_[0-9]+)?|p?jit\(.*\)")
# The nodes that inlining adds, such as `Func/dense/PartitionedCall/input/_3`.
_CALL_PLUMBING = re.compile(r"(?:Func/)+(?P<caller>.*/)(?:in|out)put(?:_control_node)?/_[0-9]+")


def naming(by: Grouping, depth: int) -> NameOf:
    if by not in get_args(Grouping):
        raise ValueError(f"rows are by op, node or scope, not {by!r}")
    if depth < 1:
        raise ValueError(f"a scope's depth is 1 or more, not {depth}")
    if by != "scope":
        return itemgetter(OP if by == "op" else NODE)
    scope_of = cache(lambda node: _scope(node, depth))
    return lambda event: scope_of(event[NODE])


def _scope(node: str, depth: int) -> str:
    if match := _CALL_PLUMBING.fullmatch(node):
        node = match["caller"]
    parts = [part for part in node.split("/")[:-1] if not _CALL_WRAPPER.fullmatch(part)]
    return "/".join(parts[:depth]) or "(no scope)"
