"""Reads the JSON that TensorFlow's `Timeline` writes, by making its StepStats again."""

import json
import re
from typing import Any

from tfconfig_msgs.codec import DecodeError
from tfconfig_msgs.pb.step_stats_pb2 import DeviceStepStats, StepStats
from tfconfig_msgs.steps._input.readers.step_stats import NO_ENTRIES, entry_count, read_step_stats
from tfconfig_msgs.steps._input.readers.unread import JSON_START
from tfconfig_msgs.steps._input.source import Source
from tfconfig_msgs.steps._model import StepModel
from tfconfig_msgs.steps._output.trace import OUR_TRACE

_OWN_EVENT = re.compile(rb'"(?:cat"\s*:\s*"Op|name"\s*:\s*"Allocators)"')
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, OverflowError


def is_timeline(data: bytes) -> bool:
    """Whether the data is Timeline's JSON. A file's first bytes are enough."""
    return bool(JSON_START.match(data) and _OWN_EVENT.search(data) and b'"ph"' in data)


def read(source: Source) -> list[StepModel] | None:
    if not is_timeline(source.data) or source.data.startswith(OUR_TRACE):
        return None
    stats = _step_stats(source.data)
    if not entry_count(stats):
        raise DecodeError(NO_ENTRIES)
    return [read_step_stats(stats, source.name)]


def _step_stats(data: bytes) -> StepStats:
    events = _events(data)
    processes, ops = {}, []
    stats = StepStats()
    devices: dict[int, DeviceStepStats] = {}
    number = 0
    try:
        for number, event in enumerate(events, 1):
            if event.get("ph") == "M" and event["name"] == "process_name":
                processes[event["pid"]] = event["args"]["name"].removesuffix(" Compute")
            elif event.get("ph") == "X" and event.get("cat") == "Op":
                ops.append((number, event, *_node_and_op(event)))
        # Timeline misses a kernel's op that stands only in the label, so take the op of its node.
        op_of_node = {node: op for _, _, node, op in ops if op}
        for number, event, node, op in ops:  # noqa: B007 (the error names it)
            pid = event["pid"]
            if pid not in devices:
                devices[pid] = stats.dev_stats.add(device=processes[pid])
            if "/stream:" in processes[pid] or "/memcpy" in processes[pid]:
                op = op or op_of_node.get(node, "")
                node, label = f"{node}:{op}" if op else node, ""
            else:
                label = f"{node} = {op}({_inputs(event['args'])})" if op else ""
            devices[pid].node_stats.add(
                node_name=node,
                timeline_label=label,
                all_start_micros=round(event["ts"]),
                all_end_rel_micros=round(event["dur"]),
            )
    except _MALFORMED:
        raise DecodeError(
            f"event {number} is no op as Timeline writes it, nor another of its events; give the "
            "RunMetadata that the file was made from"
        ) from None
    return stats


def _events(data: bytes) -> list[Any]:
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        raise DecodeError(
            f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
        ) from None
    except UnicodeDecodeError as error:
        raise DecodeError(f"not UTF-8 text: see byte {error.start}, and save it as UTF-8") from None
    except (ValueError, RecursionError):
        raise DecodeError(
            "not valid JSON: it is nested too deeply, or a number is too long"
        ) from None
    events = document.get("traceEvents") if isinstance(document, dict) else document
    if not isinstance(events, list):
        raise DecodeError("this JSON has Timeline's events, but not as its list `traceEvents`")
    return events


def _node_and_op(event: dict[str, Any]) -> tuple[str, str]:
    node, op = event["args"]["name"], event["args"]["op"]
    if not isinstance(node, str) or not isinstance(op, str):
        raise TypeError("a name is no string")
    return node, "" if op == "unknown" else op


def _inputs(arguments: dict[str, Any]) -> str:
    keys = (f"input{number}" for number in range(len(arguments)))
    return ", ".join(arguments[key] for key in keys if key in arguments)
