"""A real log folder, and small ones."""

import json
from pathlib import Path

from support import DATA
from tfconfig_msgs import records
from tfconfig_msgs.pb.event_pb2 import Event

LOGS = DATA / "events/logs"


def write_events(path, *values):
    """Each is the fields of a summary's value, and its step."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    records.write(
        path, (Event(wall_time=1, step=step, summary={"value": [one]}) for one, step in values)
    )


def shown(table):
    """The values that are not superseded, in the form of truth.json."""
    found = {}
    for run, tag, step, _, value, is_superseded in zip(*table.values(), strict=True):
        if not is_superseded:
            found.setdefault(run, {}).setdefault(tag, []).append([step, json.dumps(value)])
    return found
