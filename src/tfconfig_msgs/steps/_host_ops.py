"""Ops that run Python or write files. Their time is the host's, and no compute."""

from operator import itemgetter
from typing import Any, TypeVar

from tfconfig_msgs.steps._intervals import Coverage
from tfconfig_msgs.steps._model import DURATION, OP, START, is_call

_Op = TypeVar("_Op", bound=tuple[Any, ...])  # Has a start, a duration and an op where events do.

PYTHON_OPS = frozenset(
    {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
    | {"pure_callback", "io_callback", "debug_callback", "debug_print"}  # JAX's.
)
SAVING_OPS = frozenset({"Save", "SaveV2", "SaveSlices", "MergeV2Checkpoints"})
WRITING_OPS = frozenset(
    {f"Write{kind}Summary" for kind in ("", "Scalar", "Histogram", "Image", "Audio", "RawProto")}
    | {"WriteFile", "FlushSummaryWriter"}
)
_HOST_OPS = PYTHON_OPS | SAVING_OPS | WRITING_OPS
_XLA_CALLS = "while", "conditional", "cond", "call"


def host_ops(events: list[_Op]) -> list[_Op]:
    if _HOST_OPS.isdisjoint(map(itemgetter(OP), events)):
        return []
    return [event for event in events if event[OP] in _HOST_OPS]


def computing(events: list[_Op], on_host: Coverage) -> list[_Op]:
    """The events, less host ops and the calls around those. A call's other ops have own events."""
    return [event for event in events if not _waits(event, on_host)] if on_host else events


def _waits(event: tuple[Any, ...], on_host: Coverage) -> bool:
    if is_call(event[OP]) or event[OP] in _XLA_CALLS:
        return on_host.between(event[START], event[START] + event[DURATION]) > 0
    return event[OP] in _HOST_OPS
