"""Reading every value of a checkpoint, against TensorFlow's reader."""

import tempfile
from collections.abc import Iterator
from statistics import median

import numpy as np

from harness import MEGABYTES, Result, cpu_seconds, fastest, in_fresh_python
from tfconfig_msgs import checkpoints

PEAK = """
import numpy
from tfconfig_msgs import checkpoints
checkpoint = checkpoints.load({prefix!r})
before = megabytes("VmRSS")
value = checkpoint["w0"]
assert value[-1] == 1
print(megabytes("VmHWM") - before)
"""


def save(prefix: str, count: int, value: np.ndarray) -> None:
    import tensorflow as tf

    names, tensor = [f"w{number}" for number in range(count)], tf.constant(value)
    tf.raw_ops.SaveV2(
        prefix=prefix, tensor_names=names, shape_and_slices=[""] * count, tensors=[tensor] * count
    )


def reading(prefix: str, what: str, at_most: float) -> Result:
    import tensorflow as tf

    def with_tensorflow() -> dict:
        reader = tf.train.load_checkpoint(prefix)
        return {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}

    timers = map(cpu_seconds, [lambda: dict(checkpoints.load(prefix)), with_tensorflow])
    costs = fastest(*timers, rounds=7, pick=median)
    return Result(f"{what}; peer: `tf.train.load_checkpoint`", "s", *costs, at_most=at_most)


def results() -> Iterator[Result]:
    random = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        prefix = f"{folder}/ckpt"
        save(prefix, 100, random.random((1000, 1000), np.float32))
        yield reading(prefix, "400 MB in 100 tensors", 0.5)
        save(prefix, 20_000, random.random((8, 8), np.float32))
        yield reading(prefix, "20,000 tensors of 64 floats", 1)
        save(prefix, 1, np.ones(600_000_000, np.float32))
        peak = float(in_fresh_python(MEGABYTES + PEAK.format(prefix=prefix)))
        yield Result("Extra memory for one value; peer: its size", "MB", peak, 2400, at_most=1.05)
