"""Start-up and lenses, against protobuf used by hand."""

import json
import time
import timeit
from collections.abc import Iterator
from statistics import median

from harness import MEGABYTES, Result, cpu_seconds, fastest, in_fresh_python
from tfconfig_msgs import ConfigProto, StepStats
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import step_stats as S

FLOOR = "from google.protobuf import descriptor_pool, message_factory"
OURS = """
from tfconfig_msgs import ConfigProto
from tfconfig_msgs.fields import config as C
config = ConfigProto() & C.gpuOptions.allowGrowth.set(True) & C.deviceCount.at("GPU").set(1)
config.SerializeToString()
"""
TENSORFLOW = """
from tensorflow.core.protobuf.config_pb2 import ConfigProto
ConfigProto(gpu_options={"allow_growth": True}, device_count={"GPU": 1}).SerializeToString()
"""
DISTINCT_KEYS = """
import time
from tfconfig_msgs import ConfigProto
from tfconfig_msgs.fields import config as C
m = ConfigProto(device_count=dict(GPU=1))
start = time.process_time()
for key in map(str, range(1_000_000)):
    {read}
print([time.process_time() - start, megabytes("VmHWM")])
"""


def results() -> Iterator[Result]:
    # The best of these wanders by 5% between runs, and the median does not.
    ours, floor = fastest(start_up(OURS), start_up(FLOOR), rounds=150, pick=median)
    (tensorflow,) = fastest(start_up(TENSORFLOW), rounds=3)
    work = "Start Python, build a config, serialize; peer: "
    yield Result(work + "importing protobuf", "ms", ours, floor, at_most=1.25)
    yield Result(work + "TensorFlow", "ms", ours, tensorflow)

    config = ConfigProto(gpu_options={"allow_growth": True}, device_count={"CPU": 2, "GPU": 1})
    names = {"m": config, "C": C, "lens": C.gpuOptions.allowGrowth, "ConfigProto": ConfigProto}

    def nanoseconds(*statements: str) -> list[float]:
        timers = [timeit.Timer(s, globals=names, timer=time.process_time) for s in statements]
        return fastest(*(lambda t=t: t.timeit(50_000) * 1e9 / 50_000 for t in timers), rounds=25)

    held, spelt, attribute = nanoseconds(
        "lens.get(m)", "C.gpuOptions.allowGrowth.get(m)", "m.gpu_options.allow_growth"
    )
    yield Result("`lens.get(m)`, two deep; peer: attributes", "ns", held, attribute, at_most=1.5)
    yield Result("The same, with the chain spelt out each time", "ns", spelt, attribute)
    by_hand = "c = ConfigProto(); c.CopyFrom(m); c.gpu_options.allow_growth = False"
    costs = nanoseconds("m & lens.set(False)", by_hand)
    yield Result("`m & lens.set(v)`; peer: copy and assign", "ns", *costs, at_most=2.5)

    costs = nanoseconds('C.deviceCount.at("GPU").get(m)', 'm.device_count.get("GPU")')
    yield Result("`at(key).get(m)`, inline; peer: the map's `get`", "ns", *costs, at_most=3)
    costs = nanoseconds("C.gpuOptions.then(C.allowGrowth).get(m)", "m.gpu_options.allow_growth")
    yield Result("`then(lens).get(m)`, inline; peer: attributes", "ns", *costs, at_most=3)
    by_hand = 'c = ConfigProto(); c.CopyFrom(m); c.device_count["GPU"] = 1'
    costs = nanoseconds('m & C.deviceCount.at("GPU").set(1)', by_hand)
    yield Result("`m & at(key).set(v)`, inline; peer: copy and assign", "ns", *costs, at_most=3)

    reads = "C.deviceCount.at(key).get(m)", "m.device_count.get(key)"
    sources = [MEGABYTES + DISTINCT_KEYS.format(read=read) for read in reads]
    runs = [[json.loads(in_fresh_python(source)) for source in sources] for _ in range(5)]
    ours, peer = (min(column) for column in zip(*runs, strict=True))
    yield Result(
        "`at(key).get(m)` on 1,000,000 distinct keys; peer: the same loop by hand",
        "s",
        ours[0],
        peer[0],
    )
    yield Result("Its peak memory", "MB", ours[1], peer[1], at_most=1.05)

    stats = StepStats(
        dev_stats=[{"node_stats": [{"node_name": f"n{i}"} for i in range(25_000)]}] * 4
    )
    lens = S.devStats.each.nodeStats.each.nodeName
    costs = fastest(
        cpu_seconds(lambda: lens.collect(stats)),
        cpu_seconds(lambda: [n.node_name for d in stats.dev_stats for n in d.node_stats]),
        rounds=15,
    )
    work = "`collect`, 100,000 nodes; peer: a comprehension"
    yield Result(work, "ms", *(cost * 1e3 for cost in costs), at_most=1.5)


def start_up(source: str):
    def milliseconds() -> float:
        start = time.perf_counter()
        in_fresh_python(source)
        return (time.perf_counter() - start) * 1e3

    return milliseconds
