"""Checked, never run. Exactly the lines marked `rejected` must be errors."""

from typing_extensions import assert_type

from tfconfig_msgs import ConfigProto, GPUOptions, Traversal, features, load, records
from tfconfig_msgs.fields import attr_value as A
from tfconfig_msgs.fields import config as C
from tfconfig_msgs.fields import feature as F
from tfconfig_msgs.fields import graph as G
from tfconfig_msgs.fields import node_def as N
from tfconfig_msgs.fields import saved_model as S
from tfconfig_msgs.fields import serving_predict as P
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.pb.feature_pb2 import BytesList, FloatList, Int64List
from tfconfig_msgs.pb.graph_pb2 import GraphDef
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.pb.saved_model_pb2 import SavedModel
from tfconfig_msgs.pb.serving_predict_pb2 import PredictRequest
from tfconfig_msgs.pb.types_pb2 import DataType

graph, node = GraphDef(), NodeDef()

assert_type(A.maybe_tensor.present.dtype.collect(AttrValue()), list[DataType.ValueType])
assert_type(A.maybe_i.present.collect(AttrValue()), list[int])
assert_type(N.attr.at("T").present.collect(node), list[AttrValue])
assert_type(N.input.at(3).present.collect(node), list[str])
assert_type(G.node.at(3).present.name.collect(graph), list[str])
assert_type(G.node.each.input.at(0).present.collect(graph), list[str])
assert_type(C.deviceCount.at("GPU").present.collect(ConfigProto()), list[int])
assert_type(C.maybe_experimental.present.collect(GPUOptions()), list[GPUOptions.Experimental])
assert_type(graph & G.node.each.attr.at("c").present.maybe_s.present.modify(bytes.upper), GraphDef)
attrs: Traversal[GraphDef, AttrValue] = G.node.each.attr.at("T").present
N.attr.at("T").present.set(None)  # rejected
N.attr.at("T").present.get(node)  # rejected
N.name.present.collect(node)  # rejected
A.tensor.present.collect(AttrValue())  # rejected
G.node.each.present.collect(graph)  # rejected

assert_type(Int64List() & F.value.append(1), Int64List)
assert_type(Int64List() & F.value.set([1]) & F.value.set([]), Int64List)
assert_type(FloatList() & F.value.append(1) & F.value.append(0.5), FloatList)
assert_type(BytesList() & F.value.append(b"a"), BytesList)
floats = Int64List() & F.value.append(0.5)  # rejected

model = load("saved_model.pb", SavedModel)
assert_type(S.metaGraphs.each.signatureDef.each.methodName.collect(model), list[str])
assert_type(PredictRequest() & P.modelSpec.version.value.set(2), PredictRequest)
P.modelSpec.version.set(2)  # rejected

assert_type(next(records.read("data", Example)), Example)
assert_type(next(records.read("data", bytes)), bytes)
assert_type(records.write("data", [features.to_example({"a": [1], "b": "c", "d": None})]), int)
label: int = features.from_example(Example())["a"][0] + 1
row = {"label": 1, "name": "x"}
features.to_example(row)
records.read("data", str)  # rejected
records.write("data", ["text"])  # rejected
records.write("data", [b""], compression="zip")  # rejected
features.to_example([1])  # rejected
features.from_example(graph)  # rejected
