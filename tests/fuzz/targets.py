"""The parsers that we wrote, each as a function of bytes that may raise nothing, with seeds."""

import base64
import gzip
import io
import json
import math
import re
import struct
import warnings
import zlib
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from google.protobuf import message as protobuf

from fuzz import data_targets
from tfconfig_msgs import (
    ConfigProto,
    DecodeError,
    FormatWarning,
    StepStats,
    check,
    dumps,
    edit,
    features,
    loads,
    memory,
    records,
    show,
    steps,
    xla,
)
from tfconfig_msgs._inspection import (
    contents_of,
    lines_of,
    select,
    signature_lines,
    what_it_is,
)
from tfconfig_msgs._io import masked_crc, opened
from tfconfig_msgs._runtime.versions import parsed
from tfconfig_msgs._support.progress import ignore_progress
from tfconfig_msgs.codec._formats import FORMATS
from tfconfig_msgs.codec._internal import OneMessage, unknown_fields_note
from tfconfig_msgs.memory._analysis import analyzed
from tfconfig_msgs.pb.event_pb2 import Event
from tfconfig_msgs.pb.example_pb2 import Example
from tfconfig_msgs.pb.node_def_pb2 import NodeDef
from tfconfig_msgs.pb.tensor_pb2 import TensorProto
from tfconfig_msgs.pb.xplane_pb2 import XSpace
from tfconfig_msgs.steps._input.loading import load_steps, models_of
from tfconfig_msgs.steps._output.records import report_as_json
from tfconfig_msgs.steps._output.report import report_of
from tfconfig_msgs.steps._output.trace import write_steps
from tfconfig_msgs.tensors import from_numpy, to_numpy  # Now, for the fuzzer to instrument them.
from tfconfig_msgs.xla.pb.xla_data_pb2 import LiteralProto

_CONFIG = ConfigProto(
    device_count={"GPU": 0},
    intra_op_parallelism_threads=200,
    gpu_options={"per_process_gpu_memory_fraction": 0.5},
    graph_options={"optimizer_options": {"opt_level": -1}},
)
_UTF_16 = b"\xff\xfe", b"\xfe\xff"  # A log in it is refused.
_LOGS = Path(__file__).parents[1] / "data/memory/small"
_PROFILES = Path(__file__).parents[1] / "data/profiles"
_MESSAGES = Path(__file__).parents[1] / "data/messages"
_EXAMPLE = features.to_example({"a": [1, 2], "b": "c", "d": 0.5}).SerializeToString()
_METADATA = (_PROFILES / "tf2.22-session-step20.pb").read_bytes()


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


def trace_files(data):
    """What loads has a report, and a trace with each of its events."""
    with patch("sys.stdin", SimpleNamespace(buffer=io.BufferedReader(io.BytesIO(data)))):
        try:
            loaded = load_steps(["-"], "binary", [])  # `literals` has a message's other formats.
        except DecodeError:
            return
    summary, models = steps.summarize(*loaded), list(models_of(loaded))
    json.dumps(report_as_json(report_of(models, "op", 1)), allow_nan=False)
    wall, *parts = vars(summary.account).values()
    assert min(parts) >= 0 and math.isclose(sum(parts), wall)
    assert sum(summary.host_work.values()) <= sum(parts[3:]) * (1 + 1e-9)
    count = sum(len(one.events()) for one in loaded)
    assert count == sum(row.count for row in summary.ops)
    assert all(0 <= row.self_us <= row.total_us for row in summary.ops)
    assert all(0 <= one.input_wait_us <= one.span_us for one in loaded)
    trace = io.BytesIO()
    write_steps(trace, models, ignore_progress)
    slices = [event for event in json.loads(trace.getvalue())["traceEvents"] if event["ph"] == "X"]
    markers = sum(model.clock is not None for model in models)
    assert sum(event["args"]["step"] is not None for event in slices) == count + markers


