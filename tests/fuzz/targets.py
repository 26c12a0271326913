"""The parsers that we wrote, each as a function of bytes that may raise nothing, with seeds."""

import io
import json
import warnings
from contextlib import suppress

import numpy as np
from google.protobuf import message as protobuf

from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    StepStats,
    check,
    dumps,
    edit,
    loads,
    memory,
    show,
    steps,
    xla,
)
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.steps._loading import models_of
from tfconfig_msgs.steps._trace import write_steps
from tfconfig_msgs.xla.pb.xla_data_pb2 import LiteralProto

_CONFIG = ConfigProto(
    device_count={"GPU": 0},
    intra_op_parallelism_threads=200,
    gpu_options={"per_process_gpu_memory_fraction": 0.5},
    graph_options={"optimizer_options": {"opt_level": -1}},
)


def literals(data):
    for format in None, "c", "hex", "base64", "json", "serving", "text":
        with suppress(DecodeError), warnings.catch_warnings():
            warnings.simplefilter("ignore", FormatWarning)
            alone = loads(data, ConfigProto, format)
            check(alone)
            assert show(loads(data, ConfigProto, format, onto=ConfigProto())) == show(alone)


def paths(data):
    texts = data.decode(errors="surrogateescape").split("\n")[:8]
    for message in ConfigProto(device_filters=["a"]), NodeDef():
        for assignments, removals in (texts, []), ([], texts):
            with suppress(DecodeError):
                edit(message, *assignments, unset=removals)


def labels(data):
    """Lines of device, node name and label."""
    stats = StepStats()
    for number, line in enumerate(data.decode(errors="replace").split("\n")[:50]):
        device, name, label = [*line.split("|", 2), "", ""][:3]
        devices = stats.dev_stats
        track = (
            devices[-1] if devices and devices[-1].device == device else devices.add(device=device)
        )
        track.node_stats.add(
            node_name=name,
            timeline_label=label,
            all_start_micros=number // 2,
            all_end_rel_micros=len(name) % 2,
        )
    trace = io.BytesIO()
    write_steps(trace, models_of([stats]), ignore_progress)
    slices = sum(event["ph"] == "X" for event in json.loads(trace.getvalue())["traceEvents"])
    assert slices == sum(row.count for row in steps.summarize(stats).ops) > 0


def device_names(data):
    text = data.decode(errors="replace")
    config = ConfigProto(
        device_filters=[text], device_count={text: 1}, gpu_options={"visible_device_list": text}
    )
    assert all(finding.message.isprintable() for finding in check(config, gpus=2))


def log_lines(data):
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", FormatWarning)
        records = list(memory.read(io.BytesIO(data)))
    if b"__LOG_MEMORY__" in data:
        assert records or complaints
        assert memory.profile(io.BytesIO(data)).bad_lines >= bool(complaints)


def xla_literals(data):
    with suppress(protobuf.DecodeError, UnicodeDecodeError):
        literal = LiteralProto.FromString(data)
        try:
            value = xla.from_literal(literal)
        except ValueError:
            return
        assert xla.to_literal(value).shape.dimensions == literal.shape.dimensions or isinstance(
            value, tuple
        )


SEEDS = {
    literals: [
        *(text if isinstance(text, bytes) else text.encode() for text in (dumps(_CONFIG, f) for f in FORMATS)),
        b"uint8_t a[2] = {(byte) 0x10, '\\x03', -56u8}; /* c */",
        b'x := []byte("\\020\\u0003" + "a")',
        b"Buffer.from('1003', 'hex')",
    ],
    paths: [
        b'device_count["GPU"]=0\ndevice_filters[1]=x\ndevice_filters=["a"]',
        b"gpu_options.experimental.virtual_devices[0].priority=1,2\ngpu_options={allow_growth: true}",
        b"cluster_def.job[0].tasks[3]=h\ngraph_options.rewrite_options.remapping=OFF",
        b"attr[a].list.func[0].attr[b].s=x\nattr[b]={i: 1}\nattr={key: 'a'}",
    ],
    labels: [
        b"/cpu:0|s|s = Switch()\n/cpu:0|s|s = Switch()\n/cpu:0|m|[cpu 1MB] m = Merge(s:1, a/_1, ^s)\n/host:CPU|h|x",
        b"/gpu:0/stream:7|n:Op|k@@n:Op#\n/gpu:0/stream:all|x:MEMCPYHtoD|\n/gpu:0/memcpy|ns::k|\n/gpu:0/stream:1<MemcpyH2D>|unknown|k",
    ],
    device_names: [b"/job:ps/replica:0/task:*/device:GPU:0", b"CPU:0", b"0, 1,GPU:2,-1"],
    log_lines: [
        b'I0000 00:00:1798194710.955536 1 x.cc:34] __LOG_MEMORY__ MemoryLogTensorAllocation { goo.gle/debugstr  step_id: 1 kernel_name: "k" tensor { dtype: DT_INT32 shape { dim { size: 2 } } allocation_description { requested_bytes: 8 allocator_name: "cpu" allocation_id: 1 ptr: 9 } } }\n'
        b'2026-12-25 10:32:04.845735: I] __LOG_MEMORY__ MemoryLogTensorDeallocation { allocation_id: 1 allocator_name: "cpu" } timestamp 1\r\n',
        b'2020-01-01T00:00:00.5+01:00 __LOG_MEMORY__ MemoryLogStep { step_id: -9 handle: "a\\"b" new { x: [1, 2] } }',
    ],
    xla_literals: [xla.to_literal(v).SerializeToString() for v in (np.ones((2, 1), "f4"), (np.int16([1]), (True, 1j)), np.zeros((0, 3), "i8"))],
}  # fmt: skip
