"""The command's start, against the least that a typer command with protobuf takes."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from harness import Result, fastest

BARE = """
import typer
from google.protobuf import descriptor_pool, message_factory
typer.run(lambda: print("done"))
"""


def results() -> Iterator[Result]:
    tfmsgs = Path(sys.executable).with_name("tfmsgs")
    convert = [tfmsgs, "convert", "--set", "gpu_options.allow_growth=true", "--to", "go"]
    bare = [sys.executable, "-c", BARE]
    costs = fastest(wall_time(convert), wall_time(bare), rounds=60, pick=median)
    work = "`tfmsgs convert`; peer: a bare typer command that imports protobuf"
    yield Result(work, "ms", *costs, at_most=1.3)


def wall_time(command: list[str | Path]) -> Callable[[], float]:
    def milliseconds() -> float:
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return (time.perf_counter() - start) * 1e3

    return milliseconds
