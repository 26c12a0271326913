import math
from itertools import pairwise

import pytest
from hypothesis import given

from support.schema import messages
from tfconfig_msgs import (
    Change,
    ConfigProto,
    GPUOptions,
    MemoryLogStep,
    OptimizerOptions,
    RunOptions,
    diff,
    show,
    sort_key,
)
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.pb.tensor_pb2 import TensorProto

ASCENDING = {
    "declaration order, not number order": [
        GPUOptions(allocator_type="z"),
        GPUOptions(allow_growth=True),
    ],
    "absent before empty": [ConfigProto(), ConfigProto(gpu_options={})],
    "a prefix first": [ConfigProto(device_filters=f) for f in ([], ["a"], ["a", "a"], ["b"])],
    "maps by sorted pairs": [
        ConfigProto(device_count=d) for d in ({"b": 0, "a": 1}, {"a": 2}, {"b": 0})
    ],
    "unknown enum numbers last": [OptimizerOptions(opt_level=n) for n in (-1, 0, -9, 9)],
    "oneofs by case": [
        AttrValue(),
        AttrValue(s=b"z"),
        AttrValue(i=-1),
        AttrValue(i=0),
        AttrValue(list={}),
    ],
    "NaN last": [AttrValue(f=f) for f in (-math.inf, 0, math.inf, math.nan)],
    "unknown fields last": [
        MemoryLogStep.FromString(data)
        for data in (b"", b"\x18\x01", b"\x18" + b"\xff" * 9 + b"\x01", b"\x1a\x00", b"\x08\x01")
    ],
}


@pytest.mark.parametrize("ascending", ASCENDING.values(), ids=ASCENDING)
def test_order(ascending):
    assert all(sort_key(low) < sort_key(high) for low, high in pairwise(ascending))


@given(messages(ConfigProto), messages(ConfigProto))
def test_key_and_diff_agree_with_equality(one, other):
    again = ConfigProto.FromString(one.SerializeToString())
    assert len({sort_key(one), sort_key(again), sort_key(other)}) == (1 if one == other else 2)
    assert diff(one, again) == []
    assert bool(diff(one, other)) == (one != other)
    assert diff(other, one) == [Change(c.path, c.new, c.old) for c in diff(one, other)]


@pytest.mark.parametrize(
    ("message", "text"),
    [
        (MemoryLogStep(), "{}"),
        (MemoryLogStep(step_id=1, handle="h"), '{step_id: 1 handle: "h"}'),
        (MemoryLogStep(handle='é"\n'), r'{handle: "\303\251\"\n"}'),
        (
            GPUOptions(allow_growth=True, allocator_type="x"),
            '{allocator_type: "x" allow_growth: true}',
        ),
        (ConfigProto(gpu_options={}), "{gpu_options { }}"),
        (
            ConfigProto(device_count={"GPU": 0, "CPU": 2}),
            '{device_count { key: "CPU" value: 2 } device_count { key: "GPU" }}',
        ),
        (OptimizerOptions(opt_level=-1, global_jit_level=9), "{opt_level: L0 global_jit_level: 9}"),
        (AttrValue(i=0), "{i: 0}"),
        (AttrValue(f=(2 - 2**-23) * 2**127), "{f: 3.4028235e38}"),
        (
            AttrValue(list={"f": [0.1, 0.01, 1e7, 12.5e-3, 2, -math.inf]}),
            "{list { f: 0.1 f: 1.0e-2 f: 1.0e7 f: 1.25e-2 f: 2.0 f: -Infinity }}",
        ),
        (GPUOptions(per_process_gpu_memory_fraction=-0.0), "{}"),
        (
            MemoryLogStep.FromString(b"\x18\x05\x22\x02\x08\x01\x2a\x01\xff\x08\x01"),
            r'{step_id: 1 3: 5 4 { 1: 1 } 5: "\377"}',
        ),
    ],
)
def test_show(message, text):
    assert show(message) == text


def test_diff_spells_paths_and_values():
    old = ConfigProto(
        device_count={"CPU": 1}, device_filters=["a", "b"], graph_options={"optimizer_options": {}}
    )
    new = ConfigProto(
        device_count={"CPU": 1, "GPU": 0},
        intra_op_parallelism_threads=4,
        device_filters=["c"],
        gpu_options={"experimental": {"virtual_devices": [{"memory_limit_mb": [0.1]}]}},
        graph_options={"optimizer_options": {"opt_level": "L0"}},
        rpc_options={},
    )
    new.graph_options.MergeFromString(b"\xf8\x07\x05")
    assert [(c.path, c.old, c.new) for c in diff(old, new)] == [
        ('device_count["GPU"]', None, 0),
        ("intra_op_parallelism_threads", 0, 4),
        ("device_filters[0]", "a", "c"),
        ("device_filters[1]", "b", None),
        ("gpu_options.experimental.virtual_devices[0].memory_limit_mb[0]", None, 0.1),
        ("graph_options.optimizer_options.opt_level", "L1", "L0"),
        ("graph_options.<unknown field 127>", None, (5,)),
        ("rpc_options", None, type(new.rpc_options)()),
    ]


def test_diff_of_oneofs_and_nan():
    old, new = (
        NodeDef(attr={"a": AttrValue(i=0), "n": AttrValue(f=math.nan)}),
        NodeDef(attr={"a": AttrValue(b=False), "n": AttrValue(f=math.nan)}),
    )
    assert diff(old, new) == [Change('attr["a"].i', 0, None), Change('attr["a"].b', None, False)]


def test_diff_needs_one_type():
    with pytest.raises(TypeError, match="RunOptions"):
        diff(ConfigProto(), RunOptions())


def graph(*names):
    return GraphDef(node=[{"name": name, "op": "A"} for name in names])


def test_nodes_are_matched_by_name():
    old, new = graph("a", "b", "c"), graph("new", "a", "c")
    new.node[2].op = "B"
    assert diff(old, new) == [
        Change("node[1]", old.node[1], None),
        Change("node[0]", None, new.node[0]),
        Change("node[2].op", "A", "B"),
    ]
    functions = [{"function": [{"node_def": one.node}]} for one in (old, graph("x", "a", "b", "c"))]
    (change,) = diff(*(GraphDef(library=one) for one in functions))
    assert (change.path, change.new.name) == ("library.function[0].node_def[0]", "x")


def test_a_new_order_of_nodes_is_one_change():
    assert diff(graph(*"abc"), graph(*"cab")) == [Change("node", tuple("abc"), tuple("cab"))]


def test_nodes_with_one_name_are_matched_by_index():
    assert diff(graph(*"aa"), graph(*"ba")) == [Change("node[0].name", "a", "b")]
    assert diff(graph(*"ba"), graph(*"aa")) == [Change("node[0].name", "b", "a")]


def test_a_list_of_scalars():
    nan = float("nan")
    old, new = TensorProto(float_val=[nan, 0.1, nan, 1]), TensorProto(float_val=[nan, 0.2, 0])
    paths = [f"float_val[{n}]" for n in (1, 2, 3)]
    assert [change.path for change in diff(old, new)] == paths
    assert diff(old, new)[::2] == [Change(paths[0], 0.1, 0.2), Change(paths[2], 1, None)]