def event_records(data):
    """Events with `|||` between them."""
    trace_files(_framed(data.split(b"|||")[:50]))


def profile_events(data):
    trace_files(_space(data))


def _space(data):
    """Lines of `plane|line|name|start|duration|stat=value|...`, as most changes break an XSpace."""
    space, planes, lines, ids = XSpace(), {}, {}, {}
    for text in data.decode(errors="replace").split("\n")[:50]:
        device, thread, name, start, duration, *stats = [*text.split("|"), "", "", "", ""]
        if device not in planes:
            planes[device] = space.planes.add(name=device)
        plane = planes[device]
        if (device, thread) not in lines:
            lines[device, thread] = plane.lines.add(name=thread, id=len(lines))
        event = lines[device, thread].events.add(
            metadata_id=ids.setdefault(name, len(ids)),
            offset_ps=(_number(start) or 0) * 400,
            duration_ps=(_number(duration) or 0) * 400,
        )
        plane.event_metadata[ids[name]].name = name
        for key, _, value in (stat.partition("=") for stat in stats[:20] if stat):
            number = _number(value)
            stored = {"str_value": value} if number is None else {"int64_value": number}
            event.stats.add(metadata_id=ids.setdefault(key, len(ids)), **stored)
            plane.stat_metadata[ids[key]].name = key
    return space.SerializeToString()


def _number(text):
    return int(text) if re.fullmatch("-?[0-9]{1,16}", text) else None


def device_names(data):
    text = data.decode(errors="replace")
    config = ConfigProto(
        device_filters=[text], device_count={text: 1}, gpu_options={"visible_device_list": text}
    )
    assert all(finding.message.isprintable() for finding in check(config, gpus=2))


def log_lines(data):
    if data.startswith(_UTF_16):
        return
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", FormatWarning)
        records = list(memory.read(io.BytesIO(data)))
    if b"__LOG_MEMORY__" in data:
        assert records or complaints
        assert memory.profile(io.BytesIO(data)).bad_lines >= bool(complaints)


def dumps_and_records(data):
    """A failure's figures are not negative, and its cause has figures behind it."""
    if data.startswith(_UTF_16):
        return
    for failure in memory.failures(io.BytesIO(data)):
        json.dumps(asdict(failure), allow_nan=False)
        assert min(failure.requested_bytes or 0, failure.in_use_bytes or 0) >= 0
        assert failure.advice
        if failure.cause and "_bfc" in (failure.allocator or ""):
            assert None not in (failure.requested_bytes, failure.limit_bytes)


def log_events(data):
    """Each three bytes are a record, as most changes break a record's text."""
    kinds = "TensorAllocation", "TensorOutput", "TensorDeallocation", "RawDeallocation"
    lines = ["__LOG_MEMORY__ MemoryLogStep { }"]
    for what, id, size in zip(data[0:900:3], data[1::3], data[2::3], strict=False):
        kind, place = kinds[what % 4], f'allocation_id: {id % 16} allocator_name: "{id // 128}"'
        body = place + " deferred: true" * (kind == "RawDeallocation" and size % 2)
        if "Dealloc" not in kind:
            kernel = ("Unknown", "a", "b", "args_0")[size % 4]
            held = f"allocation_description {{ requested_bytes: {size << 16} {place} }}"
            body = f'step_id: {what // 4 - 32} kernel_name: "{kernel}" tensor {{ {held} }}'
        lines.append(f"__LOG_MEMORY__ MemoryLog{kind} {{ {body} }}")
    with analyzed(io.StringIO("\n".join(lines))) as analysis:
        allocators = analysis.profile.allocators
        curves = analysis.curves({name: ["a"] for name in allocators})
    for name, allocator in allocators.items():
        assert sum(buffer.bytes for buffer in allocator.at_peak) == allocator.peak_bytes
        assert sum(buffer.bytes for buffer in allocator.at_end) == allocator.live_bytes
        assert max(point.high for point in curves[name].points) == allocator.peak_bytes


