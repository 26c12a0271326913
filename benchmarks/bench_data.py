"""Records, Examples and tensors, against TensorFlow and `tfrecord`."""

import tempfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

from harness import MEGABYTES, Result, cpu_seconds, fastest, in_fresh_python
from tfconfig_msgs import dump, features, records, tensors
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.pb.graph_pb2 import GraphDef

ROUNDS = 5
# `tfrecord` clashes with TensorFlow on import, so each side gets a process of its own.
TIMED = """
import time
from collections import deque
{imports}
rows = [
    {{"id": n, "label": b"class %d" % (n % 10), "text": b"x" * 40, "scores": [n / 7] * 8}}
    for n in range(100_000)
]
path = {path!r}
{prepare}
start = time.process_time()
{write}
middle = time.process_time()
deque({read}, maxlen=0)
print(middle - start, time.process_time() - middle)
"""
OURS = {
    "imports": "from tfconfig_msgs import features, records, pb\nExample = pb.example_pb2.Example",
    "prepare": "",
    "write": "records.write(path, map(features.to_example, rows))",
    "read": "map(features.from_example, records.read(path, Example))",
}
TFRECORD = {
    "imports": "import tfrecord",
    "prepare": "kinds = {'id': 'int', 'label': 'byte', 'text': 'byte', 'scores': 'float'}\n"
    "rows = [{key: (value, kinds[key]) for key, value in row.items()} for row in rows]",
    "write": "writer = tfrecord.TFRecordWriter(path)\nfor row in rows: writer.write(row)\n"
    "writer.close()",
    "read": "tfrecord.tfrecord_loader(path, None)",
}
LOAD = """
from tfconfig_msgs import load
from tfconfig_msgs.pb.graph_pb2 import GraphDef
path = {path!r}
{call}
print(megabytes("VmHWM"))
"""
READ_ALL = """
from collections import deque
from tfconfig_msgs import records, pb
deque(records.read({path!r}, pb.example_pb2.Example), maxlen=0)
print(megabytes("VmHWM"))
"""


def medians(*works: object) -> list[float]:
    return fastest(*map(cpu_seconds, works), rounds=ROUNDS, pick=median)


def from_and_to_dicts(path: Path) -> Iterator[Result]:
    sources = [TIMED.format(path=str(path), **side) for side in (TFRECORD, OURS)]
    runs = [[in_fresh_python(source).split() for source in sources] for _ in range(ROUNDS)]
    peer, ours = np.median(np.array(runs, float), axis=0)
    for index, work in enumerate(["from dicts to a file", "back to dicts"]):
        work = f"100,000 small Examples, {work}; peer: `tfrecord`"
        yield Result(work, "s", ours[index], peer[index], times_as_fast=1.5)


def as_messages(path: Path, what: str) -> Result:
    import tensorflow as tf

    def with_tensorflow() -> None:
        for batch in tf.data.TFRecordDataset(str(path)).batch(256).as_numpy_iterator():
            deque(map(tf.train.Example.FromString, batch), maxlen=0)

    costs = medians(lambda: deque(records.read(path, Example), maxlen=0), with_tensorflow)
    work = f"Reading {what} as messages; peer: `TFRecordDataset` in batches of 256"
    return Result(work, "s", *costs, times_as_fast=1.5)


def arrays() -> Iterator[Result]:
    import tensorflow as tf

    array = np.random.default_rng(0).random((32, 224, 224, 3), np.float32)
    content, typed = tf.make_tensor_proto(array), tf.make_tensor_proto(array)
    typed.ClearField("tensor_content")
    typed.float_val.extend(array.ravel().tolist())
    for name, theirs in ("tensor_content", content), ("float_val", typed):
        ours = tensors.from_numpy(array).FromString(theirs.SerializeToString())
        costs = medians(
            lambda m=ours: [tensors.to_numpy(m).size for _ in range(10)],
            lambda m=theirs: [tf.make_ndarray(m).size for _ in range(10)],
        )
        work = f"`to_numpy` of 32x224x224x3 floats in `{name}`; peer: `make_ndarray`"
        yield Result(work, "ms", *(100 * cost for cost in costs), at_most=1.5)
    costs = medians(
        lambda: [tensors.from_numpy(array).dtype for _ in range(10)],
        lambda: [tf.make_tensor_proto(array).dtype for _ in range(10)],
    )
    work = "`from_numpy` of them; peer: `make_tensor_proto`"
    yield Result(work, "ms", *(100 * cost for cost in costs), at_most=1.5)


def peak_of_load(path: Path) -> Result:
    graph = GraphDef()
    for number in range(300):
        node = graph.node.add(name=f"weights{number}", op="Const")
        node.attr["value"].tensor.tensor_content = bytes(1_000_000)
    dump(graph, path, "binary")
    peaks = [
        float(in_fresh_python(MEGABYTES + LOAD.format(call=call, path=str(path))))
        for call in ("load(path, GraphDef)", "GraphDef.FromString(open(path, 'rb').read())")
    ]
    work = "Peak memory of `load`, a graph of 300 MB; peer: `FromString`"
    return Result(work, "MB", *peaks, at_most=1.25)


def results() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        yield from from_and_to_dicts(path)
        yield as_messages(path, "them")
        large = features.to_example({"image": np.random.default_rng(0).bytes(100_000)})
        records.write(path, [large] * 2000)
        yield as_messages(path, "2,000 of 100 kB")
        yield from arrays()
        yield peak_of_load(path)
        records.write(path, [large] * 20_000)
        peak = float(in_fresh_python(MEGABYTES + READ_ALL.format(path=str(path))))
        yield Result("Peak memory of reading 2 GB; peer: the limit", "MB", peak, 100, at_most=1)
