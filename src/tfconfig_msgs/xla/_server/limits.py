"""The server's limits. The command imports this file even where no extra is installed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    message_mib: int = 256
    stored_mib: int = 2048
    deadline_seconds: float = 60
