"""A failure with its gRPC code."""

from grpc import StatusCode


class Refusal(Exception):
    """Ends a request. A plain ValueError does too, as INVALID_ARGUMENT."""

    def __init__(self, code: StatusCode, details: str) -> None:
        super().__init__(details)
        self.code = code
