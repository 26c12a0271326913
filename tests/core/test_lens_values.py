"""Lenses and updates as values: immutable, comparable, picklable and able to explain themselves."""

import copy
import operator
import pickle
import pydoc
import re
import tracemalloc
from functools import partial

import pytest

from support import python
from tfconfig_msgs import ConfigProto, GPUOptions, ThreadPoolOptionProto, fields
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.node_def_pb2 import NodeDef


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        ("C.gpuOptions.allowGrowth = True", "gpuOptions.allowGrowth.set(True)"),
        ("C.gpuOptions.allow_growth = True", "gpuOptions.allowGrowth.set(True)"),
        ("C.logDevicePlacement = True", "logDevicePlacement.set(True)"),
        ("C.deviceCount.at('GPU').value = 1", "deviceCount.at('GPU').set(1)"),
    ],
)
def test_assigning_to_a_lens_says_what_to_write(slip, advice):
    with pytest.raises(AttributeError, match=re.escape(f"write `message & {advice}`")):
        exec(slip)
    config = ConfigProto() & C.gpuOptions.allowGrowth.set(True) & C.logDevicePlacement.set(True)
    assert config == ConfigProto(gpu_options={"allow_growth": True}, log_device_placement=True)


def test_nothing_can_be_deleted_from_a_lens_or_added_to_an_update():
    with pytest.raises(AttributeError, match="cannot be changed"):
        del C.gpuOptions.allowGrowth
    with pytest.raises(AttributeError):
        C.allowGrowth.set(True).value = False


def test_a_fields_own_name_suggests_its_lens():
    for holder in C, C.gpuOptions, C.maybe_gpuOptions.where(bool):
        with pytest.raises(AttributeError, match="did you mean `allowGrowth`"):
            _ = holder.allow_growth


def test_lenses_with_one_path_are_equal():
    def made_anew():
        return [
            {C.gpuOptions.allowGrowth, C.gpuOptions.then(C.allowGrowth)},
            {C.allowGrowth},
            {C.maybe_gpuOptions.allowGrowth},
            {C.compressionLevel, fields.rpc_options.compressionLevel},
            {N.attr.at("a").i, N.attr.at("a").then(fields.attr_value.i)},
            {N.attr.at("b").i},
            {C.deviceFilters.each.where(str.isupper)},
            {C.deviceFilters.each.where(str.islower)},
            {C.name},
            {N.name},
        ]

    assert [len(group) for group in made_anew()] == [1] * 10
    assert made_anew() == made_anew()
    assert len(set().union(*made_anew())) == 10
    assert C.allowGrowth != "allowGrowth"


def test_updates_are_equal_if_they_say_the_same():
    first, second = C.deviceFilters.set(["a"]), C.deviceCount.at("GPU").set(1)
    assert len({first & second, C.deviceFilters.set(("a",)) & second}) == 1
    assert len({first, second, first & second, second & first, C.deviceFilters.set(["b"])}) == 5


def test_used_lenses_and_updates_open_in_a_fresh_process():
    pools = C.sessionInterOpThreadPool
    update = (
        C.deviceCount.at("GPU").set(1)
        & C.gpuOptions.then(C.experimental).set(GPUOptions.Experimental(node_id=2))
        & pools.append(ThreadPoolOptionProto(num_threads=3), ThreadPoolOptionProto())
        & pools.each.numThreads.where(bool).modify(partial(operator.mul, 2))
    )
    lens = pools.at(0).numThreads
    assert lens.get(ConfigProto() & update) == 6
    data = pickle.dumps([update, lens, lens.get, C])
    assert not re.search(rb"tfconfig_msgs[\w.]*\._", data)
    assert pickle.loads(data)[1] == copy.copy(lens) == copy.deepcopy(lens) == lens
    source = """
import pickle, sys
update, lens, get, C = pickle.loads(bytes.fromhex(sys.argv[1]))
from tfconfig_msgs import ConfigProto, show
config = ConfigProto() & update
print(show(config), get(config), lens == C.sessionInterOpThreadPool.at(0).numThreads)"""
    assert python(source, data.hex()) == (
        '{device_count { key: "GPU" value: 1 } gpu_options { experimental { node_id: 2 } } '
        "session_inter_op_thread_pool { num_threads: 6 } session_inter_op_thread_pool { }} 6 True\n"
    )


def test_an_update_holds_its_value_as_it_was():
    source = ConfigProto(
        gpu_options={"allow_growth": True},
        device_filters=["a"],
        device_count={"CPU": 1},
        session_inter_op_thread_pool=[{"num_threads": 1}] * 2,
    )
    expected, node = copy.deepcopy(source), NodeDef(attr={"T": AttrValue(i=1)})
    pools = source.session_inter_op_thread_pool
    update = (
        C.gpuOptions.set(source.gpu_options)
        & C.deviceFilters.set(source.device_filters)
        & C.deviceCount.set(source.device_count)
        & C.sessionInterOpThreadPool.set(pools[:1])
        & C.sessionInterOpThreadPool.append(pools[1])
    )
    attrs = N.attr.set(node.attr)
    source.gpu_options.allow_growth = False
    source.device_filters.append("b")
    source.device_count["CPU"] = pools[0].num_threads = pools[1].num_threads = node.attr["T"].i = 9
    assert ConfigProto() & update == expected
    assert (NodeDef() & attrs).attr["T"].i == 1


def test_help_shows_the_path_the_type_and_the_comment():
    def shown(lens):
        return " ".join(pydoc.render_doc(lens, renderer=pydoc.plaintext).split())

    assert "ConfigProto.gpu_options.allow_growth: bool Claim GPU memory on demand" in shown(
        C.gpuOptions.allowGrowth
    )
    assert 'ConfigProto.device_count["GPU"]: int | None Most devices' in shown(
        C.deviceCount.at("GPU")
    )
    assert "device_count: dict[str, int]" in shown(C.deviceCount)
    assert "device_filters[*]: str" in shown(C.vec_deviceFilters.each.where(bool))
    assert "opt_level: OptimizerOptions.Level.ValueType" in shown(C.optLevel)
    assert "VirtualDevices.priority: list[int] Stream priority" in shown(C.priority)
    assert "RunHandlerPoolOptions.priority: int Ops of runs" in shown(C.priority)
    assert "Since" not in shown(C.gpuOptions.allowGrowth)
    assert "Since TensorFlow 2.5. Methods" in shown(C.experimental.useTfrt)
    assert "Since TensorFlow 2.18 as part of pluggable_device_options." in shown(
        C.pluggableDeviceOptions.allowGrowth
    )


def test_distinct_keys_are_not_kept():
    node = NodeDef(attr={"5": AttrValue(i=7)})
    tracemalloc.start()
    total = sum(N.attr.at(str(key)).i.get(node) for key in range(20_000))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert (total, kept < 300_000) == (7, True)
