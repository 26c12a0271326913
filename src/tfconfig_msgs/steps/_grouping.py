"""What a row adds up: an op, a node, a scope, or a Keras layer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import dropwhile
from operator import itemgetter
from typing import Literal, get_args

from tfconfig_msgs.steps._model import NODE, OP, SELF, RawEvent, StepModel

Grouping = Literal["op", "node", "scope", "layer"]
NameOf = Callable[[RawEvent], str]

# What inlining puts before the names of a function's nodes, in TensorFlow and in JAX.
_CALL_WRAPPER = re.compile(r"(?:Stateful)?PartitionedCall(?:_[0-9]+)?|p?jit\(.*\)")
# The nodes that inlining adds, such as `Func/dense/PartitionedCall/input/_3`.
_CALL_PLUMBING = re.compile(r"(?:Func/)+(?P<caller>.*/)(?:in|out)put(?:_control_node)?/_[0-9]+")
# What stands before a model's name: gradients, replicas, and the loop of `steps_per_execution`.
_BEFORE_A_MODEL = re.compile(
    r"gradient_tape|gradients(?:_[0-9]+)?|replica_[0-9]+|_[0-9]+|(?:while|cond)(?:_[0-9]+)?|body|then|else"
)
_JAX_LAYER = re.compile(r"jvp\(([^()]+)\)")
_NO_SCOPE = "(no scope)"


def named(
    steps: Iterable[StepModel], by: Grouping, depth: int
) -> tuple[Iterable[StepModel], NameOf]:
    """The steps, as a list if layers had to scan them, and the function that names event rows."""
    if by not in get_args(Grouping):
        raise ValueError(f"rows are by op, node, scope or layer, not {by!r}")
    if depth < 1:
        raise ValueError(f"a scope's depth is 1 or more, not {depth}")
    if by in ("op", "node"):
        return steps, itemgetter(OP if by == "op" else NODE)
    if by == "scope":
        row_of = cache(lambda node: "/".join(_scopes(node)[:depth]) or _NO_SCOPE)
    else:
        steps = list(steps)
        model = _model(steps)
        row_of = cache(lambda node: _layer(node, model))
    return steps, lambda event: row_of(event[NODE])


def _scopes(node: str) -> list[str]:
    if match := _CALL_PLUMBING.fullmatch(node):
        node = match["caller"]
    return [part for part in node.split("/")[:-1] if not _CALL_WRAPPER.fullmatch(part)]


def _from_the_model_on(node: str) -> list[str]:
    return list(dropwhile(_BEFORE_A_MODEL.fullmatch, _scopes(node)))


def _model(steps: list[StepModel]) -> str | None:
    """The model's scope: the slowest top scope, preferably with gradients, unlike an optimizer."""
    by_node: Counter[str] = Counter()
    for step in steps:
        for track in step.tracks:
            for event in track.events:
                by_node[event[NODE]] += event[SELF]
    times: Counter[str] = Counter()
    trained = set()
    for node, time in by_node.items():
        scopes = _from_the_model_on(node)
        if len(scopes) > 1 and not node.startswith(("jit(", "pjit(")):  # JAX names no model.
            times[scopes[0]] += time
            if "gradient" in node.partition(scopes[0])[0]:
                trained.add(scopes[0])
    return max(times, key=lambda scope: (scope in trained, times[scope]), default=None)


def _layer(node: str, model: str | None) -> str:
    """A node's layer. Nodes outside the model, such as the loss's, keep their first scope."""
    if match := _JAX_LAYER.search(node):
        return match[1]
    first, *rest = _from_the_model_on(node) or [_NO_SCOPE]
    return rest[0] if first == model and rest else first
