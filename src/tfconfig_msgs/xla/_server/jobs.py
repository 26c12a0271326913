"""What the server and a child process send each other."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class Job(NamedTuple):
    module: bytes
    arguments: list[NDArray[Any]] | None = None  # None only compiles.
    max_scratch: int = 0


class Done(NamedTuple):
    results: list[NDArray[Any]]
    flops: float = 0
    transcendentals: float = 0


class Failed(NamedTuple):
    details: str
    out_of_memory: bool
