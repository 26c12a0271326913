"""The server's limits. They stand apart so that the command can show them without any extra."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    message_mib: int = 256
    stored_mib: int = 2048
    deadline_seconds: float = 60
