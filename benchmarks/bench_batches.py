"""From a file of Examples to arrays, against `tf.data` and `tfrecord`; and records by index."""

import random
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from harness import GROWTH_ROUNDS, MEGABYTES, Result, cpu_seconds, fastest, in_fresh_python
from tfconfig_msgs import features, records
from tfconfig_msgs.features import Dense, Ragged
from tfconfig_msgs.pb.example_pb2 import Example

ROUNDS = 7
RANDOM = np.random.default_rng(0)


class Case(NamedTuple):
    name: str
    row: Callable[[int], dict]
    spec: dict
    count: int
    size: int
    of_tf_data: float
    against_tfrecord: float


def table_row(n: int) -> dict:
    ids = RANDOM.integers(1_000_000, size=RANDOM.integers(1, 20))
    singles = {f"x{number}": RANDOM.random() for number in range(6)}
    return {"label": n % 10, "ids": ids, "dense": RANDOM.random(16), "name": f"row {n}", **singles}


def tokens_row(n: int) -> dict:
    mask = np.arange(512) < RANDOM.integers(512)
    return {"ids": RANDOM.integers(30_000, size=512), "mask": mask, "label": n % 2}


TABLE = {
    "label": Dense(int),
    "ids": Ragged(int),
    "dense": Dense(float, (16,)),
    "name": Dense(bytes),
}
TABLE |= {f"x{number}": Dense(float) for number in range(6)}
CASES = [
    Case("Table", table_row, TABLE, 100_000, 1024, 1.25, 8),
    Case(
        "Embeddings",
        lambda n: {"id": n, "vector": RANDOM.random(768)},
        {"id": Dense(int), "vector": Dense(float, (768,))},
        40_000, 256, 1, 2,
    ),
    Case(
        "Tokens",
        tokens_row,
        {"ids": Dense(int, (512,)), "mask": Dense(int, (512,)), "label": Dense(int)},
        20_000, 256, 1.75, 1.3,
    ),
    Case(
        "Images",
        lambda n: {"image": RANDOM.bytes(100_000), "label": n % 10},
        {"image": Dense(bytes), "label": Dense(int)},
        4000, 64, 1, 1,
    ),
]  # fmt: skip
# `tfrecord` clashes with TensorFlow on import, so it gets a process of its own.
TFRECORD = """
import time, tfrecord
from collections import deque
start = time.process_time()
deque(tfrecord.tfrecord_loader({path!r}, None, {kinds!r}), maxlen=0)
print(time.process_time() - start)
"""
PEAK = """
from collections import deque
from tfconfig_msgs import features, records
spec = features.infer_spec([next(records.read({path!r}, bytes))])
deque(features.batches(records.read([{path!r}] * {times}, bytes), spec, 64), maxlen=0)
print(megabytes("VmHWM"))
"""


def ours(paths: list[str], case: Case) -> Callable[[], float]:
    return cpu_seconds(
        lambda: deque(features.batches(records.read(paths, bytes), case.spec, case.size), maxlen=0)
    )


def with_tf_data(path: str, case: Case) -> Callable[[], float]:
    import tensorflow as tf

    dtypes = {int: tf.int64, float: tf.float32, bytes: tf.string}
    spec = {
        name: tf.io.FixedLenFeature(one.shape, dtypes[one.kind])
        if isinstance(one, Dense)
        else tf.io.RaggedFeature(dtypes[one.kind], row_splits_dtype=tf.int64)
        for name, one in case.spec.items()
    }
    data = (
        tf.data.TFRecordDataset(path).batch(case.size).map(lambda x: tf.io.parse_example(x, spec))
    )

    def read() -> None:
        for batch in data:
            for tensor in tf.nest.flatten(batch, expand_composites=True):
                tensor.numpy()

    return cpu_seconds(read)


def against_peers(path: str, case: Case) -> Iterator[Result]:
    names = {int: "int", float: "float", bytes: "byte"}
    source = TFRECORD.format(path=path, kinds={k: names[one.kind] for k, one in case.spec.items()})
    timers = ours([path], case), with_tf_data(path, case), lambda: float(in_fresh_python(source))
    own, tf_data, tfrecord = (
        cost * 1e6 / case.count for cost in fastest(*timers, rounds=ROUNDS, pick=median)
    )
    yield Result(f"{case.name}; peer: `tf.data`", "us", own, tf_data, at_most=case.of_tf_data)
    work = f"{case.name}; peer: `tfrecord`"
    yield Result(work, "us", own, tfrecord, times_as_fast=case.against_tfrecord)


def by_index(path: str) -> Callable[[], float]:
    def read() -> None:
        data = records.indexed(path, Example)
        for index in random.Random(0).choices(range(len(data)), k=len(data) // 10):
            data[index]

    return cpu_seconds(read)


def of_the_table(path: str, case: Case) -> Iterator[Result]:
    longer, shuffled = f"{path}-longer", f"{path}-shuffled"
    Path(longer).write_bytes(Path(path).read_bytes() * 10)
    costs = fastest(ours([longer], case), ours([path], case), rounds=GROWTH_ROUNDS, pick=median)
    yield Result("Table, 1,000,000 records; peer: 100,000", "s", *costs, at_most=12)
    costs = fastest(by_index(longer), by_index(path), rounds=GROWTH_ROUNDS, pick=median)
    work = "`indexed` of 1,000,000 records, and a tenth of them at random; peer: 100,000"
    yield Result(work, "s", *costs, at_most=12)

    def in_any_order(example: Example) -> bytes:
        parts = [Example(features={"feature": {k: v}}) for k, v in example.features.feature.items()]
        return b"".join(one.SerializeToString() for one in random.sample(parts, len(parts)))

    records.write(shuffled, map(in_any_order, records.read(path, Example)))
    timers = ours([shuffled], case), with_tf_data(path, case)
    costs = (cost * 1e6 / case.count for cost in fastest(*timers, rounds=ROUNDS, pick=median))
    yield Result("Table, with each record's keys in another order; peer: `tf.data`", "us", *costs)


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/data"
        for case in CASES:
            records.write(path, (features.to_example(case.row(n)) for n in range(case.count)))
            yield from against_peers(path, case)
            if case.spec is TABLE:
                yield from of_the_table(path, case)
        peaks = (
            float(in_fresh_python(MEGABYTES + PEAK.format(path=path, times=n))) for n in (10, 1)
        )
        yield Result("Peak memory for 4 GB of images; peer: 400 MB", "MB", *peaks, at_most=1.1)
