"""`&` of updates, `append` and `where`."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.schema import messages
from tfconfig_msgs import ConfigProto, RunMetadata, RunOptions, StepStats, updated
from tfconfig_msgs.fields import attr_value as A
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.fields import step_stats as S
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.node_def_pb2 import NodeDef

UPDATES = st.sampled_from(
    [
        C.deviceFilters.set(["a"]),
        C.deviceFilters.append("b"),
        C.deviceFilters.each.modify(str.upper),
        C.gpuOptions.allowGrowth.set(True),
        C.maybe_gpuOptions.set(None),
    ]
)


@given(messages(ConfigProto), UPDATES, UPDATES, UPDATES)
def test_joined_updates_apply_in_order(config, a, b, c):
    assert config & (a & b & c) == config & (a & (b & c)) == ((config & a) & b) & c
    assert updated(config, a & b, c) == config & a & b & c


def test_only_updates_can_be_joined():
    with pytest.raises(TypeError):
        C.allowGrowth.set(True) & C.allowGrowth
    with pytest.raises(TypeError, match="expected GPUOptions, got ConfigProto"):
        ConfigProto() & (C.placementPeriod.set(1) & C.allowGrowth.set(True))


def test_append_reaches_every_list():
    stats = StepStats(dev_stats=[{"node_stats": [{"node_name": "a"}]}, {}])
    added = stats & S.devStats.each.nodeStats.append(stats.dev_stats[0].node_stats[0])
    assert [len(device.node_stats) for device in added.dev_stats] == [2, 1]


def test_append_refuses_what_is_no_list_or_no_element():
    with pytest.raises(TypeError, match="is no list"):
        C.deviceCount.append(1)
    with pytest.raises(TypeError, match="VirtualDevices, got"):
        RunOptions.Experimental.RunHandlerPoolOptions() & C.priority.append(1)
    with pytest.raises(TypeError, match="device_filters"):
        ConfigProto() & C.deviceFilters.append(["a"])
    with pytest.raises(TypeError, match="expected a DataType, got bool"):
        AttrValue() & A.list.type.append(True)


def is_even(number):
    return number % 2 == 0


@given(st.lists(st.lists(st.integers(0, 9), max_size=4), max_size=3))
def test_where_is_a_filter(rows):
    def stats(rows):
        return StepStats(dev_stats=[{"node_stats": [{"thread_id": n} for n in r]} for r in rows])

    nodes = S.devStats.each.nodeStats.each
    doubled = [[2 * n if is_even(n) else n for n in row] for row in rows]
    for evens in (
        nodes.threadId.where(is_even),
        nodes.where(lambda n: is_even(n.thread_id)).threadId,
    ):
        assert evens.collect(stats(rows)) == [n for row in rows for n in row if is_even(n)]
        assert stats(rows) & evens.modify(lambda n: n) == stats(rows)
        assert stats(rows) & evens.modify(lambda n: 2 * n) == stats(doubled)
        # The second law holds for functions that keep the predicate true.
        twice = evens.modify(lambda n: 2 * n) & evens.modify(lambda n: n + 2)
        assert stats(rows) & twice == stats(rows) & evens.modify(lambda n: 2 * n + 2)


def test_where_on_a_single_value_a_list_and_a_map():
    config = ConfigProto(device_filters=["a", "b"], device_count={"CPU": 0, "GPU": 2})
    assert C.placementPeriod.where(bool).collect(config) == []
    assert C.deviceFilters.where(lambda names: len(names) == 2).at(1).collect(config) == ["b"]
    assert (config & C.deviceCount.each.where(bool).set(1)).device_count == {"CPU": 0, "GPU": 1}
    default = C.deviceCount.at("TPU").where(lambda count: count is None).set(8)
    assert (config & default).device_count["TPU"] == 8
    assert C.deviceCount.each.where(is_even).where(bool).collect(config) == [2]
    with pytest.raises(AttributeError, match="collect"):
        C.placementPeriod.where(bool).get(config)
    with pytest.raises(TypeError, match="takes a function"):
        C.placementPeriod.where(True)


def test_where_creates_a_parent_only_to_write_in_it():
    assert RunMetadata() & C.sessionMetadata.version.where(bool).set(1) == RunMetadata()
    assert NodeDef() & N.attr.at("T").i.where(bool).set(1) == NodeDef()
    assert NodeDef() & N.attr.at("T").i.where(is_even).set(1) == NodeDef(attr={"T": AttrValue(i=1)})


def test_keys_and_predicates_keep_their_places_through_then():
    node = NodeDef(attr={"a": AttrValue(list={"i": [1, 2, 4]})})
    lens = N.attr.at("a").where(bool).then(A.list.i.each.where(is_even))
    assert lens.collect(node) == [2, 4]
    assert N.attr.at("a").then(A.list.i.at(-1)).get(node) == 4
