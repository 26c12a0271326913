"""Reads the JSON that TensorFlow's `Timeline` writes, by making its StepStats again."""

import json
import re
from typing import Any

from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.pb.step_stats_pb2 import DeviceStepStats, StepStats
from tfconfig_msgs.steps._model import StepModel
from tfconfig_msgs.steps._readers.step_stats import read_step_stats

_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"traceEvents"')


def is_timeline(data: bytes) -> bool:
    return bool(_START.match(data))


def read_timeline(data: bytes, name: str) -> StepModel:
    try:
        stats = _step_stats(json.loads(data)["traceEvents"])
    except json.JSONDecodeError as error:
        raise DecodeError(
            f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        stats = StepStats()
    if not stats.dev_stats:
        raise DecodeError(
            "this is a Chrome trace, but not one with the ops of TensorFlow's Timeline; open it in "
            "Perfetto, or give the RunMetadata or the .xplane.pb that it was made from"
        )
    return read_step_stats(stats, name)


def _step_stats(events: list[dict[str, Any]]) -> StepStats:
    processes = {
        e["pid"]: e["args"]["name"]
        for e in events
        if e.get("name") == "process_name" and e["ph"] == "M"
    }
    stats = StepStats()
    devices: dict[int, DeviceStepStats] = {}
    for event in events:
        if event.get("ph") != "X" or event.get("cat") != "Op":
            continue
        pid, arguments = event["pid"], event["args"]
        if pid not in devices:
            devices[pid] = stats.dev_stats.add(device=processes[pid].removesuffix(" Compute"))
        node, op, label = arguments["name"], arguments["op"], ""
        is_named = op not in ("", "unknown")
        if is_named and ("/stream:" in devices[pid].device or "/memcpy" in devices[pid].device):
            node = f"{node}:{op}"
        elif is_named:
            inputs = [
                arguments[f"input{i}"] for i in range(len(arguments)) if f"input{i}" in arguments
            ]
            label = f"{node} = {op}({', '.join(inputs)})"
        devices[pid].node_stats.add(
            node_name=node,
            timeline_label=label,
            all_start_micros=round(event["ts"]),
            all_end_rel_micros=round(event["dur"]),
        )
    return stats
