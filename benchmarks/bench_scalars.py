"""A log folder's scalars, against TensorBoard's `EventAccumulator`."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from harness import GROWTH_ROUNDS, MEGABYTES, Result, fastest, in_fresh_python
from tfconfig_msgs import records
from tfconfig_msgs.pb.event_pb2 import Event

STEPS = 50_000
# Each side reads once before it is timed, so that no import counts.
TIMED = """
import time
{read}
read({warm_up!r})
start = time.process_time()
count = read({folder!r})
print(time.process_time() - start)
assert count == {count}
"""
OURS = """
from tfconfig_msgs import events
def read(folder):
    return len(events.scalars(folder)["value"])
"""
THEIRS = """
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
def read(folder):
    found = EventAccumulator(folder, {"scalars": 0, "tensors": 0}).Reload()
    tags = found.Tags()
    series = [*map(found.Scalars, tags["scalars"]), *map(found.Tensors, tags["tensors"])]
    return sum(map(len, series))
"""


def write_tensors(folder: Path, steps: int) -> None:
    import tensorflow as tf

    @tf.function
    def log() -> None:
        for step in tf.range(steps, dtype=tf.int64):
            for tag in "loss", "accuracy":
                tf.summary.scalar(tag, 1 / (step + 1), step)

    writer = tf.summary.create_file_writer(str(folder), max_queue=10_000)
    with writer.as_default():
        log()
    writer.close()


def write_simple_values(folder: Path, steps: int, image: bytes = b"") -> None:
    """As PyTorch and tensorboardX do."""

    def events() -> Iterator[Event]:
        yield Event(wall_time=1.7e9, file_version="brain.Event:2")
        for step in range(steps):
            values = [{"tag": tag, "simple_value": 1 / (step + 1)} for tag in ("loss", "accuracy")]
            if image and not step % 10:
                values.append({"tag": "photo", "image": {"encoded_image_string": image}})
            for value in values:
                yield Event(wall_time=1.7e9 + step, step=step, summary={"value": [value]})

    folder.mkdir()
    records.write(folder / "events.out.tfevents.1700000000.host", events())


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_simple_values(root / "warm-up", 1)
        write_simple_values(root / "simple", STEPS)
        write_simple_values(root / "longer", 10 * STEPS)
        write_simple_values(root / "images", STEPS, bytes(200_000))
        write_tensors(root / "tensors", STEPS)

        def timer(read: str, folder: str, python: str = sys.executable) -> Callable[[], float]:
            count = 2 * STEPS * (10 if folder == "longer" else 1)
            paths = {"warm_up": str(root / "warm-up"), "folder": str(root / folder)}
            source = TIMED.format(read=read, count=count, **paths)
            return lambda: float(in_fresh_python(source, python))

        for folder, what in ("simple", "simple values"), ("tensors", "tensors"):
            peers = timer(THEIRS, folder), timer(THEIRS, folder, os.environ["XPROF_PYTHON"])
            ours, beside, alone = fastest(timer(OURS, folder), *peers, rounds=5, pick=median)
            work = f"100,000 scalars as {what}; peer: `EventAccumulator`"
            yield Result(f"{work} with TensorFlow", "s", ours, beside, at_most=0.4)
            yield Result(f"{work} without", "s", ours, alone, at_most=0.25)
        timers = timer(OURS, "longer"), timer(OURS, "simple")
        costs = fastest(*timers, rounds=GROWTH_ROUNDS, pick=median)
        yield Result("1,000,000 scalars; peer: 100,000", "s", *costs, at_most=12)
        source = MEGABYTES + OURS + "read({!r})\nprint(megabytes('VmHWM'))"
        peaks = (
            float(in_fresh_python(source.replace("{!r}", repr(str(root / folder)))))
            for folder in ("images", "simple")
        )
        yield Result("Peak memory beside 1 GB of images; peer: without", "MB", *peaks, at_most=1.2)
