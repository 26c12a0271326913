import re

import pytest
from google.protobuf import text_format

from support import HOSTILE
from tfconfig_msgs import ConfigProto, DecodeError, diff, edit
from tfconfig_msgs.pb.node_def_pb2 import NodeDef

START = 'device_filters: "a" device_filters: "b" device_count { key: "CPU" value: 1 }'


def config(text):
    return text_format.Merge(text, ConfigProto())


@pytest.mark.parametrize(
    ("assignments", "text"),
    [
        (["gpu_options.allow_growth=True"], "gpu_options { allow_growth: true }"),
        (["gpu_options.allow_growth = false"], "gpu_options { }"),
        (["gpu_options={allow_growth: true}"], "gpu_options { allow_growth: true }"),
        (["gpu_options.visible_device_list=0,1"], 'gpu_options { visible_device_list: "0,1" }'),
        (
            ["gpu_options.per_process_gpu_memory_fraction=0.05"],
            "gpu_options { per_process_gpu_memory_fraction: 0.05 }",
        ),
        (
            ['device_count["GPU"]=0', "device_count[CPU]=2"],
            'device_count { key: "GPU" } device_count { key: "CPU" value: 2 }',
        ),
        (
            ["graph_options.optimizer_options.opt_level=L0"],
            "graph_options { optimizer_options { opt_level: L0 } }",
        ),
        (["device_filters=[/cpu:0, b]"], 'device_filters: ["/cpu:0", "b"]'),
        (["device_filters=[]"], ""),
        (["device_filters=/cpu:0", "device_filters=a=b"], 'device_filters: ["/cpu:0", "a=b"]'),
        (
            ['device_filters=["a", "b"]', "device_filters[2]=c", "device_filters[-3]=d"],
            'device_filters: ["d", "b", "c"]',
        ),
        (
            [
                "gpu_options.experimental.virtual_devices[0].memory_limit_mb=1,2",
                "gpu_options.experimental.virtual_devices[0].priority[0]=-1",
            ],
            "gpu_options { experimental { virtual_devices { memory_limit_mb: [1, 2] priority: -1 } } }",
        ),
        (
            ["cluster_def.job[0].tasks[3]=host:1"],
            'cluster_def { job { tasks { key: 3 value: "host:1" } } }',
        ),
    ],
)
def test_set(assignments, text):
    assert edit(ConfigProto(), *assignments) == config(text)


def test_a_list_is_replaced_and_removals_come_first():
    edited = edit(
        config(START), "device_filters=c", "device_count[CPU]=3", unset=["device_count[CPU]"]
    )
    assert edited == ConfigProto(device_filters=["c"], device_count={"CPU": 3})


def test_unset_creates_nothing():
    edited = edit(
        config(START),
        unset=[
            "device_filters[0]",
            "device_count[GPU]",
            "gpu_options.allow_growth",
            "device_count",
        ],
    )
    assert edited == ConfigProto(device_filters=["b"])


def test_paths_that_diff_prints_can_be_set():
    wanted = NodeDef()
    wanted.attr[HOSTILE + "]=."].i = 5
    edited = edit(NodeDef(), *[f"{change.path}={change.new}" for change in diff(NodeDef(), wanted)])
    assert edited == wanted


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("allow_growth=true", "did you mean `gpu_options.allow_growth`?"),
        ("gpu_options.allow_growth", "expected path=value"),
        ("gpu_options.allow_growth=", "the value is missing"),
        ("gpu_options.allow_growth=yes", '"true" or "false"'),
        ("placement_period=010", "octal"),
        ("placement_period=99999999999", "out of range"),
        ("placement_period=1 log_device_placement: true", "a single value"),
        ("placement_period=1 log_device_placement: false", "a single value"),
        ("graph_options.rewrite_options.remapping=\udcff", "surrogates"),
        ("placement_period[0]=1", "no list or map"),
        ("placement_period.x=1", "has no fields"),
        ("device_filters[5]=x", "the next index is 2"),
        ("device_filters[x]=x", "not an index"),
        ("device_count.GPU=0", "device_count[KEY]"),
        ("graph_options.rewrite_options.remapping=off", "did you mean `OFF`?"),
    ],
)
def test_errors(assignment, message):
    with pytest.raises(DecodeError, match=re.escape(message)):
        edit(config(START), assignment)
