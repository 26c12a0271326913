"""Measures two ways of doing one job in the same run, and reports their ratio."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

# For one size against ten times that. With three, the ratio of linear work ranges from 9 to 13.
GROWTH_ROUNDS = 9


@dataclass(frozen=True)
class Result:
    """`ours` and `peer` are costs in `unit`. A target is a limit on one of their two ratios."""

    work: str
    unit: str
    ours: float
    peer: float
    at_most: float | None = None
    times_as_fast: float | None = None

    def row(self) -> str:
        if self.times_as_fast:
            ratio = self.peer / self.ours
            figure, target = f"{ratio:.1f}x as fast", f"at least {self.times_as_fast:g}x"
            met = ratio >= self.times_as_fast
        else:
            ratio = self.ours / self.peer
            figure, target = f"{ratio:.2f}x", f"at most {self.at_most:.3g}x" if self.at_most else ""
            met = not self.at_most or ratio <= self.at_most
        costs = (f"{float(f'{cost:.3g}'):,g} {self.unit}" for cost in (self.ours, self.peer))
        cells = [self.work, *costs, figure, target if met else f"{target}: MISSED"]
        return f"| {' | '.join(cells)} |"


def fastest(*timers: Callable[[], float], rounds: int, pick: Callable = min) -> list[float]:
    """The best figure of each timer. They take turns, so that a busy moment hits all alike."""
    figures = [[timer() for timer in timers] for _ in range(rounds)]
    return [pick(column) for column in zip(*figures, strict=True)]


def cpu_seconds(work: Callable[[], object]) -> Callable[[], float]:
    def timer() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return timer


def in_fresh_python(source: str, python: str = sys.executable) -> str:
    done = subprocess.run([python, "-c", source], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


# For `in_fresh_python`. Unlike getrusage, this does not inherit the parent's peak. Linux only.
MEGABYTES = """
def megabytes(kind):
    status = dict(line.split(":", 1) for line in open("/proc/self/status"))
    return int(status[kind].split()[0]) * 1024 / 1e6
"""
