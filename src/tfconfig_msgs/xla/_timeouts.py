"""Times out on calls that give a handle, without losing the handle.

A gRPC deadline can pass while the answer is on its way, and the data then stays on the server for
good. So these calls get a later deadline, and a thread frees what they still give.
"""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import grpc

_Response = TypeVar("_Response")

# Has our server stop computing at the timeout itself. Other servers ignore it.
TIMEOUT_KEY = "tfmsgs-timeout-seconds"
_GRACE_SECONDS = 5
# Some 30 years. gRPC takes a deadline after the year 2262 for one that has passed.
_LONGEST_SECONDS = 10**9


def seconds_of(timeout: float | None) -> float | None:
    """The timeout as gRPC can take it. None is no limit."""
    if timeout is None or timeout > _LONGEST_SECONDS:
        return None
    # Added to the clock, a NumPy float32 would round the deadline by up to a minute.
    seconds = float(timeout)
    if math.isnan(seconds):
        raise ValueError("timeout is NaN; give seconds, or None or math.inf for no limit")
    return seconds


class _TimedOut(grpc.RpcError, grpc.Call):
    """Reads like gRPC's own error."""

    def __str__(self) -> str:
        return self.details()

    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.DEADLINE_EXCEEDED

    def details(self) -> str:
        return "Deadline Exceeded"

    def initial_metadata(self) -> tuple[()]:
        return ()

    def trailing_metadata(self) -> tuple[()]:
        return ()

    def is_active(self) -> bool:
        return False

    def time_remaining(self) -> float:
        return 0

    def cancel(self) -> bool:
        return False

    def add_callback(self, callback: Callable[[], None]) -> bool:
        return False


class LateCalls:
    def __init__(self) -> None:
        self._collectors: set[threading.Thread] = set()

    def call(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Any, _Response]",
        request: object,
        timeout: float | None,
        free: Callable[[_Response], None],
    ) -> _Response:
        if timeout is None:
            return method(request)
        future = method.future(request, timeout + _GRACE_SECONDS, ((TIMEOUT_KEY, str(timeout)),))
        try:
            return future.result(timeout)
        except grpc.FutureTimeoutError:
            collector = threading.Thread(target=_collect, args=(future, free))
            collector.start()
            self._collectors.add(collector)
            raise _TimedOut from None
        except KeyboardInterrupt:
            future.cancel()
            raise

    def wait(self, timeout: float | None = None) -> None:
        """Until the late answers are freed, so that they do not pile up on the server."""
        end = None if timeout is None else time.monotonic() + timeout
        for collector in self._collectors.copy():
            collector.join(None if end is None else end - time.monotonic())
            if collector.is_alive():
                raise _TimedOut
            self._collectors.discard(collector)


def _collect(future: "grpc.Future[_Response]", free: Callable[[_Response], None]) -> None:
    # A channel that its owner has closed raises ValueError.
    with suppress(grpc.RpcError, grpc.FutureCancelledError, ValueError):
        free(future.result())
