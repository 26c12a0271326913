import json
import math
import re

import pytest
import yaml
from google.protobuf import __version__
from google.protobuf.internal import api_implementation

from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    dumps,
    from_dict,
    loads,
    to_dict,
)
from tfconfig_msgs.pb.attr_value_pb2 import AttrValue
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.pb.tensor_pb2 import TensorProto


def test_a_dict_has_pythons_own_values():
    data = {
        "device_count": {"GPU": 0},
        "operation_timeout_in_ms": 2**40,
        "allow_soft_placement": True,
        "gpu_options": {"experimental": {"virtual_devices": [{"memory_limit_mb": [0.1]}]}},
        "graph_options": {"optimizer_options": {"opt_level": "L0", "global_jit_level": 9}},
        "cluster_def": {"job": [{"tasks": {0: "host:1"}}]},
        "rpc_options": {},
    }
    assert to_dict(ConfigProto(**data)) == data
    assert from_dict(data, ConfigProto) == ConfigProto(**data)
    assert from_dict(json.loads(json.dumps(data)), ConfigProto) == ConfigProto(**data)
    assert to_dict(AttrValue(s=b"\xff")) == {"s": b"\xff"}


LARGEST_FLOAT = (2 - 2.0**-23) * 2.0**127


@pytest.mark.parametrize("name", ["float_val", "double_val"])
@pytest.mark.parametrize(
    "value", [math.inf, -math.inf, math.nan, LARGEST_FLOAT, -LARGEST_FLOAT, 2.0**-149]
)
def test_extreme_floats_come_back(name, value):
    tensor = TensorProto(**{name: [value]})
    expected = tensor.SerializeToString()
    assert from_dict(to_dict(tensor), TensorProto).SerializeToString() == expected
    assert loads(dumps(tensor, "json"), TensorProto).SerializeToString() == expected


def test_the_largest_float_in_text_is_left_to_protobuf():
    """Old pure Python rounds it up to infinity, as messages.md says."""
    is_old_python = api_implementation.Type() == "python" and int(__version__.split(".")[0]) < 5
    held = loads("float_val: 3.4028235e+38", TensorProto).float_val[0]
    assert held == (math.inf if is_old_python else LARGEST_FLOAT)


def test_a_number_that_is_too_large_does_not_become_infinity():
    with pytest.raises(DecodeError, match="too large"):
        from_dict({"float_val": [3.4028236e38]}, TensorProto)
    with pytest.raises(DecodeError, match="too large"):
        loads('{"double_val": [1e999]}', TensorProto)


def test_a_dict_tells_of_unknown_fields():
    with pytest.warns(FormatWarning, match="lost: <unknown field 127>"):
        assert to_dict(ConfigProto.FromString(b"\xf8\x07\x05")) == {}


def pool(**fields):
    return {"session_inter_op_thread_pool": [{}, fields]}


POOL = "session_inter_op_thread_pool[1]"


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (pool(num_threads="many"), f"{POOL}.num_threads: num_threads does not take 'many'"),
        (pool(num_threads=1.5), f"{POOL}.num_threads: "),
        (pool(num_threads=2**31), f"{POOL}.num_threads: "),
        (pool(num_threads=True), f"{POOL}.num_threads: num_threads does not take true"),
        (pool(global_name=1), f"{POOL}.global_name: "),
        (pool(threads=1), f"{POOL}: ThreadPoolOptionProto has no field `threads`; did you mean `num_threads`?"),
        ({"device_count": {"GPU": "x"}}, 'device_count["GPU"]: '),
        ({"device_count": [1]}, "device_count: expected keys"),
        ({"device_filters": "/job:ps"}, "device_filters: expected a list"),
        ({"device_filters": ["a", None]}, "device_filters[1]: device_filters does not take null"),
        ({"gpu_options": {"allow_growth": "false"}}, "gpu_options.allow_growth: "),
        ({"gpu_options": {"allow_growth": 1}}, "gpu_options.allow_growth: "),
        ({"gpu_options": True}, "gpu_options: a GPUOptions"),
        ({"gpu_options": {"experimental": {"gpu_host_mem_limit_in_mb": 1e99}}}, "gpu_options.experimental.gpu_host_mem_limit_in_mb: "),
        ({"cluster_def": {"job": [{"tasks": {"x": ""}}]}}, "cluster_def.job[0].tasks: key does not take 'x'"),
        ({"graph_options": {"rewrite_options": {"remapping": "off"}}}, "graph_options.rewrite_options.remapping: RewriterConfig.Toggle has no value `off`; did you mean `OFF`?"),
    ],
)  # fmt: skip
def test_errors_give_the_path(data, error):
    for read in (
        lambda: from_dict(data, ConfigProto),
        lambda: loads(json.dumps(data), ConfigProto, "json"),
    ):
        with pytest.raises(DecodeError, match=f"^{re.escape(error)}"):
            read()


def test_one_case_of_a_oneof():
    with pytest.raises(DecodeError, match=re.escape('attr["T"].b: `i` excludes it')):
        from_dict({"attr": {"T": {"i": 1, "b": True}}}, NodeDef)
    assert from_dict({"i": None, "b": True}, AttrValue) == AttrValue(b=True)


def test_a_toggle_that_yaml_made_a_bool():
    text = "graph_options: {rewrite_options: {remapping: OFF}}"
    with pytest.raises(DecodeError, match="YAML reads a bare OFF or ON as a bool"):
        from_dict(yaml.safe_load(text), ConfigProto)
    config = from_dict(yaml.safe_load(text.replace("OFF", '"OFF"')), ConfigProto)
    assert config.graph_options.rewrite_options.remapping == 2


def test_a_dict_that_holds_itself_is_refused():
    data = {}
    data["func"] = {"attr": {"a": data}}
    with pytest.raises(DecodeError, match="more than 100 deep"):
        from_dict(data, AttrValue)
