"""Ops that run Python or write files. Their time is the host's, and no compute."""

from operator import itemgetter
from typing import TypeVar

from tfconfig_msgs.steps._intervals import Coverage, Timed, ends_of
from tfconfig_msgs.steps._model import OP, is_call

_Op = TypeVar("_Op", bound=Timed)  # Has a start, a duration and an op where events do.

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
    if not on_host:
        return events
    calls = {op for op in set(map(itemgetter(OP), events)) if is_call(op) or op in _XLA_CALLS}
    return [
        event
        for event in events
        if event[OP] not in _HOST_OPS
        and not (event[OP] in calls and on_host.between(*ends_of(event)))
    ]
