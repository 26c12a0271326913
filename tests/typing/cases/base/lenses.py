"""Checked, never run. Exactly the lines marked `rejected` must be errors."""

from typing_extensions import assert_type

from tfconfig_msgs import (
    ConfigProto,
    DeviceStepStats,
    GPUOptions,
    Lens,
    MemoryLogRawAllocation,
    MemoryLogStep,
    NodeExecStats,
    OptimizerOptions,
    RewriterConfig,
    RPCOptions,
    RunMetadata,
    RunOptions,
    StepStats,
    ThreadPoolOptionProto,
    Traversal,
    Update,
    updated,
)
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import log_memory as L
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.fields import step_stats as S
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.node_def_pb2 import NodeDef

config, gpu, stats = ConfigProto(), GPUOptions(), StepStats()


def with_tfrt(experimental: ConfigProto.Experimental) -> ConfigProto.Experimental:
    return experimental & C.useTfrt.set(True)


def through(maybe: Lens[ConfigProto, GPUOptions | None]) -> None:
    assert_type(maybe.then(C.allowGrowth), Lens[ConfigProto, bool])


# The table of Haskell's idioms.
assert_type(C.gpuOptions.allowGrowth.get(config), bool)
assert_type(gpu & C.allowGrowth.set(True), GPUOptions)
assert_type(ThreadPoolOptionProto() & C.numThreads.modify(lambda n: n + 1), ThreadPoolOptionProto)
assert_type(
    config & C.gpuOptions.allowGrowth.set(True) & C.deviceCount.at("GPU").set(1), ConfigProto
)
assert_type(
    updated(config, C.logDevicePlacement.set(True), C.maybe_gpuOptions.set(None)), ConfigProto
)
assert_type(C.maybe_gpuOptions.get(config), GPUOptions | None)
assert_type(C.maybe_gpuOptions.allowGrowth.get(config), bool)
assert_type(C.deviceFilters.get(config), list[str])
assert_type(C.vec_deviceFilters.get(config), tuple[str, ...])
assert_type(C.deviceCount.get(config), dict[str, int])
assert_type(C.deviceCount.at("GPU").get(config), int | None)
assert_type(C.deviceCount.each.collect(config), list[int])
assert_type(C.deviceFilters.at(0).get(config), str)
assert_type(S.devStats.each.device.collect(stats), list[str])
assert_type(stats & S.devStats.each.nodeStats.each.nodeName.modify(str.upper), StepStats)
assert_type(C.stepStats.devStats.each.nodeStats.each.collect(RunMetadata()), list[NodeExecStats])
assert_type(S.devStats.at(0).get(stats), DeviceStepStats)
assert_type(N.attr.at("T").get(NodeDef()), AttrValue | None)
assert_type(N.attr.at("T").list.i.get(NodeDef()), list[int])
assert_type(C.compressionLevel.get(RPCOptions()), int)
assert_type(
    C.graphOptions.rewriteOptions.constantFolding.get(config), RewriterConfig.Toggle.ValueType
)

# Composition of lenses held in variables.
assert_type(C.gpuOptions.then(C.allowGrowth), Lens[ConfigProto, bool])
assert_type(C.maybe_gpuOptions.then(C.allowGrowth), Lens[ConfigProto, bool])
assert_type(C.stepStats.then(S.devStats.each.device), Traversal[RunMetadata, str])
assert_type(S.devStats.each.then(S.device), Traversal[StepStats, str])
assert_type(C.gpuOptions.then(C.experimental), Lens[ConfigProto, GPUOptions.Experimental])
assert_type(C.experimental.then(C.useTfrt), Lens[ConfigProto, bool])

# Names with several owners.
assert_type(MemoryLogStep() & L.stepId.set(1) & L.handle.set("h"), MemoryLogStep)
assert_type(updated(MemoryLogStep(), L.stepId.set(1), L.handle.set("h")), MemoryLogStep)
assert_type(MemoryLogRawAllocation() & L.stepId.modify(abs), MemoryLogRawAllocation)
assert_type(C.experimental.get(config), ConfigProto.Experimental)
assert_type(C.experimental.get(gpu), GPUOptions.Experimental)
assert_type(gpu & C.experimental.set(GPUOptions.Experimental()), GPUOptions)
assert_type(config & C.experimental.executorType.set("DEFAULT"), ConfigProto)
assert_type(config & C.experimental.modify(with_tfrt), ConfigProto)
assert_type(RunOptions() & C.maybe_experimental.set(None), RunOptions)
assert_type(C.priority.get(GPUOptions.Experimental.VirtualDevices()), list[int])
assert_type(C.priority.get(RunOptions.Experimental.RunHandlerPoolOptions()), int)
assert_type(C.priority.at(0).get(GPUOptions.Experimental.VirtualDevices()), int)
assert_type(C.value.get(ConfigProto.DeviceCountEntry()), int)

