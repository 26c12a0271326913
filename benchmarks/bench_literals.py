"""XLA literals, against Python lists."""

from collections.abc import Iterator

import numpy as np

from harness import Result, cpu_seconds, fastest
from tfconfig_msgs import xla


def results() -> Iterator[Result]:
    array = np.random.default_rng(0).random((4000, 4000), np.float32)

    def through_lists() -> object:
        literal = xla.pb.xla_data_pb2.LiteralProto(f32s=array.ravel().tolist())
        return np.array(literal.f32s[:], np.float32).reshape(array.shape)

    ours = cpu_seconds(lambda: xla.from_literal(xla.to_literal(array)))
    costs = fastest(ours, cpu_seconds(through_lists), rounds=5)
    work = "64 MB of float32 to a literal and back; peer: through lists"
    yield Result(work, "s", *costs, times_as_fast=5)
