"""The data and the executables behind handles, within a limit on their bytes."""

import threading
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from grpc import StatusCode

from tfconfig_msgs.xla import _shapes
from tfconfig_msgs.xla._literals import Value
from tfconfig_msgs.xla._server.programs import Program
from tfconfig_msgs.xla._server.refusal import Refusal
from tfconfig_msgs.xla.pb.xla_data_pb2 import TUPLE, ShapeProto

_OVERHEAD = 1024  # Counted for each array, tuple and executable, so that empty ones are not free.


class Datum(NamedTuple):
    value: Value
    shape: ShapeProto


def _cost(shape: ShapeProto) -> int:
    if shape.element_type == TUPLE:
        return _OVERHEAD + sum(map(_cost, shape.tuple_shapes))
    return _OVERHEAD + _shapes.byte_size(shape)


class Store:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._used = 0
        self._lock = threading.RLock()
        self._handles = count(1)
        self._data: dict[int, Datum] = {}
        self._programs: dict[int, Program] = {}
        self._handle_by_digest: dict[bytes, int] = {}

    def require_room(self, shapes: Iterable[ShapeProto]) -> None:
        self._require_bytes(sum(map(_cost, shapes)))

    def add_data(self, data: Sequence[Datum]) -> list[int]:
        """Stores all of them, or none."""
        with self._lock:
            self._reserve(sum(_cost(datum.shape) for datum in data))
            added = {next(self._handles): datum for datum in data}
            self._data |= added
            return list(added)

    def datum(self, handle: int) -> Datum:
        if (found := self._data.get(handle)) is None:
            raise _unknown("data", handle)
        return found

    def remove_data(self, handles: Iterable[int]) -> None:
        """Frees all that exist, and then reports the first that does not."""
        missing = []
        with self._lock:
            for handle in handles:
                if (datum := self._data.pop(handle, None)) is None:
                    missing.append(handle)
                else:
                    self._used -= _cost(datum.shape)
        if missing:
            raise _unknown("data", missing[0])

    def clear_data(self) -> None:
        with self._lock:
            self.remove_data(list(self._data))

    def add_program(self, program: Program) -> int:
        """No method frees an executable, so equal ones share a handle."""
        with self._lock:
            if program.digest not in self._handle_by_digest:
                self._reserve(len(program.module) + _OVERHEAD)
                handle = self._handle_by_digest[program.digest] = next(self._handles)
                self._programs[handle] = program
            return self._handle_by_digest[program.digest]

    def program(self, handle: int) -> Program:
        if handle not in self._programs:
            raise _unknown("executable", handle)
        return self._programs[handle]

    def _reserve(self, size: int) -> None:
        self._require_bytes(size)
        self._used += size

    def _require_bytes(self, size: int) -> None:
        if self._used + size > self.limit:
            details = f"{size} more bytes do not fit: {self._used} of {self.limit} are stored"
            raise Refusal(StatusCode.RESOURCE_EXHAUSTED, details)


def _unknown(what: str, handle: int) -> Refusal:
    return Refusal(StatusCode.NOT_FOUND, f"no {what} has the handle {handle}")