def memory_events(data):
    """As `profile_events`. The holders and the older part add up to the peak."""
    with suppress(ValueError), analyzed(io.BytesIO(_space(data))) as analysis:
        allocators = analysis.profile.allocators
        curves = analysis.curves({name: ["a"] for name in allocators})
        for name, one in allocators.items():
            older = one.peak_bytes - sum(one.peak_by_kernel.values())
            assert one.older_at_peak_bytes == (older if older >= 0 else None)
            assert older >= 0 or analysis.profile.warnings
            assert one.peak_bytes >= max(one.live_bytes, one.start_bytes)
            assert max((point.high for point in curves[name].points), default=0) == one.peak_bytes


def _framed(payloads):
    """They get their checksums here, which no fuzzer would find."""
    parts = (part for data in payloads for part in (struct.pack("<Q", len(data)), data))
    return b"".join(part + struct.pack("<I", masked_crc(part)) for part in parts)


def _records_of(data, allow_cut=False):
    found = []
    try:
        for payload in records.read(io.BytesIO(data), bytes, allow_cut=allow_cut):
            found.append(payload)
    except DecodeError:
        return found, False
    return found, True


def record_files(data):
    """Any bytes are read or refused. As payloads, they come back whole or up to a cut or a flip."""
    _records_of(data)
    payloads = data[3:].split(b"|||")[:200]
    compress = [bytes, gzip.compress, zlib.compress][sum(data[:1]) % 3]
    file = compress(_framed(payloads))
    assert _records_of(file) == (payloads, True)
    place = int.from_bytes(data[1:3], "little") % len(file)
    flipped = file[:place] + bytes([file[place] ^ 16]) + file[place + 1 :]
    for damaged, allow_cut in (file[:place], True), (flipped, False):
        found, is_whole = _records_of(damaged, allow_cut)
        # A flip in compressed data can repeat or drop whole records. Only its end shows that.
        is_shifted = compress is not bytes and not allow_cut and set(found) <= set(payloads)
        assert is_shifted or found == payloads[: len(found)]
        assert allow_cut or not is_whole or found == payloads
    with suppress(DecodeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", FormatWarning)
        for example in records.read(io.BytesIO(file), Example):
            features.from_example(example)


def tensor_protos(data):
    """An array has the stated shape, is writable, and survives a round trip."""
    try:
        tensor = parsed(TensorProto, data)
        array = to_numpy(tensor, max_bytes=1 << 16)
    except protobuf.DecodeError:
        return
    assert array.shape == tuple(dim.size for dim in tensor.tensor_shape.dim)
    assert array.flags.writeable
    again = to_numpy(from_numpy(array))
    assert (again.dtype, again.shape) == (array.dtype, array.shape)
    if array.size:
        as_values = np.ndarray.tolist if array.dtype.hasobject else np.ndarray.tobytes
        assert as_values(again) == as_values(array)


def inspected_files(data):
    """As a file, and as records. The type that is chosen has no unknown field, and can be shown."""
    for file in data, _framed(data.split(b"|||")[:20]):
        what_it_is(io.BytesIO(file), "a", ["ConfigProto"])
        with suppress(DecodeError), warnings.catch_warnings():
            warnings.simplefilter("ignore", FormatWarning)
            with opened(io.BytesIO(file)) as contents:
                found = contents_of(contents, "a", None)
            if isinstance(found, OneMessage):
                assert not unknown_fields_note(found.message)
                signature_lines(found.message, 20)
                lines = list(lines_of(select(found.message, None), 80, 60))
                assert all(line.isprintable() for line in lines)


def xla_literals(data):
    with suppress(protobuf.DecodeError, UnicodeDecodeError):
        literal = parsed(LiteralProto, data)
        try:
            value = xla.from_literal(literal)
        except ValueError:
            return
        assert xla.to_literal(value).shape.dimensions == literal.shape.dimensions or isinstance(
            value, tuple
        )


SEEDS = {
    **data_targets.SEEDS,
    literals: [
        *(text if isinstance(text, bytes) else text.encode() for text in (dumps(_CONFIG, f) for f in FORMATS)),
        b"uint8_t a[2] = {(byte) 0x10, '\\x03', -56u8}; /* c */",
        b'x := []byte("\\020\\u0003" + "a")',
        b'#ifndef A\n#define A\nstd::array<char, 2> a = {{16, 3}}; int a_len = 2;\n#endif',
        b'void f() { std::string s("\\x10" "\\3", 2); }',
        b"x = np.array([16, 3 // 1\n], dtype=u8)",
        b'attr { key: "config_proto" value { s: "\\020\\003" } }',
        b'config_proto = "\\10\\03"',
        b"backend_configs=sess_config=0x1003",
        b"I] Using config: {'_session_config': gpu_options {\n}\n, '_a': 1}",
        b"{'device_count': {'CPU': -2}, 'device_filters': ['a' 'b'], 'gpu_options': None}",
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
    trace_files: [
        *((_PROFILES / name).read_bytes() for name in ("tf2.12-jit.xplane.pb", "jax0.10-steps.xplane.pb", "tf2.22-session.tfevents", "tf2.12-local.trace", "tf2.22-tfprof.pb", "jax0.10-steps.trace.json.gz")),
        _METADATA,
        b'{"traceEvents":[{"ph":"M","name":"process_name","pid":1,"args":{"name":"/cpu:0 Compute"}},{"ph":"X","cat":"Op","pid":1,"ts":5,"dur":2,"args":{"name":"a","op":"A","input0":"a"}}]}',
    ],
    event_records: [
        b"|||".join(Event(**fields).SerializeToString() for fields in ({"file_version": "brain.Event:2"}, {"summary": {"value": [{"tag": "loss"}]}}, {"tagged_run_metadata": {"tag": "a", "run_metadata": _METADATA}})),
    ],
    profile_events: [
        b"/host:CPU|a|train|0|9|step_num=0\n/host:CPU|b|train|5|9|step_num=1\n/host:CPU|a|IteratorGetNextOp::DoCompute|1|6\n/host:CPU|b|Iterator::Map|1|5\n"
        b"/host:CPU|b|InstantiatedCapturedFunction::Run|2|3|id=4\n/host:CPU|c|ExecutorState::Process|2|3|id=4\n/host:CPU|c|a:A|3|1\n/host:CPU|a|EagerExecute|7|1|eager_op=A|is_func=0\n"
        b"/host:CPU|a|MemoryAllocation|8|0|allocator_name=m|bytes_allocated=8\n/host:CPU|c|d|9|1|hlo_op=d.1|hlo_module=f|program_id=1",
        b"/host:CPU|a|f|0|9|tf_function_call=x\n/host:CPU|a|l|1|1|correlation_id=1\n/device:GPU:0|Stream #1|k|12|3|kernel_details=r|correlation_id=1|tf_op=a:A\n"
        b"/device:GPU:0|Stream #2|MemcpyH2D|2|3|memcpy_details=s\n/device:TPU:0|XLA Ops|%f|1|2|hlo_category=c|tf_op=s:",
        b"/host:CPU|a|f|0|900|tf_function_call=traced-nonXla\n/host:CPU|a|tf.function-graph_building|10|500\n/host:CPU|a|EagerKernelExecute|700|90\n/host:CPU|a|save|950|40\n"
        b"/host:CPU|a|f|1000|90|tf_function_call=notTraced-xla\n/host:CPU|a|$a.py:3 g|1010|30\n/host:CPU|a|PjitFunction(f)|1050|9\n/host:CPU|b|d|1060|5|hlo_op=d|hlo_module=jit_f|_p=7\n/host:CPU|b|end: d|2000|5|_c=7",
    ],
    memory_events: [
        b"/host:CPU|a|train|0|9|step_num=0\n/host:CPU|a|MemoryAllocation|3|0|allocator_name=m|addr=1|allocation_bytes=8|bytes_allocated=9|tf_op=a|shape=[2]|data_type=1\n"
        b"/host:CPU|b|MemoryAllocation|6|0|allocator_name=m|addr=2|allocation_bytes=4|bytes_allocated=13|bytes_reserved=5|bytes_available=9\n/host:CPU|a|MemoryDeallocation|6|0|allocator_name=m|addr=1|allocation_bytes=8|bytes_allocated=5",
    ],
    record_files: [
        *((_MESSAGES / name).read_bytes()[:2000] for name in ("examples.tfrecord", "two-members.tfrecord.gz", "looks-like-zlib.tfrecord", "examples.tfrecord.zz")),
        *(bytes([way, 40, 0]) + b"|||".join([_EXAMPLE, b"", _EXAMPLE]) for way in range(3)),
    ],
    tensor_protos: [base64.b64decode(case["proto"]) for case in json.loads((_MESSAGES / "tensors.json").read_text())],
    inspected_files: [
        *((_MESSAGES / name).read_bytes() for name in ("frozen_graph.pb", "graph.pbtxt", "models.config", "predict-response.pb", "model/saved_model.pb", "training/checkpoint")),
        _CONFIG.SerializeToString(), b'{"node": [{"name": "a", "attr": {"T": {"i": 1}}}]}', _EXAMPLE + b"|||" + _EXAMPLE,
    ],
    device_names: [b"/job:ps/replica:0/task:*/device:GPU:0", b"CPU:0", b"0, 1,GPU:2,-1"],
    log_lines: [
        b'I0000 00:00:1798194710.955536 1 x.cc:34] __LOG_MEMORY__ MemoryLogTensorAllocation { goo.gle/debugstr  step_id: 1 kernel_name: "k" tensor { dtype: DT_INT32 shape { dim { size: 2 } } allocation_description { requested_bytes: 8 allocator_name: "cpu" allocation_id: 1 ptr: 9 } } }\n'
        b'2026-12-25 10:32:04.845735: I] __LOG_MEMORY__ MemoryLogTensorDeallocation { allocation_id: 1 allocator_name: "cpu" } timestamp 1\r\n',
        b'2020-01-01T00:00:00.5+01:00 __LOG_MEMORY__ MemoryLogStep { step_id: -9 handle: "a\\"b" new { x: [1, 2] } }',
    ],
    dumps_and_records: [
        *((_LOGS / f"oom_{name}.log").read_bytes() for name in ("usage_report", "dump_bytes")),
        *(path.read_bytes() for path in sorted(_LOGS.parent.glob("texts/*.txt")) if path.stat().st_size < 1500),
        b"Detected at node 'a' XlaRuntimeError: Out of memory allocating 9 bytes.\nOOM when allocating tensor with shape[4,1] and type float on d by allocator m [Op:A]\n[[{{node b}}]]\n"
        b"Allocator (GPU_0_bfc) ran out of memory trying to allocate 1.0KiB (rounded to 1024) from the lower end requested by op A\n2.0KiB in use in bin. 1B client-requested in use\nNext region of size 4096\n"
        b"rounded request 1.0KiB, total free in pool 0B, largest free chunk usable by lower end 0B, unallocated bytes 0B, pool size 4.0KiB, pool limit 4.0KiB\nLimit: 4.0KiB\nInUse: 4.0KiB\n",
    ],
    log_events: [bytes([0, 2, 9, 1, 1, 8, 5, 2, 5, 2, 1, 0, 9, 3, 6, 3, 2, 1, 2, 5, 0])],
    xla_literals: [xla.to_literal(v).SerializeToString() for v in (np.ones((2, 1), "f4"), (np.int16([1]), (True, 1j)), np.zeros((0, 3), "i8"))],
}  # fmt: skip
