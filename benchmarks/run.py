"""Runs the benchmarks that are named, or all, and prints a table of ratios."""

import platform
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

names = sys.argv[1:] or sorted(p.stem[6:] for p in Path(__file__).parent.glob("bench_*.py"))
print(f"Python {platform.python_version()}, protobuf {version('protobuf')}, {platform.machine()}\n")
print("| Work | Ours | Peer | Ratio | Target |\n|---|---|---|---|---|")
for name in names:
    for result in import_module(f"bench_{name}").results():
        print(result.row(), flush=True)
