"""`present` skips what is absent, so a traversal through it obeys the laws."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.schema import messages
from tfconfig_msgs import ConfigProto
from tfconfig_msgs.fields import attr_value as A
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import graph as G
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef

ATTRS = st.dictionaries(
    st.sampled_from("abc"),
    messages(AttrValue, depth=1)
    | st.builds(AttrValue, i=st.integers(0, 3))
    | st.builds(AttrValue, tensor=st.just({"version_number": 1}))
    | st.builds(AttrValue, list=st.just({"i": [1, 2]})),
)
GRAPHS = st.builds(
    GraphDef,
    node=st.lists(
        st.builds(NodeDef, attr=ATTRS, input=st.lists(st.just("x"), max_size=3)), max_size=3
    ),
)
NODES = G.node.each


def attrs(graph, case, key=None):
    found = (node.attr[k] for node in graph.node for k in sorted(node.attr) if key in (k, None))
    return [getattr(attr, case) for attr in found if attr.WhichOneof("value") == case]


@pytest.mark.parametrize(
    ("traversal", "by_hand"),
    [
        (NODES.attr.each.maybe_i.present, lambda g: attrs(g, "i")),
        (NODES.attr.at("a").present.maybe_i.present, lambda g: attrs(g, "i", "a")),
        (NODES.attr.at("a").maybe_i.present, lambda g: attrs(g, "i", "a")),
        (NODES.attr.each.maybe_tensor.present.versionNumber, lambda g: [t.version_number for t in attrs(g, "tensor")]),
        (NODES.attr.each.list.i.at(1).present, lambda g: [n for one in attrs(g, "list") for n in one.i[1:2]]),
        (NODES.attr.at("b").list.i.at(-2).present, lambda g: [n for one in attrs(g, "list", "b") for n in one.i[-2:-1]]),
        (G.node.at(1).present.then(N.attr.each.maybe_i.present), lambda g: attrs(GraphDef(node=g.node[1:2]), "i")),
    ],
)  # fmt: skip
@settings(max_examples=30)
@given(graph=GRAPHS)
def test_the_traversal_laws(traversal, by_hand, graph):
    def first(number):
        return number % 5

    def second(number):
        return number // 2 + 1

    before = graph.SerializeToString(deterministic=True)
    assert traversal.collect(graph) == by_hand(graph)
    assert graph & traversal.modify(lambda same: same) == graph
    in_turn = graph & traversal.modify(first) & traversal.modify(second)
    assert in_turn == graph & traversal.modify(lambda n: second(first(n)))
    assert by_hand(in_turn) == [second(first(n)) for n in by_hand(graph)]
    assert by_hand(graph & traversal.set(0)) == [0] * len(by_hand(graph))
    assert graph.SerializeToString(deterministic=True) == before


def test_without_it_writing_creates():
    graph = GraphDef(node=[NodeDef(attr={"a": AttrValue(i=1)})])
    changed = graph & NODES.attr.each.maybe_tensor.dtype.modify(lambda same: same)
    assert changed.node[0].attr["a"].WhichOneof("value") == "tensor"
    assert sorted((graph & NODES.attr.at("c").s.set(b"x")).node[0].attr) == ["a", "c"]
    assert graph & NODES.attr.at("c").present.s.set(b"x") == graph


def test_a_default_is_present():
    config = ConfigProto(device_count={"GPU": 0})
    assert C.deviceCount.at("GPU").present.collect(config) == [0]
    assert C.deviceCount.at("CPU").present.collect(config) == []
    assert A.maybe_b.present.collect(AttrValue(b=False)) == [False]


def test_it_is_a_value_like_any_traversal():
    traversal = N.attr.at("T").present
    assert pickle.loads(pickle.dumps(traversal)) == traversal != N.attr.at("U").present
    assert repr(traversal) == "<traversal attr.at('T').present>"
    assert traversal.__doc__.startswith('NodeDef.attr["T"]: AttrValue\n')
    assert "present" in dir(N.attr.at("T"))
    assert not hasattr(traversal, "get")


@pytest.mark.parametrize("lens", [N.name, A.tensor, N.input, N.input.each, N.attr.each], ids=repr)
def test_it_follows_only_what_can_be_absent(lens):
    with pytest.raises(AttributeError, match="follows a `maybe_` lens or `at`"):
        lens.present  # noqa: B018
    assert "present" not in dir(lens)


@pytest.mark.parametrize(
    "absent",
    [
        NODES.attr.at("t").present.maybe_tensor,
        NODES.attr.at("i").maybe_i,
        NODES.attr.at("t"),
        NODES.attr.at("t").where(bool),
        NODES.attr.at("t").present.maybe_tensor.present.maybe_tensorShape,
        C.deviceCount.at("GPU"),
    ],
    ids=repr,
)
def test_none_does_not_pass_through_it(absent):
    attrs = {"t": AttrValue(tensor={"tensor_shape": {}}), "i": AttrValue(i=1)}
    message = GraphDef(node=[NodeDef(attr=attrs)])
    if "deviceCount" in repr(absent):
        message = ConfigProto(device_count={"GPU": 1})
    for traversal in absent.present, absent.present.where(lambda _: True), absent.present.present:
        for update in traversal.set(None), traversal.modify(lambda _: None):
            with pytest.raises(TypeError, match="cannot set"):
                message & update
    assert absent.present.collect(message & absent.set(None)) == []
