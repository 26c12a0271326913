"""The self time of function calls, whose nodes have events too, on any thread or device."""

from tfconfig_msgs.steps._input.nesting import subtract_nested, with_self_time
from tfconfig_msgs.steps._intervals import Coverage, ends_of, in_order, merged
from tfconfig_msgs.steps._model import DURATION, OP, SELF, Track, is_call


def subtract_called_nodes(tracks: list[Track]) -> None:
    """Takes off each call the time of all nodes that run during it: no trace names their caller."""
    executors = [track for track in tracks if track.kind == "executor"]
    ops = {event[OP] for track in executors for event in track.events}
    call_ops = {op for op in ops if is_call(op)}
    if not call_ops:
        return
    events = in_order([track.events for track in executors])
    calls = [event for event in events if event[OP] in call_ops]
    in_calls = Coverage(merged(calls))
    nodes = (event for event in events if event[OP] not in call_ops)
    called = Coverage(merged([node for node in nodes if in_calls.encloses(*ends_of(node))]))
    calls = [
        with_self_time(call, call[DURATION] - called.between(*ends_of(call))) for call in calls
    ]
    subtract_nested(calls)
    self_times = {with_self_time(call, 0): call[SELF] for call in calls}
    for track in executors:
        track.events = [
            with_self_time(event, min(event[SELF], self_times[with_self_time(event, 0)]))
            if event[OP] in call_ops
            else event
            for event in track.events
        ]
