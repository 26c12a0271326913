import copy
import pickle
from functools import reduce
from importlib import import_module

import pytest

from support import DATA, python
from support.schema import UNKNOWN
from tfconfig_msgs import (
    ConfigProto,
    GPUOptions,
    MemoryLogStep,
    RewriterConfig,
    RPCOptions,
    RunMetadata,
    RunOptions,
    StepStats,
    ThreadPoolOptionProto,
    updated,
)
from tfconfig_msgs.fields import attr_value as A
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import full_type as F
from tfconfig_msgs.fields import log_memory as L
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.fields import step_stats as S
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.full_type_pb2 import FullTypeDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef


def two_devices():
    return StepStats(
        dev_stats=[
            {"device": "a", "node_stats": [{"node_name": "x"}, {"node_name": "y"}]},
            {"device": "b", "node_stats": [{"node_name": "z"}]},
        ]
    )


def test_every_haskell_name_is_there():
    rows = [line.split("\t") for line in (DATA / "haskell-lenses.tsv").read_text().splitlines()[1:]]
    assert len(rows) == 187
    for module, _, name in rows:
        assert name in import_module(f"tfconfig_msgs.fields.{module}").__all__


def test_building_a_config():
    config = ConfigProto() & C.gpuOptions.allowGrowth.set(True) & C.deviceCount.at("GPU").set(1)
    assert config == ConfigProto(gpu_options={"allow_growth": True}, device_count={"GPU": 1})


def test_chains_cross_files():
    config = ConfigProto() & C.graphOptions.rewriteOptions.constantFolding.set(RewriterConfig.OFF)
    assert config.graph_options.rewrite_options.constant_folding == RewriterConfig.OFF
    assert C.compressionLevel.get(RPCOptions(compression_level=2)) == 2


def test_updated_applies_in_order():
    pool = updated(
        ThreadPoolOptionProto(), C.numThreads.set(2), C.numThreads.modify(lambda n: n * 5)
    )
    assert pool.num_threads == 10
    assert updated(pool) == pool
    assert updated(pool) is not pool
    with pytest.raises(TypeError, match="set"):
        updated(pool, C.numThreads)


def test_a_pickle_of_updated_names_the_public_package():
    assert pickle.dumps(updated, protocol=0).startswith(b"ctfconfig_msgs\nupdated\n")


def test_a_name_serves_each_owner_with_its_own_type():
    assert MemoryLogStep() & L.stepId.set(1) & L.handle.set("h") == MemoryLogStep(
        step_id=1, handle="h"
    )
    assert type(C.experimental.get(RunOptions())) is RunOptions.Experimental
    assert C.experimental.useUnifiedMemory.get(GPUOptions()) is False
    assert C.priority.get(GPUOptions.Experimental.VirtualDevices(priority=[1])) == [1]
    assert C.priority.get(RunOptions.Experimental.RunHandlerPoolOptions(priority=1)) == 1
    assert C.value.get(ConfigProto.DeviceCountEntry(value=4)) == 4
    assert not hasattr(N, "key")


def test_reading_changes_nothing():
    config, node = ConfigProto(), NodeDef()
    assert C.deviceCount.at("GPU").get(config) is None
    assert C.maybe_gpuOptions.get(config) is None
    assert C.maybe_gpuOptions.experimental.virtualDevices.get(config) == []
    assert N.attr.at("T").list.i.get(node) == []
    assert N.attr.at("T").get(node) is None
    C.deviceFilters.get(config).append("x")
    C.deviceCount.get(config)["x"] = 1
    assert config.ByteSize() == node.ByteSize() == 0


@pytest.mark.parametrize(
    "update",
    [
        C.gpuOptions.allowGrowth.set(False),
        C.gpuOptions.set(GPUOptions()),
        C.gpuOptions.maybe_experimental.set(None),
    ],
    ids=repr,
)
def test_writing_creates_the_parent(update):
    assert (ConfigProto() & update).SerializeToString() == b"\x32\x00"


def test_map_values():
    node = NodeDef() & N.attr.at("b").i.set(2) & N.attr.at("a").set(AttrValue(i=1))
    assert N.attr.each.i.collect(node) == [1, 2]
    assert N.attr.each.i.collect(node & N.attr.each.i.modify(lambda i: -i)) == [-1, -2]
    assert list(N.attr.get(node & N.attr.at("a").set(None) & N.attr.at("c").set(None))) == ["b"]
    with pytest.raises(TypeError):
        node & N.attr.each.set(None)


