"""The node and the op of an event of a profile."""

import re
from functools import cache, lru_cache
from typing import Any

from tfconfig_msgs._profiles import Plane
from tfconfig_msgs._runtime.partial import partial_class
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs.codec._internal import MALFORMED

# Matches `node:Op`. NVTX's ranges, such as `NVTX:Forward`, only look like ops.
_TF_OP = re.compile(r"(?!NVTX:)(?P<node>[A-Za-z0-9._][\w./>-]*):(?P<op>[A-Z_]\w*)")
_CACHED_NAMES = 1 << 16  # Every step repeats the names, and its events can share their strings.


class Programs:
    """The scopes of XLA's ops on a CPU, which only the programs stored in the profile give."""

    def __init__(self) -> None:
        self._serialized: dict[object, bytes] = {}
        self._scopes: dict[object, dict[str, str]] = {}

    def add(self, plane: Plane) -> None:
        for metadata in plane.message.event_metadata.values():
            stats = plane.stats.by_name(metadata.stats)
            if isinstance(program := stats.get("Hlo Proto"), bytes):
                self._serialized[stats.get("program_id")] = program

    def names(self, id: object, module: object, instruction: str) -> tuple[str, str]:
        if id not in self._scopes:
            self._scopes[id] = _op_names(self._serialized.get(id, b""))
        return hlo_names(instruction, self._scopes[id].get(instruction) or module)


@lru_cache(maxsize=_CACHED_NAMES)
def node_and_op(name: object) -> tuple[str, str] | None:
    match = _TF_OP.fullmatch(str(name))
    return (match["node"], match["op"]) if match else None


@lru_cache(maxsize=_CACHED_NAMES)
def hlo_names(instruction: object, scope: object) -> tuple[str, str]:
    """The node and the op of an XLA op: `jit(f)/dense/dot_general/fusion.3` and `fusion`."""
    prefix = str(scope or "").partition(":")[0]
    node = f"{prefix}/{instruction}" if prefix else str(instruction)
    parts = str(instruction).split(".")
    while len(parts) > 1 and parts[-1].isdigit():
        parts.pop()
    return node, ".".join(parts)


def _op_names(hlo_proto: bytes) -> dict[str, str]:
    """By instruction, the name in the user's program, such as `jit(f)/dense/dot_general`."""
    try:
        modules = parsed(_hlo_class(), hlo_proto).module
    except MALFORMED:
        return {}
    instructions = (i for module in modules for c in module.computations for i in c.instructions)
    return {"".join(i.name): "".join(i.metadata[0].op_name) for i in instructions if i.metadata}


@cache
def _hlo_class() -> Any:
    return partial_class(
        HloProto={1: ("module", "Module")},
        Module={3: ("computations", "Computation")},
        Computation={2: ("instructions", "Instruction")},
        Instruction={1: ("name", "string"), 7: ("metadata", "OpMetadata")},
        OpMetadata={2: ("op_name", "string")},
    )
