import copy
import pickle

import pytest
from google.protobuf import descriptor_pool, json_format, text_format
from hypothesis import given, settings
from hypothesis import strategies as st

import tfconfig_msgs
from support import python
from support.schema import EACH_CLASS, MESSAGE_CLASSES, UNKNOWN, messages
from tfconfig_msgs import (
    ConfigProto,
    GPUOptions,
    RunOptions,
    dumps,
    fields,
    from_tensorflow,
    loads,
    pb,
    to_tensorflow,
)
from tfconfig_msgs._lenses.names import lens_name
from tfconfig_msgs.codec._any import pool_for
from tfconfig_msgs.codec._internal import message_class


@pytest.mark.parametrize("cls", EACH_CLASS)
@settings(max_examples=8)
@given(data=st.data())
def test_round_trips(cls, data):
    message = data.draw(messages(cls))
    pool = {"descriptor_pool": pool_for(cls.DESCRIPTOR)}  # For what an Any holds.
    assert text_format.Parse(text_format.MessageToString(message, **pool), cls(), **pool) == message
    assert json_format.Parse(json_format.MessageToJson(message, **pool), cls(), **pool) == message

    message.MergeFromString(UNKNOWN)
    copies = [
        cls.FromString(message.SerializeToString()),
        copy.copy(message),
        copy.deepcopy(message),
    ]
    copies += [pickle.loads(pickle.dumps(message, protocol)) for protocol in (2, 5)]
    for other in copies:
        assert type(other) is cls
        assert other == message
        assert other.SerializeToString().endswith(UNKNOWN)


def test_every_message_with_every_field():
    for cls in MESSAGE_CLASSES:
        lenses = getattr(fields, cls.__module__.rpartition(".")[2].removesuffix("_pb2"))
        message = cls()
        for field in cls.DESCRIPTOR.fields if cls.__name__ != "Any" else []:
            lens = getattr(lenses, lens_name(field.name))
            value = lens.get(cls())
            message &= lens.set(
                value
                or {
                    bool: True,
                    int: 0 if field.enum_type else 1,
                    float: 0.5,
                    str: "a",
                    bytes: b"a",
                }.get(type(value), value)
            )
        assert pickle.loads(pickle.dumps(message)) == message
        for format in "binary", "text", "json":
            assert loads(dumps(message, format), cls, format) == message


def test_wire_bytes_are_tensorflows():
    config = ConfigProto(intra_op_parallelism_threads=3, gpu_options={"allow_growth": True})
    assert config.SerializeToString() == bytes([2 << 3, 3, 6 << 3 | 2, 2, 4 << 3, 1])
    assert config.DESCRIPTOR.full_name == "tensorflow.ConfigProto"


def test_nested_class_unpickles_in_a_fresh_process():
    message = GPUOptions.Experimental.VirtualDevices(priority=[3])
    source = "import pickle, sys; m = pickle.loads(bytes.fromhex(sys.argv[1])); print(type(m), m.priority)"
    assert python(source, pickle.dumps(message).hex()) == (
        "<class 'tfconfig_msgs.pb.config_pb2.GPUOptions.Experimental.VirtualDevices'> [3]\n"
    )


def test_the_default_pool_is_left_alone():
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("tensorflow.ConfigProto")


def test_enums():
    assert RunOptions.FULL_TRACE == RunOptions.TraceLevel.Value("FULL_TRACE") == 3
    assert pb.types_pb2.DataType.Name(pb.types_pb2.DT_FLOAT) == "DT_FLOAT"


def test_top_level_has_the_three_files():
    for module in pb.config_pb2, pb.step_stats_pb2, pb.log_memory_pb2:
        for name in module.DESCRIPTOR.message_types_by_name:
            assert getattr(tfconfig_msgs, name) is getattr(module, name)
    assert tfconfig_msgs.RewriterConfig is pb.rewriter_config_pb2.RewriterConfig
    assert tfconfig_msgs.RPCOptions is pb.rpc_options_pb2.RPCOptions is pb.config_pb2.RPCOptions
    assert pb.rpc_options_pb2.DESCRIPTOR.name == "xla/tsl/protobuf/rpc_options.proto"
    assert not hasattr(tfconfig_msgs, "ConfigPorto")


def test_a_short_name_prefers_the_package_tensorflow():
    assert message_class("StatusProto") is pb.status_pb2.StatusProto
    assert message_class("tensorflow.serving.StatusProto") is pb.serving_status_pb2.StatusProto
    assert message_class("PredictRequest") is pb.serving_predict_pb2.PredictRequest


def test_parts_load_on_first_use():
    source = "import sys, tfconfig_msgs; print([m for m in sys.modules if 'protobuf' in m])"
    assert python(source) == "[]\n"


def test_conversions_refuse_other_types():
    with pytest.raises(TypeError, match=r"expected a tensorflow\.ConfigProto, got a .*RunOptions"):
        from_tensorflow(RunOptions(), ConfigProto)
    with pytest.raises(TypeError, match="got bytes"):
        from_tensorflow(b"", ConfigProto)
    with pytest.raises(TypeError, match="message class"):
        from_tensorflow(ConfigProto(), dict)
    with pytest.raises(TypeError, match="got dict"):
        to_tensorflow({})
    with pytest.raises(ModuleNotFoundError, match="tensorflow-serving-api, which is not installed"):
        to_tensorflow(pb.serving_predict_pb2.PredictRequest())