# Joined updates, `append` and `where`.
both = C.logDevicePlacement.set(True) & C.deviceFilters.append("/job:ps", "/job:worker")
assert_type(both, Update[ConfigProto])
assert_type(config & (both & C.experimental.useTfrt.set(True)), ConfigProto)
assert_type(L.stepId.set(1) & L.handle.set("h"), Update[MemoryLogStep])
assert_type(L.handle.set("h") & L.stepId.set(1), Update[MemoryLogStep])
raw = MemoryLogRawAllocation()
assert_type(raw & L.stepId.set(1) & L.allocatorName.set("cpu"), MemoryLogRawAllocation)
assert_type(S.devStats.each.nodeStats.append(NodeExecStats()), Update[StepStats])
assert_type(C.vec_deviceFilters.append("a"), Update[ConfigProto])
assert_type(C.priority.append(1), Update[GPUOptions.Experimental.VirtualDevices])
slow = S.devStats.each.nodeStats.each.where(lambda node: node.all_end_rel_micros > 9)
assert_type(slow.nodeName.collect(stats), list[str])
assert_type(slow.output.at(0).slot.set(1), Update[StepStats])
assert_type(C.deviceFilters.each.where(str.isupper), Traversal[ConfigProto, str])
assert_type(C.deviceFilters.where(lambda names: "a" in names).append("b"), Update[ConfigProto])
assert_type(C.deviceCount.where(bool).at("GPU").collect(config), list[int | None])
assert_type(C.maybe_gpuOptions.where(lambda g: g is None).allowGrowth.collect(config), list[bool])
assert_type(C.experimental.where(with_tfrt).useTfrt.collect(config), list[bool])
toggle: RewriterConfig.Toggle.ValueType = RewriterConfig.OFF

_ = both & C.allowGrowth.set(True)  # rejected
_ = both & C.allowGrowth  # rejected
_ = gpu & both  # rejected
_ = MemoryLogRawAllocation() & (L.stepId.set(1) & L.handle.set("h"))  # rejected
_ = C.deviceFilters.append(1)  # rejected
_ = C.deviceFilters.append(["a"])  # rejected
_ = C.deviceCount.append(1)  # rejected
_ = C.allowGrowth.append(True)  # rejected
_ = C.numThreads.where(str.isupper)  # rejected
_ = S.devStats.each.where(lambda device: device.node_name)  # rejected
_ = C.gpuOptions.where(bool).allowGrowth.get(config)  # rejected
_ = C.deviceCount.where(bool).at("GPU").get(config)  # rejected
C.gpuOptions.allowGrowth = True  # rejected

# What users write in annotations.
growth: Lens[ConfigProto, bool] = C.gpuOptions.allowGrowth
options: Lens[ConfigProto, GPUOptions] = C.gpuOptions
step: Lens[MemoryLogStep, int] = L.stepId
unstable: Lens[RunOptions, RunOptions.Experimental] = C.experimental
devices: Traversal[StepStats, str] = S.devStats.each.device
single: Traversal[ConfigProto, bool] = growth
change: Update[MemoryLogStep] = L.stepId.set(1)
assert_type(config & options.then(C.allowGrowth).set(True), ConfigProto)

wrong_value: Lens[ConfigProto, int] = C.experimental  # rejected
wrong_owner: Lens[RunOptions, bool] = C.gpuOptions.allowGrowth  # rejected
not_single: Lens[StepStats, str] = S.devStats.each.device  # rejected
_ = C.allowGrwoth  # rejected
_ = C.gpuOptions.allowGrwoth  # rejected
_ = C.experimental.allowGrowth  # rejected
_ = C.allowGrowth.set("yes")  # rejected
_ = C.deviceFilters.set("/cpu:0")  # rejected
_ = C.gpuOptions.set(None)  # rejected
_ = C.deviceCount.at(0)  # rejected
_ = C.numThreads.modify(str.upper)  # rejected
_ = C.optLevel.set(OptimizerOptions.ON_1)  # rejected
_ = C.optLevel.set(1)  # rejected
_ = C.allowGrowth.get(config)  # rejected
_ = config & C.allowGrowth.set(True)  # rejected
_ = config & L.stepId.set(1)  # rejected
_ = config & C.experimental.set(GPUOptions.Experimental())  # rejected
_ = MemoryLogRawAllocation() & L.stepId.set(1) & L.handle.set("h")  # rejected
_ = updated(config, C.logDevicePlacement.set(True), C.allowGrowth.set(True))  # rejected
_ = C.gpuOptions.then(C.numThreads)  # rejected
_ = S.devStats.each.device.get(stats)  # rejected
_ = S.devStats.each.nodeStats.at(0).get(stats)  # rejected
_ = C.stepStats.then(S.devStats.each).get(RunMetadata())  # rejected