def test_a_map_is_read_and_modified_in_key_order():
    # Enough keys that protobuf's own order, which varies, is never the sorted one.
    config = ConfigProto(device_count={key: ord(key) for key in "qwertyuiopasdfghjklzxcvbnm"})
    codes, seen = list(range(ord("a"), ord("z") + 1)), []
    assert list(C.deviceCount.get(config).items()) == [(chr(code), code) for code in codes]
    assert C.deviceCount.each.collect(config) == codes
    assert config & C.deviceCount.each.modify(lambda code: seen.append(code) or code) == config
    assert seen == codes


def test_indices():
    config = ConfigProto(device_filters=["a", "b"])
    assert C.deviceFilters.at(-1).get(config) == "b"
    assert (config & C.vec_deviceFilters.at(0).set("c")).device_filters == ["c", "b"]
    with pytest.raises(IndexError, match="no index 2 in device_filters"):
        C.deviceFilters.at(2).get(config)
    with pytest.raises(IndexError):
        config & C.deviceFilters.at(2).set("c")
    with pytest.raises(IndexError):
        StepStats() & S.devStats.at(0).device.set("c")


def test_traversals():
    names = S.devStats.each.nodeStats.each.nodeName
    assert names.collect(two_devices()) == ["x", "y", "z"]
    assert names.collect(two_devices() & names.modify(str.upper)) == ["X", "Y", "Z"]
    assert names.collect(two_devices() & names.set("n")) == ["n"] * 3
    assert S.devStats.each.nodeStats.at(0).nodeName.collect(two_devices()) == ["x", "z"]
    with pytest.raises(AttributeError, match="collect"):
        names.get(two_devices())


def test_a_path_may_be_put_together_from_text():
    path = "nodeStats.each.nodeName"
    names = reduce(getattr, path.split("."), S.devStats.at(0))
    assert names.collect(two_devices()) == ["x", "y"]


def test_an_empty_traversal_writes_nothing():
    assert (RunMetadata() & C.stepStats.devStats.each.device.set("x")).ByteSize() == 0
    assert (NodeDef() & N.attr.at("T").list.i.each.set(1)).ByteSize() == 0


def test_then():
    metadata = RunMetadata(step_stats=two_devices())
    assert C.maybe_stepStats.then(S.devStats.each).then(S.device).collect(metadata) == ["a", "b"]
    assert C.gpuOptions.then(C.experimental).nodeId.get(ConfigProto()) == 0
    with pytest.raises(TypeError, match="ThreadPoolOptionProto"):
        C.gpuOptions.then(C.numThreads)


@pytest.mark.parametrize(
    "devices",
    [C.stepStats.then(S.devStats.each.device), C.stepStats.devStats.each.then(S.device)],
    ids=["lens then traversal", "traversal then lens"],
)
def test_then_with_a_traversal_gives_a_traversal(devices):
    assert devices.collect(RunMetadata(step_stats=two_devices())) == ["a", "b"]
    assert repr(devices) == "<traversal stepStats.devStats.each.device>"
    with pytest.raises(AttributeError, match="collect"):
        devices.get(RunMetadata())


def test_then_with_two_lenses_gives_a_lens():
    growth = C.gpuOptions.then(C.allowGrowth)
    assert growth.get(ConfigProto(gpu_options={"allow_growth": True})) is True
    assert repr(growth) == "<lens gpuOptions.allowGrowth>"


def test_clearing_an_inactive_case_keeps_the_oneof():
    assert AttrValue(i=3) & A.maybe_s.set(None) == AttrValue(i=3)
    assert AttrValue(i=3) & A.type.set(1) == AttrValue(type=1)


def test_results_share_nothing():
    options, pool, kept = GPUOptions(), ThreadPoolOptionProto(), []
    config = ConfigProto() & C.gpuOptions.set(options) & C.sessionInterOpThreadPool.set([pool])
    config &= C.gpuOptions.modify(lambda given: kept.append(given) or given)
    config = updated(
        config, C.sessionInterOpThreadPool.modify(lambda given: kept.extend(given) or given)
    )
    expected = copy.deepcopy(config)
    options.allow_growth = kept[0].allow_growth = True
    pool.num_threads = kept[1].num_threads = 1
    assert config == expected


