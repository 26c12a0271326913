"""Memory logs, against protobuf's text_format."""

import gzip
import json
import re
import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from google.protobuf import text_format

from harness import MEGABYTES, Result, cpu_seconds, fastest, in_fresh_python
from tfconfig_msgs import memory
from tfconfig_msgs.pb import log_memory_pb2

LOGS = Path(__file__).parents[1] / "tests/data/memory"
SESSION = LOGS / "tf2.22-session-bfc.log.gz"
KERAS = LOGS / "keras/tf2.22-log-adam-bfc.log.gz"
RECORD = re.compile(r"__LOG_MEMORY__ (\w+) \{ goo\.gle/\w+ +(.*)\}")
# In a process of its own, for its peak memory.
MEASURE = """
import time
from tfconfig_msgs import memory
start = time.process_time()
memory.profile({path!r})
print([time.process_time() - start, megabytes("VmHWM")])
"""


def write_log(real_log: Path, path: Path, records: int, frees: bool = True) -> int:
    """Repeats a log with fresh ids and addresses, and gives the exact number of records."""
    lines = gzip.decompress(real_log.read_bytes()).decode().splitlines(keepends=True)
    lines = [line for line in lines if RECORD.search(line) and (frees or "Dealloc" not in line)]
    # Ids from -6 to -1 have a meaning, and stay.
    pieces = re.split(r"(?:(?<=_id: )|(?<=ptr: ))([0-9]+|-[0-9]{2,})", "".join(lines))
    numbers = [int(piece) for piece in pieces[1::2]]
    copies = -(-records // len(lines))
    with path.open("w") as stream:
        for copy in range(copies):
            pieces[1::2] = [str(number + 10_000 * copy) for number in numbers]
            stream.write("".join(pieces))
    return copies * len(lines)


def speeds(real_log: Path, path: Path) -> list[float]:
    """Microseconds for a record: the peer's, the profile's and those of `read`."""
    real = RECORD.findall(gzip.decompress(real_log.read_bytes()).decode())
    bodies = [(getattr(log_memory_pb2, name), body) for name, body in real] * (20_000 // len(real))
    records = write_log(real_log, path, 1_000_000)
    peer, profile, read = fastest(
        cpu_seconds(lambda: deque((text_format.Parse(text, cls()) for cls, text in bodies), 0)),
        cpu_seconds(lambda: memory.profile(path)),
        cpu_seconds(lambda: deque(memory.read(path), maxlen=0)),
        rounds=3,
    )
    return [peer * 1e6 / len(bodies), profile * 1e6 / records, read * 1e6 / records]


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log")
        for name, real_log in ("a session", SESSION), ("Keras", KERAS):
            peer, profile, read = speeds(real_log, path)
            work = f"of {name}, per record; peer: `text_format.Parse`"
            yield Result(f"`memory.profile` {work}", "us", profile, peer, times_as_fast=20)
            yield Result(f"`memory.read` {work}", "us", read, peer, times_as_fast=8)
        figures = []
        for records, frees in (10**7, True), (10**5, False), (10**6, False):
            write_log(KERAS if frees else SESSION, path, records, frees)
            runs = [
                in_fresh_python(MEGABYTES + MEASURE.format(path=str(path)))
                for _ in range(3 if records < 10**7 else 1)
            ]
            figures.append(min(map(json.loads, runs)))
    long_log, short_leak, long_leak = figures

    work = "Peak memory of a profile of 10,000,000 Keras records; peer: the limit"
    yield Result(work, "MB", long_log[1], 100, at_most=1)
    work = "Profile of 1,000,000 records without frees; peer: 100,000"
    yield Result(work, "s", long_leak[0], short_leak[0], at_most=12)
