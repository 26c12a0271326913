"""Checked, never run. Exactly the lines marked `rejected` must be errors."""

from typing_extensions import assert_type

from tfconfig_msgs import (
    Change,
    ConfigProto,
    Finding,
    RunMetadata,
    RunOptions,
    check,
    diff,
    dumps,
    edit,
    from_dict,
    to_dict,
    load,
    loads,
    memory,
    steps,
    tpu,
)
from tfconfig_msgs.pb import types_pb2

config = ConfigProto()
assert_type(load("run.pb", RunOptions), RunOptions)
assert_type(loads("0803", RunOptions, "hex"), RunOptions)
assert_type(dumps(config, "binary"), bytes)
assert_type(dumps(config, "rust"), str)
assert_type(load("prod.json", ConfigProto, onto=config), ConfigProto)
assert_type(from_dict(to_dict(config), ConfigProto, onto=config), ConfigProto)
assert_type(edit(config, "placement_period=1", unset=["gpu_options"]), ConfigProto)
assert_type(dumps(config, "go", name="Config", package="serving"), str)
assert_type(check(config, gpus=1), list[Finding])
assert_type(diff(config, config), list[Change])
assert_type(steps.summarize(RunMetadata()).total_us("kernel"), float)
assert_type(steps.summarize(RunMetadata()).ops[0].count, int)
assert_type(next(memory.read("log")).line, int)
assert_type(memory.profile("log").allocators["cpu"].peak_bytes, int)
assert_type(memory.profile("log").allocators["cpu"].growth[0].bytes_per_call, int | None)
assert_type(memory.failures("log")[0].by_kernel, dict[str, int])

graph = tpu.Graph()
x = graph.placeholder("x", types_pb2.DT_FLOAT, [8])
groups = graph.constant([[0, 1]])
assert_type(tpu.ops.cross_replica_sum(x, groups, name="total"), tpu.Tensor)
assert_type(tpu.ops.tpu_replicated_output(x, 2), list[tpu.Tensor])
assert_type(
    tpu.ops.retrieve_tpu_embedding_adam_parameters(1, 0, 0, graph=graph).momenta, tpu.Tensor
)
assert_type(tpu.ops.configure_tpu_embedding(config, graph=graph), tpu.Node)

dumps(config, "yaml")  # rejected
dumps(config, "binary", name="config")  # rejected
from_dict("placement_period: 1", ConfigProto)  # rejected
edit(config, ["placement_period=1"])  # rejected
wrong: RunOptions = loads("", RunOptions, onto=config)  # rejected
check(RunOptions())  # rejected
steps.summarize(config)  # rejected
steps.summarize(RunMetadata()).total_us("kernels")  # rejected
graph.placeholder("x", 1)  # rejected
tpu.ops.cross_replica_sum(x)  # rejected
tpu.ops.cross_replica_sum(x, [[0, 1]])  # rejected
tpu.ops.cross_replica_sum(x, groups, "total")  # rejected
tpu.ops.tpu_replicated_input(x)  # rejected
tpu.ops.tpu_replicated_output(x, "2")  # rejected
tpu.ops.shutdown_distributed_tpu()  # rejected

from tfconfig_msgs import check_together  # noqa: E402

assert_type(check(config, tensorflow="2.4", ignore=["no-cpu"]), list[Finding])
assert_type(check_together(config, config, gpus=1, tensorflow="2.4", ignore=()), list[Finding])
assert_type(check_together(config, run_options=RunOptions())[0].config_index, int)
check(config, tensorflow=2.4)  # rejected
check_together(config, RunOptions())  # rejected
check_together([config, config])  # rejected
