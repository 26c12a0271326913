"""Runs a job on a profile in whole processes, in turns with one of xprof's tools."""

import os
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import GROWTH_ROUNDS, MEGABYTES, Result, fastest, in_fresh_python

ROUNDS = 5
XPROF = """from xprof.convert.raw_to_tool_data import xspace_to_tool_data
assert xspace_to_tool_data([{path!r}], "%s", {{"use_saved_result": False}})[0]"""
PRINT_PEAK = MEGABYTES + 'import atexit; atexit.register(lambda: print(megabytes("VmHWM")))\n'
WITHOUT_IMPORTS = """import time
from tfconfig_msgs import memory, steps
start = time.process_time()
%s
print(time.process_time() - start)"""


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def against_xprof(
    tool: str, path: Path, jobs: dict[str, str], times_as_fast: float, memory: float | None
) -> Iterator[Result]:
    """`jobs` has the source of each, by the name of its row."""
    xprof = os.environ.get("XPROF_PYTHON", sys.executable)
    processes = [(XPROF % tool, path, xprof), *((source, path) for source in jobs.values())]
    rounds = [[whole_process(*process) for process in processes] for _ in range(ROUNDS)]
    peer, *costs = (
        Cost(*map(median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    )
    for work, own in zip(jobs, costs, strict=True):
        yield Result(work, "s", own.cpu, peer.cpu, times_as_fast=times_as_fast)
        yield Result("Its wall time", "s", own.wall, peer.wall, times_as_fast=times_as_fast)
        yield Result("Its peak memory", "MB", own.megabytes, peer.megabytes, at_most=memory)


def whole_process(source: str, path: Path, python: str = sys.executable) -> Cost:
    def cpu_of_children() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu, wall = cpu_of_children(), time.perf_counter()
    output = in_fresh_python(PRINT_PEAK + source.format(path=str(path)), python)
    return Cost(cpu_of_children() - cpu, time.perf_counter() - wall, float(output.split()[-1]))


def work_seconds(job: str, *paths: Path) -> list[float]:
    """Without start-up, which would flatter the ratio of two sizes."""
    sources = [(WITHOUT_IMPORTS % job).format(path=str(path)) for path in paths]
    timers = [lambda source=source: float(in_fresh_python(source)) for source in sources]
    return fastest(*timers, rounds=GROWTH_ROUNDS, pick=median)


def saved(folder: Path, profile: bytes) -> Path:
    """In a folder of its own, as xprof writes beside its input."""
    folder.mkdir()
    path = folder / "host.xplane.pb"
    path.write_bytes(profile)
    return path
