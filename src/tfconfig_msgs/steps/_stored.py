"""The form in which a step is pickled: plain data, with a version and named fields.

The fields are listed here, so that the model can change. To store more, raise `_VERSION`, and add a
migration. Version 1, of release 0.2.0, has no number. Version 2 lacks the timing's `pipeline`.
"""

import re
from itertools import chain
from typing import Any

from tfconfig_msgs.steps._model import Clock, RawEvent, StepModel, Timing, Track, capture_id

State = dict[str, Any]
_VERSION = 3
# Times are in nanoseconds.
_PLAIN_FIELDS = (
    "name",
    "origin",
    "span",
    "warnings",
    "allocations",
    "in_use",
    "host",
    "input_wait",
    "waited_for",
    "levels",
)
_TRACK_LISTS = "tracks", "outside", "context", "annotations"
_TIMING_FIELDS = "parts", "gap", "run", "traits", "compiled", "host_work", "pipeline"
_EVENT_FIELDS = "start", "duration", "self", "node", "op", "inputs", "thread", "detail"


def stored(step: StepModel) -> State:
    clock = step.clock and {"capture": step.clock.capture, "offset": step.clock.offset}
    return {
        "version": _VERSION,
        "event_fields": _EVENT_FIELDS,
        "clock": clock,
        "timing": step.timing and {name: getattr(step.timing, name) for name in _TIMING_FIELDS},
        **{name: getattr(step, name) for name in _PLAIN_FIELDS},
        **{name: list(map(_stored_track, getattr(step, name))) for name in _TRACK_LISTS},
    }


def restored(state: State) -> StepModel:
    if "version" not in state:
        state = _from_version_1(state)
    if state["version"] > _VERSION:
        raise ValueError("a later tfconfig_msgs stored this step; upgrade to open it")
    fields = {name: state[name] for name in _PLAIN_FIELDS}
    fields |= {name: [Track(**track) for track in state[name]] for name in _TRACK_LISTS}
    fields["timing"] = state["timing"] and Timing(**state["timing"])
    return StepModel(clock=state["clock"] and Clock(**state["clock"]), **fields)


def _stored_track(track: Track) -> State:
    # A profile's steps share one list, which is then stored once.
    details = track.details if isinstance(track.details, list) else list(track.details)
    return {"device": track.device, "kind": track.kind, "events": track.events, "details": details}


def _from_version_1(state: State) -> State:
    """Migrates version 1: tracks and clock as tuples, a path for the capture, and no timing."""
    names = "device", "kind", "events", "details"
    tracks = {
        key: [dict(zip(names, track, strict=True)) for track in state.get(key, [])]
        for key in _TRACK_LISTS
    }
    clock = None
    if state["clock"]:
        path, offset = state["clock"]
        clock = {"capture": capture_id(path), "offset": offset}
        for track in chain(*tracks.values()):
            track["events"] = list(map(_with_numbered_launch, track["events"]))
    return {**state, **tracks, "clock": clock, "timing": None, "version": 2}


def _with_numbered_launch(event: RawEvent) -> RawEvent:
    """The event with its launch's number as an int. Version 1 has text, as launch 0 still does."""
    start, duration, self_time, node, op, launch, thread, detail = event
    if re.fullmatch("-?[1-9][0-9]{0,19}", launch):
        return start, duration, self_time, node, op, int(launch), thread, detail
    return event
