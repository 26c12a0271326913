"""How long a request may compute, and whether its client still waits."""

import time

from grpc import ServicerContext, StatusCode

from tfconfig_msgs.xla._server.refusal import Refusal

# gRPC rounds deadlines, and an answer takes time to arrive.
_ANSWER_SECONDS = 0.005


class Deadline:
    def __init__(self, seconds: float, context: ServicerContext | None = None) -> None:
        self._seconds = seconds
        self._end = time.monotonic() + seconds
        self._context = context

    def check(self) -> None:
        """Raises once the time is up, or the client has gone."""
        self.require_client()
        if time.monotonic() > self._end:
            details = f"the computation did not end in time; this call allows {self._seconds:g} s"
            raise Refusal(StatusCode.DEADLINE_EXCEEDED, details)

    def require_client(self) -> None:
        """Raises if an answer would not reach the client."""
        context = self._context
        if context and (not context.is_active() or context.time_remaining() < _ANSWER_SECONDS):
            raise Refusal(StatusCode.DEADLINE_EXCEEDED, "the client's deadline has passed")