def test_an_update_can_be_used_twice():
    filters = ["a"]
    updates = C.deviceFilters.set(filters), C.deviceFilters.set(iter(["a"]))
    filters.clear()
    assert [(ConfigProto() & update).device_filters for update in updates * 2] == [["a"]] * 4


def test_an_update_does_not_follow_later_changes_to_a_dict():
    counts = {"GPU": 1}
    update = C.deviceCount.set(counts)
    counts.update(GPU=2, CPU=2)
    assert ConfigProto() & update == ConfigProto(device_count={"GPU": 1})


def test_modify_may_return_a_part_of_its_argument():
    nested = FullTypeDef(args=[{"args": [{"i": 7}]}])
    assert nested & F.args.at(0).modify(lambda arg: arg.args[0]) == FullTypeDef(args=[{"i": 7}])
    assert S.devStats.each.device.collect(two_devices() & S.devStats.modify(lambda d: d[::-1])) == [
        "b",
        "a",
    ]


def test_unknown_fields_survive_at_depth():
    stats = two_devices()
    stats.dev_stats[1].MergeFromString(UNKNOWN)
    for update in (
        S.devStats.modify(list),
        S.devStats.each.device.set(""),
        S.devStats.each.modify(copy.copy),
    ):
        assert (stats & update).SerializeToString().endswith(UNKNOWN)


@pytest.mark.parametrize(
    ("update", "error", "text"),
    [
        (C.deviceFilters.set("/cpu:0"), TypeError, "device_filters: expected a list, got str"),
        (C.vec_deviceFilters.modify("".join), TypeError, "got str"),
        (C.deviceFilters.set(["a", 1]), TypeError, "device_filters"),
        (C.deviceCount.set({"a": 1, "b": "x"}), TypeError, "device_count"),
        (C.deviceCount.set([("a", 1)]), TypeError, "expected a dict"),
        (C.gpuOptions.set(None), TypeError, "expected GPUOptions, got NoneType"),
        (C.gpuOptions.set(RunOptions()), TypeError, "expected GPUOptions, got RunOptions"),
        (C.graphOptions.rewriteOptions.remapping.set(False), TypeError, "expected a Toggle"),
        (C.placementPeriod.set(2**40), ValueError, "placement_period"),
        (C.allowGrowth.set(True), TypeError, "allowGrowth: expected GPUOptions, got ConfigProto"),
        (L.stepId.set(1), TypeError, "MemoryLogStep or MemoryLogTensorAllocation or"),
        (C.deviceFilters.each.modify(lambda _: 1 / 0), ZeroDivisionError, "division"),
    ],
)
def test_a_failed_update_changes_nothing(update, error, text):
    config = ConfigProto(device_filters=["kept"], device_count={"CPU": 1})
    expected = copy.deepcopy(config)
    with pytest.raises(error, match=text):
        updated(config, C.logDevicePlacement.set(True), update)
    assert config == expected


def test_misuse_is_explained():
    with pytest.raises(TypeError, match="expected GPUOptions, got the class GPUOptions"):
        C.allowGrowth.get(GPUOptions)
    with pytest.raises(TypeError, match="only a message"):
        1 & C.allowGrowth.set(True)
    with pytest.raises(TypeError, match="index"):
        C.deviceCount.at(0)
    with pytest.raises(AttributeError, match="allowGrwoth"):
        _ = C.gpuOptions.allowGrwoth
    assert {"allowGrowth", "maybe_experimental", "get"} <= set(dir(C.gpuOptions))


def test_a_key_is_never_source():
    key = '"]); raise SystemExit #\n'
    assert N.attr.at(key).i.get(NodeDef() & N.attr.at(key).i.set(1)) == 1


def test_first_import_from_eight_threads():
    source = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-6)
start = threading.Barrier(8)
def work(n):
    start.wait()
    import tfconfig_msgs
    getattr(tfconfig_msgs.fields, ["step_stats", "log_memory", "graph", "config"][n % 4])
    from tfconfig_msgs import ConfigProto
    from tfconfig_msgs.fields import config as C
    lens = C.gpuOptions.experimental.nodeId
    return lens.get(ConfigProto() & lens.set(n))
print(list(ThreadPoolExecutor(8).map(work, range(8))))
"""
    for _ in range(5):
        assert python(source) == "[0, 1, 2, 3, 4, 5, 6, 7]\n"
